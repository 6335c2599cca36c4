#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "optimized/api/basics.h"
#include "optimized/api/device.h"
#include "optimized/api/scheme.h"

namespace qverify::api {

// A quantized tensor as plain data, on no device.
struct QuantizedData {
  Scheme scheme;
  QParams params;
  Shape shape;
  // Row-major and little-endian. Codes of under 8 bits are packed, the first in the lowest bits,
  // and unused bits are 0. A binary code is one bit, set for 1 and clear for -1.
  std::vector<std::byte> bytes;

  bool operator==(const QuantizedData&) const = default;
};

enum class RequireGrad : uint8_t { kNo, kYes };

// Codes with their scheme and parameters. Copies share the codes, which never change.
class QuantizedTensor {
 public:
  static Result<QuantizedTensor> FromData(QuantizedData data, const Device& device = {});
  // The same from codes that are not packed.
  static Result<QuantizedTensor> FromCodes(const Tensor& codes, const Scheme& scheme,
                                           QParams params, const Device& device = {});

  // With RequireGrad::kYes it notes which elements it clamps, for Backward().
  static Result<QuantizedTensor> Quantize(const Tensor& x, const Scheme& scheme, QParams params,
                                          const Device& device = {},
                                          RequireGrad require_grad = RequireGrad::kNo);

  Result<Tensor> Dequantize(DType dtype = DType::kFloat32) const;

  // The scheme's axis must survive whole: with its extent, and as many elements before it.
  Result<QuantizedTensor> Reshape(const Shape& shape) const;

  QuantizedTensor To(const Device& device) const;
  QuantizedData ToData() const;
  // Not packed.
  Tensor Codes() const;

  const Shape& shape() const { return shape_; }
  const Scheme& scheme() const { return scheme_; }
  // With a zero point for every scale.
  const QParams& params() const { return params_; }
  const Device& device() const { return device_; }
  // As in QuantizedData.
  std::span<const std::byte> bytes() const { return storage_.bytes(); }

  bool require_grad() const { return require_grad_; }
  // Refuses to set the flag after Quantize() without it, since what was clamped is then unknown.
  Status SetRequireGrad(bool require_grad);

  // The straight-through gradient of Dequantize(Quantize(x)) with respect to x: `gradients` times 0
  // where x was clamped, and times 1 elsewhere. Needs the flag, and float32 in this tensor's shape.
  Result<Tensor> Backward(const Tensor& gradients) const;

 private:
  QuantizedTensor(const Tensor& codes, const Scheme& scheme, QParams params, Device device);

  Scheme scheme_;
  QParams params_;
  Shape shape_;
  Tensor storage_;
  Device device_;
  bool require_grad_ = false;
  bool knows_clamping_ = true;
  std::shared_ptr<const std::vector<bool>> unclamped_;  // Null if every gradient passes.
};

}  // namespace qverify::api
