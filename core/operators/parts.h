// What the typed operations are made of.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string_view>
#include <variant>

#include <optional>
#include "core/dtype.h"
#include "core/tensor.h"

namespace qverify {

struct KnobTable;
struct Operator;

enum class Granularity : uint8_t { kTensor, kAxis, kBlock };

// How parameters spread over the data. A scalar parameter applies everywhere, whatever this says.
struct Placement {
  Granularity granularity = Granularity::kTensor;
  size_t axis = 0;
  int64_t block_size = 1;
};

// The shape of a parameter that is not a scalar.
Shape ParameterShape(const Shape& data, const Placement& placement);

// An integer type, and the part of it to which results are clamped.
struct Codes {
  DType dtype = DType::kInt8;
  IntRange range;
};

// The ratio input * kernel / output, by which integers are requantized.
struct ScaleRatio {
  Tensor input;
  Tensor kernel;  // 1, except in a convolution.
  Tensor output;
};

// The ratio multiplier * 2^(shift - 31).
struct FixedPointRatio {
  Tensor multiplier;
  Tensor shift;
};

struct Rescaling {
  std::variant<ScaleRatio, FixedPointRatio> ratio;
  Tensor output_zero_point;
};

// Points into a typed operation, so that generic code can change it without validating it again.
struct Members {
  // Adds the scales or else the multiplier and shift, and the output's zero point.
  Members& With(Rescaling& own);
  // Adds an input that may be absent.
  Members& With(std::string_view input, std::optional<Tensor>& own);
  // Null if the operation has no such input.
  Tensor* Find(std::string_view input) const;

  std::map<std::string_view, Tensor*> inputs;  // By their names in a case.
  Placement* placement = nullptr;
  Rescaling* rescaling = nullptr;
};

// As in NumPy: the shapes are aligned at their last axes, and an extent of 1 stretches to the
// other's. Absent if they do not fit.
std::optional<Shape> Broadcast(const Shape& a, const Shape& b);

// The element of a tensor of shape `own` that is broadcast to element `index` of `whole`.
size_t BroadcastSource(const Shape& own, const Shape& whole, size_t index);

}  // namespace qverify
