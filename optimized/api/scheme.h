// How real numbers map to codes: real = scale * (code - zero_point).
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "optimized/api/basics.h"

namespace qverify::api {

enum class Mode : uint8_t {
  kAffine,
  kSymmetric,  // The zero point is 0, or the middle of an unsigned type.
  kBinary,     // 1 if x >= 0, else -1.
  kTernary,    // 0 if |x| is at most a threshold, else the sign of x.
};

// Which elements share a scale and a zero point. Those that do are called a slice.
enum class Sharing : uint8_t {
  kTensor,
  kChannel,  // One index of the axis.
  kGroup,    // `run` whole channels, as in ToRSh. The last group may be short.
  kBlock,    // `run` neighbours along the axis, as in ONNX. The last block may be short.
};

struct Scheme {
  static Scheme Affine(DType dtype) { return {.dtype = dtype}; }
  // Leaves out the lowest code of a signed type, as Burn does.
  static Scheme Symmetric(DType dtype);
  static Scheme Binary() { return {.dtype = DType::kInt2, .mode = Mode::kBinary}; }
  static Scheme Ternary() { return {.dtype = DType::kInt2, .mode = Mode::kTernary}; }

  // Copies with another sharing, as in Scheme::Affine(DType::kInt4).PerBlock(1, 32).
  Scheme PerChannel(size_t channel_axis) const;
  Scheme PerGroup(size_t channel_axis, int64_t channels) const;
  Scheme PerBlock(size_t block_axis, int64_t elements) const;

  Status Validate() const;

  // The codes that quantizing may give. Needs a valid scheme.
  IntRange codes() const;
  bool keeps_only_signs() const { return mode == Mode::kBinary || mode == Mode::kTernary; }

  // The shape of the scales for data of this shape. Validates both.
  Result<Shape> ParamShape(const Shape& data) const;

  bool operator==(const Scheme&) const = default;

  DType dtype = DType::kInt8;
  Mode mode = Mode::kAffine;
  std::optional<IntRange> range;  // The type's own when absent.
  Sharing sharing = Sharing::kTensor;
  size_t axis = 0;
  int64_t run = 1;
};

// One entry for each slice, in the row-major order of Scheme::ParamShape().
struct QParams {
  std::vector<float> scales;
  std::vector<int32_t> zero_points;  // Empty stands for zeros.
  float threshold = 0;               // Of a ternary scheme.

  bool operator==(const QParams&) const = default;
};

}  // namespace qverify::api
