#include "reference/error_bound.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "reference/evaluation.h"
#include "reference/rounding.h"

namespace qverify::reference {
namespace {

double RoundedUp(const Real& x) {
  return std::bit_cast<double>(Encode(kFloat64, RoundTo(kFloat64, x, Mode::kCeiling)));
}

constexpr size_t kSampledElements = 32;

void AddToBins(const Real& error, ErrorBins& bins) {
  const double bin = std::ceil(RoundedUp(error) * kErrorBinsInAStep);
  ++bins[static_cast<size_t>(std::min(bin, static_cast<double>(bins.size() - 1)))];
}

}  // namespace

std::optional<ErrorInSteps> MeasureError(const Case& input, const Profile& profile,
                                         const Expectation& expectation, const Tensors& outputs) {
  const Choice choice = profile.Choose(input)->Corrected();
  Evaluation evaluation(input, choice.arithmetic, choice.body);
  const std::optional<Real> bound = evaluation.ErrorBound();
  if (!bound) return std::nullopt;

  const ExpectedTensor& expected =
      (expectation.corrected.empty() ? expectation.outputs : expectation.corrected).front();
  const Tensor& y = outputs.at(expected.name);
  Real worst;
  ErrorBins bins{};
  const size_t sample_step = y.size() / kSampledElements + 1;
  for (size_t index = 0; index < y.size(); ++index) {
    if (expected.allowed[index] == Allowed::kUndefined) continue;
    const std::optional<Real> error = evaluation.At(index).ErrorOf(index, ValueAt(y, index));
    // The error is NaN where the input is, which has no real-number result.
    if (error && *error > worst) worst = *error;
    if (error && error->is_finite() && index % sample_step == 0) AddToBins(*error, bins);
  }
  return ErrorInSteps{RoundedUp(*bound), RoundedUp(worst), evaluation.IsTypical(), bins};
}

RealError DistanceFromReal(const Case& input, const Profile& profile, const Tensor& y,
                           bool only_typical) {
  const Choice* choice = profile.Choose(input);
  if (choice == nullptr) return {};
  Evaluation evaluation(input, choice->Corrected().arithmetic, std::nullopt);
  if (!evaluation.Refusal().empty()) return {};
  if (only_typical && !(evaluation.IsTypical() && evaluation.ErrorBound())) return {};
  RealError total;
  for (size_t index = 0; index < y.size(); ++index) {
    const std::optional<Real> error = evaluation.At(index).ErrorOf(index, ValueAt(y, index));
    if (!error || !error->is_finite()) continue;
    const double steps = RoundedUp(*error);
    total += {steps, steps, 1};
  }
  return total;
}

}  // namespace qverify::reference
