#include "properties/diagnosis/cause.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "properties/generators/shrink.h"
#include "properties/generators/traits.h"

namespace qverify::diagnosis {

std::string SymptomOf(const Observation& failure) {
  if (!failure.judgement.mismatches.empty()) return "wrong elements";
  const FailureKind kind = KindOfFailure(failure.reply);
  if (kind == FailureKind::kWrong) return "wrong form";
  const std::string& message = failure.reply.message;
  const bool tells =
      kind == FailureKind::kError || kind == FailureKind::kCrash || kind == FailureKind::kMemory;
  // The name of a buffer tells one memory fault from another.
  const char* varying = kind == FailureKind::kMemory ? "0123456789:,(" : "0123456789:'\"([-";
  return fmt::format("{} {}", Name(kind),
                     tells ? message.substr(0, message.find_first_of(varying)) : "");
}

bool Cause::HasSymptom(const Observation& seen) const {
  return seen.failed() && SymptomOf(seen) == SymptomOf(members.front()->seen);
}

bool Cause::Shows(const Observation& seen) const {
  if (!HasSymptom(seen) || (!within.required.empty() && !within.Contains(Describe(seen.input))))
    return false;
  return account ? account->hypothesis.RightElementsSpoilt(seen).has_value() : !IsRivals(seen);
}

bool Cause::MayShow(const Observation& seen) const {
  if (!HasSymptom(seen)) return false;
  return (!has_unexplained_neighbour && !IsRivals(seen)) || Shows(seen);
}

bool Cause::IsRivals(const Observation& seen) const {
  return std::ranges::any_of(
      rivals, [&](const Hypothesis& rival) { return rival.RightElementsSpoilt(seen).has_value(); });
}

// A crash or an error may hide wrong outputs, but not the other way round.
bool Cause::IsAbsentFrom(const Observation& seen) const {
  if (!seen.failed()) return true;
  if (seen.judgement.mismatches.empty()) return false;
  return members.front()->seen.judgement.mismatches.empty() || (!Shows(seen) && IsRivals(seen));
}

std::vector<const Observation*> SampleOf(Group findings, size_t most) {
  std::erase_if(findings, [](const Finding* finding) {
    const Judgement& judgement = finding->seen.judgement;
    return judgement.mismatches.empty() || judgement.elements.total() > kMostElementsToExplain;
  });
  std::ranges::stable_sort(findings, {}, &Finding::bytes);
  // The largest quarter is slow, and tells no more.
  const size_t eligible = std::max(std::min(findings.size(), most), findings.size() * 3 / 4);
  const size_t count = std::min(eligible, most);
  std::vector<const Observation*> sample;
  sample.reserve(count);
  for (size_t i = 0, elements = 0; i < count; ++i) {
    const Observation& seen = findings[i * eligible / count]->seen;
    elements += seen.judgement.elements.total();
    if (elements <= kMostElementsToExplain) sample.push_back(&seen);
  }
  return sample;
}

Observation Shrunk(const Observation& found, Questioner& questioner, const Shows& shows,
                   std::vector<Facts>& path) {
  Observation smallest = found;
  const auto still_fails = [&](const Case& candidate) {
    std::optional<Observation> seen = questioner.Ask(candidate);
    if (!seen || !shows(*seen)) return false;
    smallest = std::move(*seen);
    path.push_back(Describe(candidate));
    return true;
  };
  // The questioner keeps the budget. A candidate that it does not pass on costs nothing there.
  if (questioner.CanAsk()) Shrink(found.input, still_fails, 16 * questioner.calls_left());
  return smallest;
}

}  // namespace qverify::diagnosis
