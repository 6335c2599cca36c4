#include "optimized/api/scheme.h"

#include "core/input_error.h"

namespace qverify::api {
namespace {

Scheme Shared(Scheme scheme, Sharing sharing, size_t axis, int64_t run) {
  scheme.sharing = sharing;
  scheme.axis = axis;
  scheme.run = run;
  return scheme;
}

Status ValidateCodes(const Scheme& scheme) {
  const IntRange codes = scheme.codes();
  const IntRange type = RangeOf(scheme.dtype);
  if (codes.min >= codes.max || !type.Contains(codes.min) || !type.Contains(codes.max)) {
    return Status::Invalid("the range must hold at least two codes, all of the type");
  }
  const bool straddles_zero = codes.min < 0 && codes.max > 0;
  if (scheme.mode == Mode::kSymmetric && IsSigned(scheme.dtype) && !straddles_zero) {
    return Status::Invalid("a signed symmetric range needs codes on both sides of 0");
  }
  return {};
}

}  // namespace

Scheme Scheme::Symmetric(DType dtype) {
  Scheme scheme = {.dtype = dtype, .mode = Mode::kSymmetric};
  if (IsSigned(dtype)) scheme.range = IntRange{-RangeOf(dtype).max, RangeOf(dtype).max};
  return scheme;
}

Scheme Scheme::PerChannel(size_t channel_axis) const {
  return Shared(*this, Sharing::kChannel, channel_axis, 1);
}

Scheme Scheme::PerGroup(size_t channel_axis, int64_t channels) const {
  return Shared(*this, Sharing::kGroup, channel_axis, channels);
}

Scheme Scheme::PerBlock(size_t block_axis, int64_t elements) const {
  return Shared(*this, Sharing::kBlock, block_axis, elements);
}

IntRange Scheme::codes() const {
  return keeps_only_signs() ? IntRange{-1, 1} : range.value_or(RangeOf(dtype));
}

Status Scheme::Validate() const {
  if (IsFloat(dtype)) return Status::Invalid("codes need an integer type");
  if (run < 1 || run > RangeOf(DType::kInt32).max) {
    return Status::Invalid("the size of a group or block must be from 1 to 2^31 - 1");
  }
  if (run != 1 && (sharing == Sharing::kTensor || sharing == Sharing::kChannel)) {
    return Status::Invalid("only groups and blocks have a run");
  }
  if (!keeps_only_signs()) return ValidateCodes(*this);
  if (dtype != DType::kInt2 || range || sharing != Sharing::kTensor) {
    return Status::Invalid("binary and ternary schemes are per-tensor int2, with no other range");
  }
  return {};
}

Result<Shape> Scheme::ParamShape(const Shape& data) const {
  if (const Status status = Validate(); !status.ok()) return status;
  try {
    ElementCount(data);
  } catch (const InputError&) {
    return Status::Invalid("a shape has no negative extent, and at most 32 axes and 2^28 elements");
  }
  if (sharing == Sharing::kTensor) return Shape{};
  if (axis >= data.size()) return Status::Invalid("the tensor does not have the scheme's axis");
  const int64_t runs = (data[axis] + run - 1) / run;
  if (sharing != Sharing::kBlock) return Shape{runs};
  Shape blocks = data;
  blocks[axis] = runs;
  return blocks;
}

}  // namespace qverify::api
