#include "tools/hosts/board_budget.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <numeric>

#include "core/input_error.h"
#include "core/support/text.h"

namespace qverify::hosts {
namespace {

constexpr size_t kUsualScratchBytes = 16384;

// The first case of each operator, then the second of each, and so on.
std::vector<size_t> InTurns(const std::vector<Question>& questions) {
  std::map<std::string, size_t> counts;
  std::vector<size_t> turns(questions.size());
  for (size_t i = 0; i < turns.size(); ++i) turns[i] = counts[questions[i].input.op]++;
  std::vector<size_t> order(questions.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t i) { return turns[i]; });
  return order;
}

std::vector<bool> WhichFit(const std::vector<Question>& questions, const BoardBudget& budget) {
  std::vector<bool> fits(questions.size(), !budget.flash && !budget.ram);
  if (!budget.flash && !budget.ram) return fits;
  CCases kept;
  for (const size_t i : InTurns(questions)) {
    // Alone, it takes no less than it adds to the others.
    CCases alone;
    alone.Add(questions[i]);
    const size_t flash = kept.flash_bytes() + alone.flash_bytes() - CCases::kRunnerFlash;
    fits[i] = flash <= budget.flash.value_or(SIZE_MAX) &&
              alone.ram_bytes() <= budget.ram.value_or(SIZE_MAX) / 2;
    if (fits[i]) kept.Add(questions[i]);
  }
  return fits;
}

}  // namespace

std::string BoardSuite::NeedsText() const {
  return fmt::format(
      "With the runner, they need at most {} bytes of flash and {} of RAM, of which {} are for "
      "qv_scratch()",
      cases.flash_bytes(), cases.ram_bytes() + scratch_bytes, scratch_bytes);
}

BoardSuite FitToBoard(const std::vector<Question>& questions, const BoardBudget& budget) {
  const std::vector<bool> fits = WhichFit(questions, budget);
  BoardSuite suite;
  for (size_t i = 0; i < questions.size(); ++i) {
    if (fits[i]) suite.cases.Add(suite.questions.emplace_back(questions[i]));
  }
  suite.scratch_bytes = budget.ram
                            ? (*budget.ram - std::min(*budget.ram, suite.cases.ram_bytes())) / 8 * 8
                            : kUsualScratchBytes;
  return suite;
}

size_t ParseBytes(const std::string& text) {
  const std::map<std::string, int> shifts = {{"", 0},     {"b", 0},  {"k", 10},  {"kb", 10},
                                             {"kib", 10}, {"m", 20}, {"mb", 20}, {"mib", 20}};
  uint32_t amount = 0;
  const char* end = text.data() + text.size();
  const char* stop = std::from_chars(text.data(), end, amount).ptr;
  const auto shift = shifts.find(Lowercase({stop, end}));
  if (shift == shifts.end() || amount == 0)
    throw InputError(Quoted(text) + " is not a size such as 4096, 64K or 1M");
  return size_t{amount} << shift->second;
}

}  // namespace qverify::hosts
