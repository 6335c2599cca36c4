// Puts a configuration to work.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "optimized/api/basics.h"
#include "optimized/api/config.h"
#include "optimized/api/observer.h"
#include "optimized/api/quantized_tensor.h"

namespace qverify::api {

struct QuantizerOutput {
  // Absent if mixed precision gives the tensor a float type. With fake_quant it has a gradient.
  std::optional<QuantizedTensor> quantized;
  // The tensor in that float type; or with fake_quant, `quantized` back in the input's type.
  std::optional<Tensor> real;
};

// Calibrates and quantizes one tensor of a model.
class Quantizer {
 public:
  // The name matters only to mixed precision.
  static Result<Quantizer> Create(const QuantConfig& config, std::string_view tensor_name = {},
                                  Target target = Target::Best());

  Status Observe(const Tensor& batch);

  // By what has been observed; or if nothing has, by observing `x` alone.
  Result<QuantizerOutput> Quantize(const Tensor& x) const;

 private:
  Quantizer(const QuantConfig& config, std::string_view tensor_name, Target target);

  Result<QParams> ParamsBy(const Observer& observer, const Tensor& x) const;
  Result<QParams> ParamsFor(const Tensor& x) const;

  DType dtype_;
  bool fake_quant_;
  float eps_;
  Device device_;
  // Neither applies to a float type.
  Scheme scheme_;
  std::optional<Observer> observer_;
};

// Quantizes each tensor by its own values and name.
Result<std::map<std::string, QuantizerOutput>> QuantizeAll(const Tensors& tensors,
                                                           const QuantConfig& config,
                                                           Target target = Target::Best());

}  // namespace qverify::api
