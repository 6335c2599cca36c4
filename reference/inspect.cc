#include "reference/inspect.h"

#include <bit>

#include "reference/evaluation.h"
#include "reference/rounding.h"

namespace qverify::reference {
namespace {

std::optional<double> Nearest(const std::optional<Real>& x) {
  if (!x) return std::nullopt;
  return std::bit_cast<double>(Encode(kFloat64, F64(*x)));
}

}  // namespace

std::vector<ElementView> Inspect(const Case& input, const Profile& profile, const Tensor& y) {
  const Choice choice = profile.Choose(input)->Corrected();
  Evaluation evaluation(input, choice.arithmetic, choice.body);
  std::vector<ElementView> views;
  views.reserve(y.size());
  for (size_t index = 0; index < y.size(); ++index) {
    Evaluator& evaluator = evaluation.At(index);
    Steps steps;
    steps.KeepPlace();
    evaluator.Element(0, index, steps);
    views.push_back({Nearest(steps.unclamped()), steps.clamped().value_or(false), steps.on_end(),
                     Nearest(evaluator.ErrorOf(index, ValueAt(y, index))),
                     Nearest(evaluator.StepOf(index))});
  }
  return views;
}

Tensors DerivedInputs(const Case& input, const Profile& profile) {
  const Choice* choice = profile.Choose(input);
  if (choice == nullptr) return {};
  return Evaluation(input, choice->arithmetic, std::nullopt).At(0).DerivedInputs();
}

std::vector<StepValues> WorkingsOf(const Case& input, const Profile& profile,
                                   const std::vector<size_t>& elements) {
  const Choice choice = profile.Choose(input)->Corrected();
  Evaluation evaluation(input, choice.arithmetic, choice.body);
  std::vector<StepValues> workings;
  for (const size_t index : elements) {
    Steps steps(/*recording=*/true);
    evaluation.At(index).Element(0, index, steps);
    StepValues& values = workings.emplace_back();
    for (const Steps::Step& step : steps.steps()) values.emplace(step.name, *Nearest(step.value));
  }
  return workings;
}

}  // namespace qverify::reference
