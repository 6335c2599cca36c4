// The values of quantize and dequantize on small floats.
#include <cmath>

#include "core/numbers/float_bits.h"
#include "properties/generators/internal/numbers.h"
#include "properties/generators/internal/outline.h"
#include "properties/generators/internal/parameters.h"
#include "properties/operators/small_floats/parts.h"

namespace qverify::generators {
namespace {

// Any finite code, if the outline's zero point is not 0.
void FillFloatZeroPoints(Dice& dice, Tensors& inputs) {
  const auto found = inputs.find("zero_point");
  if (found == inputs.end() || found->second.size() == 0 || found->second.FloatAt(0) == 0) return;
  const FloatFormat& format = FormatOf(found->second.dtype());
  Dice entries = dice.Fork();
  std::vector<double> values(found->second.size());
  for (double& value : values) {
    value = DecodeFloat(format, 1 + entries.UpTo(format.largest() - 1));
    if (entries.Chance(1, 2)) value = -value;
  }
  SetFloats(inputs, "zero_point", values);
}

// Every code of a small float is worth trying as a scale, its subnormals and NaN too.
void FillAnyScales(Dice& dice, DType output, Tensors& inputs) {
  Tensor& scale = inputs.at("scale");
  if (!IsSmallFloat(scale.dtype()) || dice.Chance(1, 3)) {
    FillScales(dice, "scale", output, inputs);
    return;
  }
  const uint64_t nan = FormatOf(scale.dtype()).nan();
  Dice entries = dice.Fork();
  std::vector<uint64_t> codes(scale.size());
  for (uint64_t& code : codes) {
    const uint64_t low = entries.UpTo(8);
    const uint64_t any = entries.UpTo(nan);
    code = entries.Pick<uint64_t>({{12, any}, {4, low}, {1, nan - low}, {1, nan}});
  }
  scale = Tensor::OfBits(scale.dtype(), scale.shape(), codes);
}

}  // namespace

Quotients::Quotients(Dice& dice, DType codes)
    : format_(FormatOf(codes)),
      mixture_{{{4, Kind::kAnywhere},
                {8, Kind::kTie},
                {2, Kind::kOnCode},
                {3, Kind::kSubnormal},
                {3, Kind::kOverflow},
                {1, Kind::kFar},
                {1, Kind::kZero}}},
      dice_(dice.Fork()) {
  for (Odds<Kind>& odds : mixture_) odds.weight *= dice_.OneOf({1, 1, 0, 6});
  ++mixture_[dice_.Index(2)].weight;
}

// That fraction of the way from a code's value to the next, as if the type went on.
double Quotients::Above(uint64_t code, double fraction) const {
  const double value = DecodeFloat(format_, code);
  const int exponent = std::max(Exponent(value), format_.min_exponent());
  return value + fraction * PowerOfTwo(exponent - format_.mantissa_bits);
}

double Quotients::Draw() {
  const Kind kind = dice_.Pick<Kind>(mixture_);
  const uint64_t last = format_.largest();
  if (kind == Kind::kZero) return 0;
  if (kind == Kind::kFar) {
    const auto distance = static_cast<int>(dice_.Between(1, 40));
    const int exponent = dice_.Chance(1, 2)
                             ? format_.max_exponent() + distance
                             : format_.min_exponent() - format_.mantissa_bits - distance;
    return DrawAnySignificand(dice_) * PowerOfTwo(exponent);
  }
  if (kind == Kind::kOverflow)
    return Above(last, dice_.OneOf({0.5, 0.5, 0.0, 0.25, 0.75, 1.0, 1.25, 1.5, 2.0, -0.5}));
  const uint64_t code =
      dice_.UpTo(kind == Kind::kSubnormal ? uint64_t{1} << format_.mantissa_bits : last);
  if (kind == Kind::kOnCode) return Above(code, 0);
  if (kind == Kind::kAnywhere) return Above(code, dice_.Fraction());
  return Above(code, kind == Kind::kTie ? 0.5 : dice_.OneOf({0.5, 0.5, 0.0, 0.25, 0.75, -0.25}));
}

double Quotients::DrawTimes(double scale, DType data) {
  const double quotient = Draw();
  const bool is_negative = dice_.Chance(1, format_.is_power_of_two() ? 40 : 2);
  const double product = Representable(data, quotient * scale);
  const double near = product == 0 ? 0 : DrawNeighbour(dice_, data, product);
  return std::copysign(Representable(data, near), is_negative ? -product : product);
}

double DrawTensorScale(Dice& dice) {
  const double significand = DrawAnySignificand(dice);
  const auto exponent =
      static_cast<int>(dice.Chance(1, 12) ? dice.Between(-60, 40) : dice.Between(-14, 2));
  return RoundedTo(DType::kFloat32, significand * PowerOfTwo(exponent));
}

CaseData FillToFloats(Dice& dice, const Case& outline, const Arithmetic& /*arithmetic*/) {
  const ToSmallFloats& op = *PartOf<const ToSmallFloats>(outline.operation());
  CaseData data = outline.data();
  std::vector<double> scales = FillScales(dice, "scale", op.x.dtype(), data.inputs);
  // A bare conversion is the commonest use, and keeps every tie exact.
  if (dice.Chance(1, 4)) SetFloats(data.inputs, "scale", scales = std::vector(scales.size(), 1.0));
  FillFloatZeroPoints(dice, data.inputs);
  const int percent_special = dice.OneOf({0, 0, 0, 3, 20});
  Quotients quotients(dice, op.output);
  Dice& elements = quotients.dice();
  std::vector<double> x;
  for (const size_t entry : ParameterEntries(op.x.shape(), op.placement)) {
    x.push_back(elements.Chance(percent_special, 100)
                    ? DrawSpecialFloat(elements, op.x.dtype(), /*nan=*/true)
                    : quotients.DrawTimes(At(scales, entry), op.x.dtype()));
  }
  // A NaN has a sign, which some libraries heed.
  std::vector<uint64_t> bits(x.size());
  const FloatFormat& format = FormatOf(op.x.dtype());
  for (size_t i = 0; i < x.size(); ++i) {
    bits[i] = EncodeFloat(format, x[i]);
    if (std::isnan(x[i]) && elements.Chance(1, 2)) bits[i] |= format.sign_bit();
  }
  data.inputs["x"] = Tensor::OfBits(op.x.dtype(), op.x.shape(), bits);
  return data;
}

CaseData FillFromFloats(Dice& dice, const Case& outline, const Arithmetic& /*arithmetic*/) {
  const auto& op = std::get<FloatDequantizeOp>(outline.operation());
  CaseData data = outline.data();
  FillAnyScales(dice, op.output, data.inputs);
  FillFloatZeroPoints(dice, data.inputs);
  if (op.tensor_scale) SetFloats(data.inputs, "tensor_scale", {DrawTensorScale(dice)});
  Dice elements = dice.Fork();
  std::vector<uint64_t> codes(op.x.size());
  for (uint64_t& code : codes) code = elements.UpTo((uint64_t{1} << Bits(op.x.dtype())) - 1);
  data.inputs["x"] = Tensor::OfBits(op.x.dtype(), op.x.shape(), codes);
  return data;
}

}  // namespace qverify::generators
