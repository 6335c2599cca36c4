#include "reference/oracle.h"

#include "reference/evaluation.h"
#include "reference/fast/conv_band.h"

namespace qverify::reference {

Oracle::Oracle(const Case& input, const Arithmetic& arithmetic, const std::optional<Body>& body)
    : evaluation_(std::make_unique<Evaluation>(input, arithmetic, body)) {}

Oracle::~Oracle() = default;

bool Oracle::TakesCase() const { return evaluation_->Refusal().empty(); }

AllowedElement Oracle::At(size_t output, size_t index) {
  Steps steps;
  return evaluation_->Element(output, index, steps);
}

bool InBody(const Case& input, const Body& body, size_t index) {
  const auto* conv = std::get_if<TransposedConvOp>(&input.operation());
  if (conv == nullptr) {
    const size_t elements = input.data().inputs.at("x").size();
    return index < elements - elements % body.multiple;
  }
  const bool by_channel = body.unit == Body::Unit::kChannels;
  const size_t count = by_channel ? conv->output_channels : OutputElements(*conv);
  const size_t position =
      by_channel ? OutputChannelOf(*conv, index) : ChannelsLastIndexOf(*conv, index);
  return position < count - count % body.multiple;
}

}  // namespace qverify::reference
