#include "reference/oracle.h"

#include "reference/evaluation.h"

namespace qverify::reference {

Oracle::Oracle(const Case& input, const Arithmetic& arithmetic, const std::optional<Body>& body)
    : evaluation_(std::make_unique<Evaluation>(input, arithmetic, body)) {}

Oracle::~Oracle() = default;

bool Oracle::TakesCase() const { return evaluation_->Refusal().empty(); }

AllowedElement Oracle::At(size_t output, size_t index) {
  if (const std::optional<SureElement> sure = evaluation_->Quickly(output, index))
    return {Allowed::kExact, sure->value, sure->value, sure->value};
  Steps steps;
  return evaluation_->Element(output, index, steps);
}

bool InBody(const Case& input, const Body& body, size_t index) {
  const Shape& shape = input.outputs().front().shape;
  const size_t axis = input.channel_axis().value_or(shape.size());
  // The output is [outer, channels, inner], and a body counts as if it were [outer, inner,
  // channels].
  size_t elements = 1;
  size_t inner = 1;
  for (size_t i = 0; i < shape.size(); ++i) {
    elements *= shape[i];
    if (i > axis) inner *= shape[i];
  }
  const size_t channels = axis < shape.size() ? shape[axis] : 1;
  const size_t channel = index / inner % channels;
  if (body.unit == Body::Unit::kChannels) return channel < channels - channels % body.multiple;
  const size_t pixel = index / inner / channels * inner + index % inner;
  return pixel * channels + channel < elements - elements % body.multiple;
}

}  // namespace qverify::reference
