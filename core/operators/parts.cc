#include "core/operators/parts.h"

namespace qverify {

Members& Members::With(Rescaling& own) {
  rescaling = &own;
  inputs["output_zero_point"] = &own.output_zero_point;
  if (auto* scales = std::get_if<ScaleRatio>(&own.ratio)) {
    inputs.insert({{"input_scale", &scales->input},
                   {"kernel_scale", &scales->kernel},
                   {"output_scale", &scales->output}});
  } else {
    auto& fixed = std::get<FixedPointRatio>(own.ratio);
    inputs.insert({{"multiplier", &fixed.multiplier}, {"shift", &fixed.shift}});
  }
  return *this;
}

Tensor* Members::Find(std::string_view input) const {
  const auto found = inputs.find(input);
  return found == inputs.end() ? nullptr : found->second;
}

}  // namespace qverify
