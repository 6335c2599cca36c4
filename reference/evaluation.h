#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/case.h"
#include "core/profile.h"
#include "reference/evaluator.h"
#include "reference/fast/shortcut.h"
#include "reference/oracle.h"

namespace qverify::reference {

enum class Speed : uint8_t { kFast, kPlain };

// A case under an arithmetic that may differ between a body and its tail. It refers to the case.
class Evaluation {
 public:
  Evaluation(const Case& input, const Arithmetic& arithmetic, const std::optional<Body>& body,
             Speed speed = Speed::kFast);

  // Why the arithmetic cannot take the case. Empty if it can.
  std::string_view Refusal() const;

  bool InBody(size_t index) const;
  // The evaluator for this element of an output.
  Evaluator& At(size_t index) { return InBody(index) ? *body_evaluator_ : *tail_evaluator_; }

  AllowedElement Element(size_t output, size_t index, Steps& steps);
  // The same without its steps, where a shortcut settles it.
  std::optional<SureElement> Quickly(size_t output, size_t index);

  std::optional<Real> ErrorBound();
  bool IsTypical() const { return tail_evaluator_->IsTypical(); }

 private:
  const Case& input_;
  Arithmetic arithmetic_;
  std::optional<Body> body_;
  std::unique_ptr<Evaluator> tail_evaluator_;
  std::unique_ptr<Evaluator> body_evaluator_;
  size_t elements_before_shortcuts_;
  std::array<std::unique_ptr<Shortcut>, 2> shortcuts_;  // Of the tail, and of the body.
};

// Why `profile` has no choice for `input`.
std::string MissingRule(const Case& input, const Profile& profile);

}  // namespace qverify::reference
