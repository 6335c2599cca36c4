// The values of quantize_blocks: first a peak for each block, next to where its scale changes, and
// then elements on the ties of the scale that the arithmetic gives it.
#include <cmath>
#include <numbers>

#include "core/numbers/float_bits.h"
#include "properties/generators/internal/numbers.h"
#include "properties/generators/internal/outline.h"
#include "properties/generators/internal/parameters.h"
#include "properties/operators/small_floats/parts.h"
#include "reference/oracle.h"

namespace qverify::generators {
namespace {

enum class BlockKind : uint8_t { kOrdinary, kBoundary, kZero, kTiny, kHuge, kInfinite, kNan };

class PeakDrawer {
 public:
  PeakDrawer(Dice& dice, const Case& outline, double tensor_scale)
      : data_(DataOf(outline.data()).dtype()),
        codes_(outline.outputs()[0].dtype),
        scales_(outline.outputs()[1].dtype),
        tensor_scale_(tensor_scale),
        dice_(dice.Fork()) {
    using enum BlockKind;
    mixture_ = {{8, kOrdinary}, {16, kBoundary}};
    for (const BlockKind kind : {kZero, kTiny, kHuge, kInfinite, kNan})
      mixture_.push_back({dice_.Chance(1, kind <= kTiny ? 4 : 8) ? 8 : 0, kind});
  }

  BlockKind DrawKind() { return dice_.Pick<BlockKind>(mixture_); }

  // Positive, or 0. A block that is to hold a NaN has an ordinary peak beside it.
  double Draw(BlockKind kind) {
    if (kind == BlockKind::kZero) return 0;
    if (kind == BlockKind::kInfinite) return INFINITY;
    const FloatFormat& format = FormatOf(data_);
    const double significand =
        kind == BlockKind::kOrdinary ? DrawAnySignificand(dice_) : DrawBoundary();
    int exponent = DrawUsualExponent();
    if (kind == BlockKind::kHuge)
      exponent = dice_.Chance(1, 2) ? format.max_exponent() - Up(3) : HighestExponent() + 2 - Up(4);
    if (kind == BlockKind::kTiny) {
      exponent = dice_.Chance(1, 3) ? format.min_exponent() + 2 - Up(format.mantissa_bits + 2)
                                    : LowestExponent() + 3 - Up(7);
    }
    const double peak = Representable(
        data_, significand / PowerOfTwo(Exponent(significand)) * PowerOfTwo(exponent));
    if (kind == BlockKind::kOrdinary) return peak;
    // A rounded logarithm hides some tens of steps, and a narrower type many more.
    const int64_t radius =
        dice_.Pick<int64_t>({{3, 0}, {6, 2}, {2, 64}, {data_ == DType::kFloat32 ? 2 : 0, 1 << 15}});
    return Representable(data_, std::fabs(Neighbour(data_, peak, dice_.Offset(radius))));
  }

 private:
  int Up(int most) { return static_cast<int>(dice_.Between(0, most)); }

  // The largest code: the value that the peak is scaled to.
  double Top() const {
    if (!IsFloat(codes_)) return codes_ == DType::kInt4 ? 8 : 127;
    return DecodeFloat(codes_, FormatOf(codes_).largest());
  }

  // Those of the peaks that get the lowest and the highest scale.
  int LowestExponent() const {
    const FloatFormat& format = FormatOf(scales_);
    return Exponent(Top() * tensor_scale_) + format.min_exponent() - format.mantissa_bits;
  }
  int HighestExponent() const {
    return Exponent(Top() * tensor_scale_) + FormatOf(scales_).max_exponent();
  }

  int DrawUsualExponent() {
    const FloatFormat& format = FormatOf(data_);
    const int low = std::max(LowestExponent() + 2, format.min_exponent());
    const int high = std::max(std::min(HighestExponent(), format.max_exponent()), low);
    const auto any = static_cast<int>(dice_.Between(low, high));
    return dice_.Chance(1, 3) || scales_ == DType::kFloat8E4M3Fn
               ? any
               : std::clamp(Up(14) - 8, low, high);
  }

  // A peak at which some rule moves to the next scale, times any power of two.
  double DrawBoundary() {
    const FloatFormat& scale = FormatOf(scales_);
    if (scale.is_power_of_two()) {
      const double rounds_up = 2 - PowerOfTwo(-FormatOf(codes_).mantissa_bits - 1);
      return dice_.OneOf({1.0, 1.0, Top(), Top(), rounds_up, Top() * std::numbers::sqrt2});
    }
    // The scale's ties, and its values, under which the elements have exact ties.
    const int64_t halves =
        dice_.Chance(1, 4) ? 0 : dice_.Between(0, (int64_t{2} << scale.mantissa_bits) - 1);
    return Top() * tensor_scale_ *
           (1 + static_cast<double>(halves) * PowerOfTwo(-scale.mantissa_bits - 1));
  }

