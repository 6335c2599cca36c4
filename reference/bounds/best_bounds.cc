#include "reference/bounds/best_bounds.h"

#include <algorithm>
#include <bit>

#include "reference/evaluation.h"
#include "reference/reference.h"
#include "reference/rounding.h"

namespace qverify::reference {
namespace {

constexpr int kDigits = 9;

Real Badness(const Candidate& candidate) {
  if (candidate.worst == Worst::kFurthestFromZero) return Abs(candidate.value);
  return candidate.worst == Worst::kLeast ? -candidate.value : candidate.value;
}

Mode Outward(const Candidate& candidate) {
  const bool is_down = candidate.worst == Worst::kLeast ||
                       (candidate.worst == Worst::kFurthestFromZero && candidate.value < 0);
  return is_down ? Mode::kFloor : Mode::kCeiling;
}

// A whole number is written in full.
std::string RoundedText(const Real& x, Mode mode) {
  if (!x.is_finite() || x == Floor(x)) return DecimalText(x);
  Real unit = 1;
  int64_t least = 1;
  for (int digit = 1; digit < kDigits; ++digit) least *= 10;
  while (Abs(x) / unit < least) unit = unit / 10;
  return DecimalText(Round(x / unit, mode) * unit);
}

Bound BoundOf(const Candidate& candidate) {
  const Real value = candidate.value.is_zero() ? Real() : candidate.value;
  const Mode mode = Outward(candidate);
  return {.name = candidate.name,
          .unit = candidate.unit,
          .certainty = candidate.certainty,
          .value = std::bit_cast<double>(Encode(kFloat64, RoundTo(kFloat64, value, mode))),
          .text = candidate.text.empty() ? RoundedText(value, mode) : candidate.text,
          .exact = !value.is_finite() || value == Floor(value) ? DecimalText(value, 60)
                                                               : value.FractionText(),
          .at = candidate.at,
          .ranges = candidate.ranges};
}

// A known defect that changes nothing gets no bound of its own.
bool IsRedundant(const Candidate& candidate, const std::vector<Candidate>& all) {
  constexpr std::string_view kMark = "_with_defect";
  const size_t mark = candidate.name.find(kMark);
  if (mark == std::string::npos) return false;
  const auto plain = std::ranges::find(all, std::string(candidate.name).erase(mark, kMark.size()),
                                       &Candidate::name);
  return plain != all.end() && plain->value == candidate.value;
}

}  // namespace

void BestBounds::Offer(Candidate candidate) {
  const auto known = std::ranges::find(candidates_, candidate.name, &Candidate::name);
  if (known == candidates_.end()) return candidates_.push_back(std::move(candidate));
  const std::partial_ordering order = Badness(candidate) <=> Badness(*known);
  if (std::is_gt(order) || (std::is_eq(order) && candidate.certainty < known->certainty))
    *known = std::move(candidate);
}

void BestBounds::Note(const std::string& note) {
  if (std::ranges::count(notes_, note) == 0) notes_.push_back(note);
}

void BestBounds::WriteTo(const Profile& profile, LayerBounds& layer) const {
  for (const Candidate& candidate : candidates_) {
    if (IsRedundant(candidate, candidates_)) continue;
    Bound bound = BoundOf(candidate);
    if (const std::optional<Case> input = candidate.witness ? candidate.witness() : std::nullopt) {
      bound.witness = AddWitness(candidate.name, *input, profile, candidate.shows_defect, layer);
    }
    if (bound.certainty == Certainty::kAttained && bound.witness.empty())
      bound.certainty = Certainty::kUpper;
    layer.bounds.push_back(std::move(bound));
  }
  layer.notes.insert(layer.notes.end(), notes_.begin(), notes_.end());
}

std::string AddWitness(const std::string& name, const Case& input, const Profile& profile,
                       bool shows_defect, LayerBounds& layer) {
  auto result = Expect(input, profile);
  auto* const expectation = std::get_if<Expectation>(&result);
  if (expectation == nullptr) return "";
  if (!shows_defect && !expectation->corrected.empty())
    expectation->outputs = expectation->corrected;
  const std::vector<Allowed>& allowed = expectation->outputs.front().allowed;
  if (std::ranges::count(allowed, Allowed::kUndefined) == std::ssize(allowed)) return "";

  Witness witness = {name, profile.Spelling(), input, expectation->Values()};
  for (const Witness& earlier : layer.witnesses) {
    if (earlier.outputs == witness.outputs && earlier.input.data() == input.data())
      return earlier.name;
  }
  layer.witnesses.push_back(std::move(witness));
  return name;
}

Choice ChoiceOf(const Case& input, const Profile& profile, bool corrected) {
  const Choice* choice = profile.Choose(input);
  if (choice == nullptr) throw NoBounds{MissingRule(input, profile)};
  if (!corrected || !choice->defect) return *choice;
  return {choice->defect->arithmetic, choice->defect->body, choice->defect};
}

}  // namespace qverify::reference
