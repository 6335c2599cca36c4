#include "reference/fast/shortcut.h"

#include <array>

#include "core/operator.h"
#include "reference/error_terms.h"
#include "reference/evaluation.h"
#include "reference/fast/code_reader.h"
#include "reference/rounding.h"

namespace qverify::reference {
namespace {

// For a function of one 8-bit code: the definition is asked once about each.
class Table final : public Shortcut {
 public:
  Table(const Case& input, Evaluator& evaluator)
      : codes_(DataOf(input.data()).bytes()),
        dtype_(input.outputs().front().dtype),
        evaluator_(evaluator) {}

  std::optional<SureElement> At(size_t index) override {
    std::optional<SureElement>& known = known_[std::to_integer<uint8_t>(codes_[index])];
    if (known) return known;
    Steps steps;
    const ElementValue element = evaluator_.Element(0, index, steps);
    if (steps.broken_condition().empty() && !element.enclosure)
      known = {BitsOf(dtype_, element.value), steps.clamped()};
    return known;
  }

 private:
  std::span<const std::byte> codes_;
  DType dtype_;
  Evaluator& evaluator_;
  std::array<std::optional<SureElement>, 256> known_;
};

// For add and sub. The level is va * sa / so + vb * sb / so + z.
class ScreenedSum final : public Shortcut {
 public:
  ScreenedSum(const BinaryOp& op, std::array<Int128, 2> ratios, Int128 margin)
      : op_(op),
        codes_{CodeReader(op.operands[0].codes), CodeReader(op.operands[1].codes)},
        ratios_(ratios),
        margin_(margin),
        offset_(op.output_zero_point.IntAt(0) * kOneStep) {
    for (const size_t k : {0, 1}) {
      offset_ -= op.operands[k].zero_point.IntAt(0) * ratios[k];
      is_broadcast_[k] = op.operands[k].codes.shape() != op.shape;
    }
  }

  std::optional<SureElement> At(size_t index) override {
    Int128 level = offset_;
    for (const size_t k : {0, 1})
      level +=
          codes_[k][is_broadcast_[k] ? op_.IndexIn(op_.operands[k], index) : index] * ratios_[k];
    // Some arithmetics leave a level outside int16 undefined.
    constexpr Int128 kFar = kOneStep << 14;
    if (level < -kFar || level > kFar) return std::nullopt;
    return NearestCode(level, margin_, op_.output.range);
  }

 private:
  const BinaryOp& op_;
  std::array<CodeReader, 2> codes_;
  std::array<Int128, 2> ratios_;
  Int128 margin_;
  Int128 offset_;
  std::array<bool, 2> is_broadcast_ = {};
};

// A float32 as mantissa * 2^(exponent - 150).
struct Float32Parts {
  explicit Float32Parts(uint64_t bits)
      : exponent(std::max(static_cast<int>(bits >> 23 & 0xFF), 1)),
        mantissa(static_cast<int64_t>(bits & 0x7FFFFFFF) - (int64_t{exponent - 1} << 23)) {
    if (bits >> 31 != 0) mantissa = -mantissa;
  }

  int exponent;
  int64_t mantissa;
};

// For quantize, of float32 data with one ordinary float32 scale. The level is x / s + z.
class ScreenedQuotient final : public Shortcut {
 public:
  ScreenedQuotient(const QuantizeOp& op, Int128 offset, Int128 margin)
      : op_(op),
        scale_(op.scale.BitsAt(0)),
        reciprocal_((Int128{1} << kReciprocalBits) / scale_.mantissa),
        offset_(offset),
        margin_(margin) {}

  std::optional<SureElement> At(size_t index) override {
    const Float32Parts x(op_.x.BitsAt(index));
    const int binades = x.exponent - scale_.exponent;
    // The quotient is then below 2^14. Infinities and NaN are far above an ordinary scale.
    if (binades > 13) return std::nullopt;
    const int shift = std::min(kReciprocalBits - kPointBits - binades, 127);
    return NearestCode((x.mantissa * reciprocal_ >> shift) + offset_, margin_, op_.output.range);
  }

 private:
  static constexpr int kReciprocalBits = 86;

