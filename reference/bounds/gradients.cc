#include "reference/bounds/gradients.h"

#include <fmt/format.h>
#include "core/operator.h"
#include "reference/bounds/elementwise.h"
#include "reference/error_terms.h"

namespace qverify::reference {
namespace {

ScalarFunction ForwardOf(const ScalarFunction& gradient) {
  CaseData data = gradient.CaseOf(1, 0).data();
  const Operator& forward = OperatorNamed(OperatorNamed(data.op).gradient_of);
  data.op = forward.name;
  std::erase_if(data.inputs, [&](const auto& input) {
    return std::ranges::count(forward.inputs, input.first, &InputSpec::name) == 0;
  });
  std::erase_if(data.attrs, [&](const auto& attr) {
    return std::ranges::count(forward.attrs, attr.first, &AttrSpec::name) == 0;
  });
  return ScalarFunction::AllOf(Case(std::move(data))).front();
}

// Counts the inputs that are in only one of the survey's Inside() and `inside`, among those that
// both define.
void OfferDisagreement(const Survey& survey, const std::vector<Stretch>& inside,
                       const std::vector<Stretch>& defined, const std::string& name,
                       BestBounds& best) {
  const std::vector<Stretch> all = {survey.Numbers()};
  std::vector<Stretch> either = Without(survey.Inside(), inside);
  for (const Stretch& stretch : Without(inside, survey.Inside())) either.push_back(stretch);
  const std::vector<Stretch> apart = Without(
      Without(Joined(std::move(either)), Without(all, defined)), Without(all, survey.Defined()));
  if (apart.empty()) return best.Offer({name, 0, "inputs", Certainty::kExact});
  Candidate candidate = survey.Attained(name, SizeOf(apart), "inputs", apart.front().begin);
  for (const Stretch& stretch : apart)
    candidate.ranges.push_back(Describe(survey.function().domain(), stretch));
  best.Offer(std::move(candidate));
}

// min <= x <= max, where the two zeros are equal.
Stretch GivenRange(const Case& input) {
  const Domain domain(DType::kFloat32);
  const int64_t zero = domain.size() / 2;
  const int64_t first = domain.PositionOf(*input.Find(input.op().NameOf(Role::kLowerBound)), 0);
  const int64_t last = domain.PositionOf(*input.Find(input.op().NameOf(Role::kUpperBound)), 0);
  return {first == zero ? zero - 1 : first, last == zero - 1 ? zero + 1 : last + 1};
}

}  // namespace

void OfferMaskBounds(const Survey& survey, const Profile& profile, BestBounds& best) {
  if (survey.Defined().empty())
    return best.Note("With some of its parameters no output is defined.");
  OfferInsideEnds(survey, "passes", best);
  const ScalarFunction forward = ForwardOf(survey.function());
  try {
    ForEachPlace(forward, {&profile}, /*corrected=*/true, [&](const std::vector<Survey>& surveys) {
      OfferDisagreement(survey, surveys[0].Inside(), surveys[0].Defined(), "against_forward", best);
    });
  } catch (const NoBounds& none) {
    best.Note("There is no forward pass to compare with: " + none.why + ".");
  }
  const Case input = survey.function().CaseOf(1, 0);
  if (!input.op().Has(Role::kLowerBound)) return;
  OfferDisagreement(survey, {GivenRange(input)}, {survey.Numbers()}, "against_min_max", best);
  OfferNudging(survey, best);
}

void OfferMaskDifference(const Survey& first, const Survey& second, const std::string& name,
                         BestBounds& best) {
  OfferDisagreement(first, second.Inside(), second.Defined(), name, best);
}

void OfferSumBound(const Case& input, BestBounds& best) {
  if (input.outputs().size() == 1) return;
  const size_t sums = ElementCount(input.outputs().back().shape);
  if (sums == 0) return;
  const auto terms = static_cast<int64_t>(ElementCount(input.outputs().front().shape) / sums);
  const bool is_short = terms <= int64_t{1} << kFloat32.mantissa_bits;
  best.Offer({.name = "sum_error",
              .value = is_short ? Gamma(std::max<int64_t>(terms - 1, 0)) : Real::Infinity(),
              .unit = "of the terms' magnitudes",
              .at = fmt::format("{} terms", terms)});
  if (!std::holds_alternative<MinMaxGradArithmetic>(input.format().default_arithmetic)) return;
  best.Note("Partial sums are flushed, which may lose up to 2^-125 more for each term.");
}

}  // namespace qverify::reference
