// Quantize, dequantize and requantize.
#include <cmath>
#include <vector>

#include "core/numbers/float_bits.h"
#include "properties/faults/fixed_point.h"
#include "properties/faults/kernels.h"

namespace qverify::faults {
namespace {

using enum Bug;

constexpr IntRange kInt32 = RangeOf(DType::kInt32);

// The low bits of `value`, read as that type.
Wide Wrapped(Wide value, DType dtype) {
  const Wide period = Wide{1} << Bits(dtype);
  const Wide low = RangeOf(dtype).min;
  return ((value - low) % period + period) % period + low;
}

bool IsInTail(size_t index, size_t count, size_t lanes) { return index >= count - count % lanes; }

int64_t Code(Wide level, Codes codes, Bug bug) {
  if (bug == kUnsignedTakesMagnitude && codes.dtype == DType::kUInt8 && level < 0) level = -level;
  const int64_t code = Clamp(level, codes.range);
  const bool stops_short = bug == kInt8StopsAt127 && codes.dtype == DType::kInt8;
  return stops_short ? std::max<int64_t>(code, -127) : code;
}

Wide Level(const QuantizeOp& op, size_t index, float quotient, int64_t zero_point, Bug bug) {
  if (bug == kZeroPointBeforeRound) {
    return ToWide(std::nearbyint(quotient + static_cast<float>(zero_point)));
  }
  float rounded = std::nearbyint(quotient);
  if (bug == kTiesAway || (bug == kTailTiesAway && IsInTail(index, op.x.size(), 16))) {
    rounded = std::round(quotient);
  }
  if (bug == kHalfInputTruncates && op.x.dtype() == DType::kFloat16) rounded = std::trunc(quotient);
  const Wide whole = ToWide(rounded);
  if (bug == kCastBeforeClamp && whole != Clamp(whole, kInt32)) return kInt32.min + zero_point;
  if (bug == kTailZeroPointOverflows && IsInTail(index, op.x.size(), 8)) {
    return Wrapped(Clamp(whole, kInt32) + zero_point, DType::kInt32);
  }
  return whole + zero_point;
}

}  // namespace

size_t EntryOf(const Shape& data, const Placement& placement, size_t index, Bug bug) {
  if (placement.granularity == Granularity::kTensor) return 0;
  std::vector<int64_t> at = Coordinates(data, index);
  const size_t axis = placement.axis;
  if (placement.granularity == Granularity::kAxis) {
    if (bug == kFirstChannelParameters) return 0;
    return bug == kParametersOnLastAxis ? at.back() % data[axis] : at[axis];
  }
  const int64_t blocks = (data[axis] + placement.block_size - 1) / placement.block_size;
  const bool interleaved = bug == kBlocksInterleaved && axis > 0;
  at[axis] = interleaved ? at[axis] % blocks : at[axis] / placement.block_size;
  int64_t entry = 0;
  for (size_t i = 0; i < data.size(); ++i) entry = entry * (i == axis ? blocks : data[i]) + at[i];
  return entry;
}

Reply Compute(const QuantizeOp& op, const QuantizeArithmetic& arithmetic, Bug bug) {
  const bool in_input_type = arithmetic.precision == QuantizeArithmetic::Precision::kInput &&
                             op.x.dtype() != DType::kFloat32;
  const std::vector<int64_t> zero_points = op.zero_point.Ints();
  const bool is_per_tensor = op.placement.granularity == Granularity::kTensor;
  std::vector<int64_t> y(op.x.size());
  for (size_t i = 0; i < y.size(); ++i) {
    const size_t entry = is_per_tensor ? 0 : EntryOf(op.x.shape(), op.placement, i, bug);
    const float x = FloatOf(op.x, i);
    const float scale = FloatOf(op.scale, entry);
    const int64_t zero_point = zero_points[op.zero_point.rank() == 0 ? 0 : entry];
    float quotient = bug == kReciprocalMultiply ? x * (1 / scale) : x / scale;
    if (in_input_type) quotient = static_cast<float>(RoundedTo(op.x.dtype(), quotient));
    const Wide level = Level(op, i, quotient, zero_point, bug);
    const bool takes_8_bit_code = bug == kBlockOf4096 && op.output.dtype == DType::kInt4 &&
                                  op.placement.granularity == Granularity::kBlock &&
                                  op.placement.block_size == 4096;
    y[i] = takes_8_bit_code
               ? static_cast<int64_t>(Wrapped(Clamp(level, RangeOf(DType::kInt8)), DType::kInt4))
               : Code(level, op.output, bug);
  }
  return Reply::Outputs({{"y", Tensor::OfInts(op.output.dtype, op.x.shape(), y)}});
}

Reply Compute(const DequantizeOp& op, const DequantizeArithmetic& /*arithmetic*/, Bug bug) {
  std::vector<double> y(op.x.size());
  for (size_t i = 0; i < y.size(); ++i) {
    const size_t entry = EntryOf(op.x.shape(), op.placement, i, bug);
    Wide x = op.x.IntAt(i);
    if (bug == kInt4NotSignExtended && op.x.dtype() == DType::kInt4) x = Wrapped(x, DType::kUInt4);
    Wide difference = x - IntOf(op.zero_point, entry);
    if (bug == kSubtractInStorageType) difference = Wrapped(difference, op.x.dtype());
    y[i] = static_cast<float>(difference) * FloatOf(op.scale, entry);
  }
  return Reply::Outputs({{"y", Tensor::OfFloats(op.output, op.x.shape(), y)}});
}

Reply Compute(const RequantizeOp& op, const RequantizeArithmetic& /*arithmetic*/, Bug bug) {
  const int64_t width = op.x.rank() == 0 ? 1 : op.x.shape().back();
  const bool once = bug == kSingleRounding || (bug == kRoundingDependsOnWidth && width % 4 != 0);
  std::vector<int64_t> y(op.x.size());
  const size_t count = bug == kCountIn16Bits ? static_cast<uint16_t>(y.size()) : y.size();
  for (size_t i = 0; i < count; ++i) {
    const size_t entry = EntryOf(op.x.shape(), op.placement, i, kNone);
    Multiplier multiplier = Multiplier::Of(op.rescaling, entry, /*float32_product=*/false);
    if (bug == kShortMultiplier) {
      multiplier = Multiplier::Of(std::round(multiplier.ratio() * 0x1p15) * 0x1p-15);
    }
    const Wide v = Wide{op.x.IntAt(i)} - IntOf(op.input_zero_point, entry);
    const Wide scaled = once ? multiplier.RoundOnce(v) : multiplier.RoundTwice(v);
    y[i] = Code(scaled + IntOf(op.rescaling.output_zero_point, entry), op.output, bug);
  }
  return Reply::Outputs({{"y", Tensor::OfInts(op.output.dtype, op.x.shape(), y)}});
}

}  // namespace qverify::faults