  const QuantizeOp& op_;
  Float32Parts scale_;
  Int128 reciprocal_;
  Int128 offset_;
  Int128 margin_;
};

std::unique_ptr<Shortcut> QuotientShortcut(const Case& input, QuantizeArithmetic arithmetic) {
  const auto& op = std::get<QuantizeOp>(input.operation());
  const bool is_plain = op.x.dtype() == DType::kFloat32 && op.scale.dtype() == DType::kFloat32 &&
                        op.scale.size() == 1 && op.zero_point.size() == 1 &&
                        Bits(op.output.dtype) <= 16;
  if (!is_plain || !IsOrdinaryScale(ValueAt(op.scale, 0))) return nullptr;
  const Real zero_point = ValueAt(op.zero_point, 0);
  // No quotient that is screened comes near to an overflow.
  arithmetic.overflow = {};
  const std::optional<Real> bound = Evaluation(input, arithmetic, std::nullopt).ErrorBound();
  if (!bound || *bound >= 1 || !(Abs(zero_point) <= 65536)) return nullptr;
  // The bound is for the range of the codes. As much again covers the step past either end.
  return std::make_unique<ScreenedQuotient>(op, *InUnits(zero_point),
                                            2 * *InUnits(*bound) - kOneStep);
}

std::unique_ptr<Shortcut> SumShortcut(const BinaryOp& op, int sign, Evaluator& evaluator) {
  const std::optional<Real> bound = evaluator.ErrorBound();
  if (!bound || *bound >= 1) return nullptr;
  const auto ratio = [&](size_t k) {
    return ValueAt(op.operands[k].scale, 0) / ValueAt(op.output_scale, 0);
  };
  const std::optional<Int128> first = InUnits(ratio(0));
  const std::optional<Int128> second = InUnits(sign * ratio(1));
  if (!first || !second) return nullptr;
  return std::make_unique<ScreenedSum>(op, std::array{*first, *second},
                                       *InUnits(*bound) - kOneStep / 2);
}

}  // namespace

bool IsFunctionOfOneByte(const Case& input) {
  return input.is_elementwise() && input.placement().granularity == Granularity::kTensor &&
         std::ranges::count_if(input.op().inputs, &InputSpec::lies_along_data) == 1 &&
         Bytes(DataOf(input.data()).dtype()) == 1;
}

std::optional<Int128> InUnits(const Real& steps) {
  if (!steps.is_finite() || Abs(steps) >= Real::PowerOfTwo(32)) return std::nullopt;
  const BigInt units = steps.Scaled(kPointBits).Split().whole;
  const Int128 magnitude =
      Int128{static_cast<uint64_t>(units >> 64)} << 64 | static_cast<uint64_t>(units & UINT64_MAX);
  return steps.sign_bit() ? -magnitude : magnitude;
}

std::unique_ptr<Shortcut> MakeShortcut(const Case& input, const Arithmetic& arithmetic,
                                       Evaluator& evaluator) {
  const Operation& operation = input.operation();
  if (input.is_misread() || ElementCount(input.outputs().front().shape) == 0) return nullptr;
  if (IsFunctionOfOneByte(input)) return std::make_unique<Table>(input, evaluator);
  if (const auto* mx = std::get_if<MxOp>(&operation)) return MxShortcut(*mx, evaluator);
  // Parameters that leave one element undefined, as a negative scale may, do so for all that share
  // them.
  Steps first;
  evaluator.Element(0, 0, first);
  if (!first.broken_condition().empty()) return nullptr;
  if (std::holds_alternative<QuantizeOp>(operation))
    return QuotientShortcut(input, std::get<QuantizeArithmetic>(arithmetic));
  if (const auto* add = std::get_if<AddOp>(&operation)) return SumShortcut(*add, 1, evaluator);
  if (const auto* sub = std::get_if<SubOp>(&operation)) return SumShortcut(*sub, -1, evaluator);
  if (const auto* resize = std::get_if<ResizeOp>(&operation))
    return ResizeShortcut(*resize, std::get<ResizeArithmetic>(arithmetic));
  if (PartOf<WeightedOp>(operation) == nullptr) return nullptr;
  return WeightedShortcut(input, WeightedArithmeticOf(arithmetic));
}

}  // namespace qverify::reference
