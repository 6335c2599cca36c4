#include "properties/compare/generated.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/support/interrupt.h"
#include "properties/gate/draw_trial.h"
#include "properties/gate/gate.h"
#include "properties/gate/judged_share.h"
#include "properties/gate/stream.h"

namespace qverify::compare {
namespace {

constexpr size_t kCasesInARound = 32;
constexpr int kDrawsForACase = 8;

// Adds to `mishaps` the cases on which a side crashed, hung or erred while its limits were learned.
void RunDrawn(const Operator& op, const std::vector<Subject>& sides, const ProfilePtr& common,
              uint64_t seed, size_t cases, Comparer& comparer, std::vector<Trial>& mishaps) {
  Subset taken;
  std::vector<ProfilePtr> aims;
  for (const Subject& side : sides) {
    const auto own = side.profiles.find(op.name);
    aims.push_back(own == side.profiles.end() ? common : own->second);
    std::vector<Stream> streams = {
        {&op, {aims.back()}, side.SubsetOf(op), {}, /*for_outside=*/true}};
    Gate gate(side, {.investigation = {.calls = 0}, .may_give_up = true});
    OpenStreams(streams, side, gate, [] { return !Interrupted(); });
    const Report opening = std::move(gate).Finish();
    for (const Counterexample& found : opening.counterexamples) {
      if (found.failure.kind != FailureKind::kWrong)
        mishaps.push_back({Case(found.input), common, found.failure.where});
    }
    if (streams.empty()) {
      return comparer.Skip(fmt::format("{}: {}", side.implementations.front()->name(),
                                       opening.skips.begin()->first));
    }
    const Subset narrowed = streams.front().Narrowed();
    AppendAll(narrowed.required, taken.required);
    AppendAll(narrowed.forbidden, taken.forbidden);
  }

  const auto draw = [&](size_t index) -> std::optional<Trial> {
    Dice dice(seed, index);
    for (int draws = 0; draws < kDrawsForACase; ++draws) {
      const std::optional<Trial> aimed =
          DrawTrial(op, aims[index % aims.size()], {taken}, /*for_outside=*/true, dice);
      if (!aimed) break;
      Trial trial = {aimed->input, common, fmt::format("seed {}, case {}", seed, index)};
      if (IsDefinedForAll(sides, trial)) return trial;
    }
    return std::nullopt;
  };
  if (!draw(0) && !draw(1) && !draw(2))
    return comparer.Skip("no case was found that all of them take and define");
  const size_t most_draws = kDrawsForEachJudgedCase * cases;
  for (size_t drawn = 0; !Interrupted() && !comparer.HasGivenUp();) {
    const size_t count =
        std::min({kCasesInARound, cases - comparer.compared(), most_draws - drawn});
    if (count == 0) break;
    comparer.Run(count, [&](size_t i) { return draw(drawn + i); });
    drawn += count;
  }
}

}  // namespace

void RunGenerated(const Operator& op, const std::vector<Subject>& sides, const ProfilePtr& common,
                  uint64_t seed, size_t cases, Comparer& comparer) {
  std::vector<Trial> mishaps;
  RunDrawn(op, sides, common, seed, cases, comparer, mishaps);
  comparer.Run(mishaps.size(), [&](size_t i) { return mishaps[i]; });
}

}  // namespace qverify::compare