  DType data_;
  DType codes_;
  DType scales_;
  double tensor_scale_;
  Dice dice_;
  std::vector<Odds<BlockKind>> mixture_;
};

// On or next to a tie between two integer codes, or anywhere below the peak.
double DrawIntegerElement(Dice& dice, DType codes, DType data, double peak) {
  const int64_t top = codes == DType::kInt4 ? 8 : 127;
  const auto whole = static_cast<double>(dice.Between(-top, top - 1));
  const double level =
      whole + (dice.Chance(1, 4) ? dice.Fraction() : dice.OneOf({0.5, 0.5, 0.5, 0.0}));
  return DrawNeighbour(dice, data, level * peak / static_cast<double>(top));
}

// Halving keeps a tie, except among the subnormals.
double BroughtUnder(double peak, DType data, double x) {
  for (int halvings = 0; std::fabs(x) > peak; ++halvings)
    x = halvings < 4 ? RoundedTo(data, x / 2) : std::copysign(0.0, x);
  return x;
}

}  // namespace

std::vector<double> PeaksOf(const BlocksOp& op) {
  std::vector<double> peaks(ElementCount(ParameterShape(op.x.shape(), op.placement)));
  const std::vector<size_t> blocks = ParameterEntries(op.x.shape(), op.placement);
  for (size_t i = 0; i < blocks.size(); ++i) {
    if (const double x = op.x.FloatAt(i); std::fabs(x) > std::fabs(peaks[blocks[i]]))
      peaks[blocks[i]] = x;
  }
  return peaks;
}

CaseData FillBlocks(Dice& dice, const Case& outline, const Arithmetic& arithmetic) {
  const BlocksOp& op = *PartOf<const BlocksOp>(outline.operation());
  const DType data_type = op.x.dtype();
  const OutputSpec& scale = outline.outputs()[1];
  CaseData data = outline.data();
  const double tensor_scale = op.tensor_scale ? DrawTensorScale(dice) : 1;
  if (op.tensor_scale) SetFloats(data.inputs, "tensor_scale", {tensor_scale});

  PeakDrawer drawer(dice, outline, tensor_scale);
  std::vector<BlockKind> kinds(ElementCount(scale.shape));
  std::vector<double> peaks(kinds.size());
  for (size_t block = 0; block < kinds.size(); ++block)
    peaks[block] = drawer.Draw(kinds[block] = drawer.DrawKind());

  // Blocks of one element have the same scales.
  CaseData alone = data;
  alone.inputs["x"] = Tensor::OfFloats(data_type, scale.shape, peaks);
  alone.attrs["block_size"] = int64_t{1};
  const Case of_peaks(std::move(alone));
  reference::Oracle oracle(of_peaks, arithmetic, std::nullopt);

  std::vector<std::vector<size_t>> members(peaks.size());
  const std::vector<size_t> blocks = ParameterEntries(op.x.shape(), op.placement);
  for (size_t i = 0; i < blocks.size(); ++i) members[blocks[i]].push_back(i);

  Quotients quotients(dice, IsFloat(op.output) ? op.output : DType::kFloat4E2M1Fn);
  Dice& elements = quotients.dice();
  std::vector<double> x(op.x.size());
  for (size_t block = 0; block < peaks.size(); ++block) {
    const double peak = peaks[block];
    double unit = DecodeFloat(scale.dtype, oracle.At(1, block).value) * tensor_scale;
    if (!std::isfinite(unit) || std::isinf(peak)) unit = 1;
    for (const size_t i : members[block]) {
      x[i] = IsFloat(op.output)
                 ? quotients.DrawTimes(unit, data_type)
                 : DrawIntegerElement(elements, op.output, data_type, std::isinf(peak) ? 1 : peak);
      x[i] = BroughtUnder(peak, data_type, x[i]);
    }
    const auto any_member = [&] { return members[block][elements.Index(members[block].size())]; };
    for (int copies = elements.OneOf({1, 1, 1, 2}); copies > 0; --copies) {
      const size_t place = any_member();
      x[place] = elements.Chance(1, 2) ? -peak : peak;
    }
    if (kinds[block] == BlockKind::kNan) x[any_member()] = NAN;
  }
  SetFloats(data.inputs, "x", x);
  return data;
}

}  // namespace qverify::generators
