#include "optimized/api/quantizer.h"

#include <algorithm>
#include <utility>

#include "optimized/api/internal/elementwise.h"

namespace qverify::api {
namespace {

Tensor Converted(const Tensor& x, DType dtype) {
  return x.dtype() == dtype ? x : Tensor::OfFloats(dtype, x.shape(), x.Floats());
}

}  // namespace

Quantizer::Quantizer(const QuantConfig& config, std::string_view tensor_name, Target target)
    : dtype_(config.TypeFor(tensor_name)),
      fake_quant_(config.fake_quant),
      eps_(config.eps),
      device_(config.backend, target) {
  if (IsFloat(dtype_)) return;
  scheme_ = config.SchemeFor(tensor_name);
  observer_ = *Observer::Create(scheme_, config.observer, device_);
}

Result<Quantizer> Quantizer::Create(const QuantConfig& config, std::string_view tensor_name,
                                    Target target) {
  if (const Status status = config.Validate(); !status.ok()) return status;
  return Quantizer(config, tensor_name, target);
}

Status Quantizer::Observe(const Tensor& batch) {
  return observer_ ? observer_->Observe(batch) : Status();
}

Result<QParams> Quantizer::ParamsBy(const Observer& observer, const Tensor& x) const {
  if (!scheme_.keeps_only_signs()) return observer.Params();
  const Result<std::vector<Range>> ranges = observer.Ranges();
  if (!ranges.ok()) return ranges.status();
  return internal::SignParams(x, scheme_.mode, ranges->front().peak());
}

Result<QParams> Quantizer::ParamsFor(const Tensor& x) const {
  if (observer_->has_observed()) return ParamsBy(*observer_, x);
  Observer own = *observer_;
  if (const Status status = own.Observe(x); !status.ok()) return status;
  return ParamsBy(own, x);
}

Result<QuantizerOutput> Quantizer::Quantize(const Tensor& x) const {
  if (!IsReal(x.dtype())) return Status::Invalid("x needs a float type");
  if (IsFloat(dtype_)) {
    const Tensor rounded = Converted(x, dtype_);
    return QuantizerOutput{.real = fake_quant_ ? Converted(rounded, x.dtype()) : rounded};
  }
  Result<QParams> params = ParamsFor(x);
  if (!params.ok()) return params.status();
  // A larger scale with the same zero point still covers the range.
  for (float& scale : params->scales) scale = std::max(scale, eps_);
  Result<QuantizedTensor> quantized = QuantizedTensor::Quantize(
      x, scheme_, *std::move(params), device_, fake_quant_ ? RequireGrad::kYes : RequireGrad::kNo);
  if (!quantized.ok()) return quantized.status();
  if (!fake_quant_) return QuantizerOutput{.quantized = *std::move(quantized)};
  const Result<Tensor> real = quantized->Dequantize(x.dtype());
  if (!real.ok()) return real.status();
  return QuantizerOutput{*std::move(quantized), *real};
}

Result<std::map<std::string, QuantizerOutput>> QuantizeAll(const Tensors& tensors,
                                                           const QuantConfig& config,
                                                           Target target) {
  std::map<std::string, QuantizerOutput> outputs;
  for (const auto& [name, tensor] : tensors) {
    const Result<Quantizer> quantizer = Quantizer::Create(config, name, target);
    if (!quantizer.ok()) return quantizer.status();
    Result<QuantizerOutput> output = quantizer->Quantize(tensor);
    if (!output.ok()) return output.status();
    outputs.emplace(name, *std::move(output));
  }
  return outputs;
}

}  // namespace qverify::api
