#include "optimized/api/quantized_tensor.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "optimized/api/internal/elementwise.h"
#include "optimized/api/internal/packing.h"
#include "optimized/api/internal/slices.h"

namespace qverify::api {
namespace {

bool IsPacked(const Scheme& scheme) { return Bits(scheme.dtype) < 8; }

// Checks the parameters, and spells out the zero points.
Status Complete(QParams& params, const Scheme& scheme, const Shape& shape) {
  const Result<Shape> param_shape = scheme.ParamShape(shape);
  if (!param_shape.ok()) return param_shape.status();
  const size_t slices = ElementCount(*param_shape);
  if (params.zero_points.empty()) params.zero_points.resize(params.scales.size());
  if (params.scales.size() != slices || params.zero_points.size() != slices) {
    return Status::Invalid("the scheme needs one scale and zero point for each of its slices");
  }
  if (!std::ranges::all_of(params.scales, [](float scale) { return std::isfinite(scale); })) {
    return Status::Invalid("scales must be finite");
  }
  const bool centred = scheme.mode != Mode::kAffine && IsSigned(scheme.dtype);
  for (const int32_t zero_point : params.zero_points) {
    if (centred && zero_point != 0) return Status::Invalid("this scheme's zero point is 0");
    if (!RangeOf(scheme.dtype).Contains(zero_point)) {
      return Status::Invalid("zero points must fit the type of the codes");
    }
  }
  if (!(params.threshold >= 0) || (params.threshold > 0 && scheme.mode != Mode::kTernary)) {
    return Status::Invalid("only a ternary scheme has a threshold, and it is at least 0");
  }
  return {};
}

bool AreSigns(const Tensor& codes, Mode mode) {
  return std::ranges::all_of(codes.bytes(), [=](std::byte byte) {
    const auto code = static_cast<int8_t>(byte);
    return code == 1 || code == -1 || (code == 0 && mode == Mode::kTernary);
  });
}

Result<Tensor> CodesOf(const Tensor& x, const Scheme& scheme, const QParams& params,
                       const Device& device) {
  if (!IsReal(x.dtype())) return Status::Invalid("x needs a float type");
  if (std::ranges::any_of(params.scales, [](float scale) { return scale <= 0; })) {
    return Status::Invalid("quantizing needs scales above 0");
  }
  if (scheme.keeps_only_signs()) return internal::SignCodes(x, scheme.mode, params.threshold);
  return internal::QuantizeCodes(x, scheme, params, device);
}

}  // namespace

QuantizedTensor::QuantizedTensor(const Tensor& codes, const Scheme& scheme, QParams params,
                                 Device device)
    : scheme_(scheme),
      params_(std::move(params)),
      shape_(codes.shape()),
      storage_(IsPacked(scheme) ? internal::Pack(codes, scheme) : codes),
      device_(std::move(device)) {}

Result<QuantizedTensor> QuantizedTensor::FromData(QuantizedData data, const Device& device) {
  const Scheme& scheme = data.scheme;
  if (const Status status = scheme.ParamShape(data.shape).status(); !status.ok()) return status;
  const size_t size = internal::StoredBytes(scheme, ElementCount(data.shape));
  if (data.bytes.size() != size) return Status::Invalid("the bytes must fill the shape");
  if (!IsPacked(scheme)) {
    const Tensor codes(scheme.dtype, data.shape, std::move(data.bytes));
    return FromCodes(codes, scheme, std::move(data.params), device);
  }
  const Tensor packed(DType::kUInt8, {static_cast<int64_t>(size)}, std::move(data.bytes));
  const Tensor codes = internal::Unpack(packed, scheme, data.shape);
  return FromCodes(codes, scheme, std::move(data.params), device);
}

Result<QuantizedTensor> QuantizedTensor::FromCodes(const Tensor& codes, const Scheme& scheme,
                                                   QParams params, const Device& device) {
  if (const Status status = Complete(params, scheme, codes.shape()); !status.ok()) return status;
  if (codes.dtype() != scheme.dtype) return Status::Invalid("the codes need the scheme's type");
  if (scheme.keeps_only_signs() && !AreSigns(codes, scheme.mode)) {
    return Status::Invalid("binary codes are -1 and 1, and ternary ones may also be 0");
  }
  return QuantizedTensor(codes, scheme, std::move(params), device);
}

Result<QuantizedTensor> QuantizedTensor::Quantize(const Tensor& x, const Scheme& scheme,
                                                  QParams params, const Device& device,
                                                  RequireGrad require_grad) {
  if (const Status status = Complete(params, scheme, x.shape()); !status.ok()) return status;
  const Result<Tensor> codes = CodesOf(x, scheme, params, device);
  if (!codes.ok()) return codes.status();
  QuantizedTensor result(*codes, scheme, std::move(params), device);
  result.require_grad_ = require_grad == RequireGrad::kYes;
  if (scheme.keeps_only_signs()) return result;
  result.knows_clamping_ = result.require_grad_;
  if (!result.require_grad_) return result;
  Result<std::vector<bool>> unclamped = internal::Unclamped(x, scheme, result.params_, device);
  if (!unclamped.ok()) return unclamped.status();
  result.unclamped_ = std::make_shared<const std::vector<bool>>(*std::move(unclamped));
  return result;
}

Result<Tensor> QuantizedTensor::Dequantize(DType dtype) const {
  return internal::DequantizeCodes(Codes(), scheme_, params_, dtype, device_);
}

Result<QuantizedTensor> QuantizedTensor::Reshape(const Shape& shape) const {
  if (const Status status = Scheme().ParamShape(shape).status(); !status.ok()) return status;
  if (ElementCount(shape) != ElementCount(shape_)) {
    return Status::Invalid("the new shape must have as many elements as the old");
  }
  QuantizedTensor result = *this;
  result.shape_ = shape;
  if (scheme_.sharing == Sharing::kTensor) return result;
  const internal::AxisSplit split(shape_, scheme_.axis);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    result.scheme_.axis = axis;
    if (internal::AxisSplit(shape, axis) == split) return result;
  }
  return Status::Invalid("the new shape would break the axis of the channels or blocks");
}

QuantizedTensor QuantizedTensor::To(const Device& device) const {
  QuantizedTensor result = *this;
  result.device_ = device;
  return result;
}

QuantizedData QuantizedTensor::ToData() const {
  return {scheme_, params_, shape_, {bytes().begin(), bytes().end()}};
}

Tensor QuantizedTensor::Codes() const {
  if (IsPacked(scheme_)) return internal::Unpack(storage_, scheme_, shape_);
  return storage_.Reshaped(shape_);
}

Status QuantizedTensor::SetRequireGrad(bool require_grad) {
  if (require_grad && !knows_clamping_) {
    return Status::Invalid("a gradient needs RequireGrad::kYes when quantizing");
  }
  require_grad_ = require_grad;
  return {};
}

Result<Tensor> QuantizedTensor::Backward(const Tensor& gradients) const {
  if (!require_grad_) return Status::Invalid("the tensor does not require a gradient");
  if (gradients.dtype() != DType::kFloat32 || gradients.shape() != shape_) {
    return Status::Invalid("gradients must be float32, in the tensor's shape");
  }
  if (!unclamped_) return gradients;
  std::vector<float> passed = *ToVector<float>(gradients);
  for (size_t i = 0; i < passed.size(); ++i) passed[i] *= (*unclamped_)[i] ? 1.0F : 0.0F;
  return MakeTensor(passed, shape_);
}

}  // namespace qverify::api
