#include "reference/bounds/findings.h"

#include <algorithm>
#include <bit>

#include "reference/evaluation.h"
#include "reference/reference.h"
#include "reference/rounding.h"

namespace qverify::reference {
namespace {

constexpr int kDigits = 9;

Real Badness(const Finding& finding) {
  if (finding.worst == Worst::kFurthestFromZero) return Abs(finding.value);
  return finding.worst == Worst::kLeast ? -finding.value : finding.value;
}

Mode Outward(const Finding& finding) {
  const bool is_down = finding.worst == Worst::kLeast ||
                       (finding.worst == Worst::kFurthestFromZero && finding.value < 0);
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

Bound BoundOf(const Finding& finding) {
  const Real value = finding.value.is_zero() ? Real() : finding.value;
  const Mode mode = Outward(finding);
  return {.name = finding.name,
          .unit = finding.unit,
          .certainty = finding.certainty,
          .value = std::bit_cast<double>(Encode(kFloat64, RoundTo(kFloat64, value, mode))),
          .text = finding.text.empty() ? RoundedText(value, mode) : finding.text,
          .exact = !value.is_finite() || value == Floor(value) ? DecimalText(value, 60)
                                                               : value.FractionText(),
          .at = finding.at,
          .ranges = finding.ranges};
}

// A known defect that changes nothing gets no bound of its own.
bool IsRedundant(const Finding& finding, const std::vector<Finding>& all) {
  constexpr std::string_view kMark = "_with_defect";
  const size_t mark = finding.name.find(kMark);
  if (mark == std::string::npos) return false;
  const auto plain =
      std::ranges::find(all, std::string(finding.name).erase(mark, kMark.size()), &Finding::name);
  return plain != all.end() && plain->value == finding.value;
}

}  // namespace

void Findings::Offer(Finding finding) {
  const auto known = std::ranges::find(findings_, finding.name, &Finding::name);
  if (known == findings_.end()) return findings_.push_back(std::move(finding));
  const std::partial_ordering order = Badness(finding) <=> Badness(*known);
  if (std::is_gt(order) || (std::is_eq(order) && finding.certainty < known->certainty))
    *known = std::move(finding);
}

void Findings::Note(const std::string& note) {
  if (std::ranges::count(notes_, note) == 0) notes_.push_back(note);
}

void Findings::WriteTo(const Profile& profile, LayerBounds& layer) const {
  for (const Finding& finding : findings_) {
    if (IsRedundant(finding, findings_)) continue;
    Bound bound = BoundOf(finding);
    if (const std::optional<Case> input = finding.witness ? finding.witness() : std::nullopt) {
      bound.witness = AddWitness(finding.name, *input, profile, finding.shows_defect, layer);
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
