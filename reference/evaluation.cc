#include "reference/evaluation.h"

#include <fmt/format.h>

#include "core/operator.h"
#include "reference/fast/evaluators.h"
#include "reference/rounding.h"

namespace qverify::reference {
namespace {

// A shortcut takes a while to prepare, and many searches ask about only a few elements.
constexpr size_t kElementsBeforeShortcuts = 200;

std::unique_ptr<Evaluator> EvaluatorFor(const Case& input, const Arithmetic& arithmetic,
                                        Speed speed) {
  return Visit(input.operation(), arithmetic, [&](const auto& op, const auto& typed) {
    return speed == Speed::kFast ? MakeFastEvaluator(op, typed) : MakeEvaluator(op, typed);
  });
}

}  // namespace

Evaluation::Evaluation(const Case& input, const Arithmetic& arithmetic,
                       const std::optional<Body>& body, Speed speed)
    : input_(input),
      arithmetic_(arithmetic),
      body_(body),
      tail_evaluator_(EvaluatorFor(input, arithmetic, speed)),
      body_evaluator_(body ? EvaluatorFor(input, body->arithmetic, speed) : nullptr),
      elements_before_shortcuts_(speed == Speed::kFast ? kElementsBeforeShortcuts : 0) {}

std::string_view Evaluation::Refusal() const {
  const std::string_view refusal = tail_evaluator_->Refusal();
  return refusal.empty() && body_ ? body_evaluator_->Refusal() : refusal;
}

bool Evaluation::InBody(size_t index) const {
  return body_ && reference::InBody(input_, *body_, index);
}

AllowedElement Evaluation::Element(size_t output, size_t index, Steps& steps) {
  const DType dtype = input_.outputs()[output].dtype;
  const ElementValue outcome = At(index).Element(output, index, steps);
  const uint64_t value = BitsOf(dtype, outcome.value);
  if (!steps.broken_condition().empty()) return {Allowed::kUndefined, value, value, value};
  if (!outcome.enclosure) return {Allowed::kExact, value, value, value};
  return {Allowed::kEnclosed, value, BitsOf(dtype, outcome.enclosure->low),
          BitsOf(dtype, outcome.enclosure->high)};
}

std::optional<SureElement> Evaluation::Quickly(size_t output, size_t index) {
  if (output > 0) return std::nullopt;
  const bool is_due = elements_before_shortcuts_ == 1;
  if (elements_before_shortcuts_ > 0) --elements_before_shortcuts_;
  if (is_due) {
    shortcuts_[0] = MakeShortcut(input_, arithmetic_, *tail_evaluator_);
    if (body_) shortcuts_[1] = MakeShortcut(input_, body_->arithmetic, *body_evaluator_);
  }
  if (!shortcuts_[0] && !shortcuts_[1]) return std::nullopt;
  const std::unique_ptr<Shortcut>& shortcut = shortcuts_[InBody(index) ? 1 : 0];
  return shortcut ? shortcut->At(index) : std::nullopt;
}

std::optional<Real> Evaluation::ErrorBound() {
  std::optional<Real> tail_bound = tail_evaluator_->ErrorBound();
  if (!body_ || !tail_bound) return tail_bound;
  const std::optional<Real> body_bound = body_evaluator_->ErrorBound();
  if (!body_bound) return std::nullopt;
  return AtLeast(*tail_bound, *body_bound);
}

std::string MissingRule(const Case& input, const Profile& profile) {
  const bool has_rules = !profile.RulesFor(input.op().name).empty();
  return fmt::format("profile {} has no rule for {}{}", profile.name,
                     has_rules ? "this kind of " : "", input.op().name);
}

}  // namespace qverify::reference
