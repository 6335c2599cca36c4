#include <vector>

#include "optimized/kernels/floats/scalars.h"
#include "optimized/kernels/internal/arguments.h"
#include "optimized/kernels/internal/float_stages.h"
#include "optimized/kernels/internal/pieces.h"
#include "optimized/kernels/small_floats.h"

namespace qverify::kernels {
namespace {

using namespace internal;
using A = FloatDequantizeArithmetic;

bool Subtracts(const FloatDequantizeSpec& spec) {
  return spec.arithmetic.zero_point == A::ZeroPoint::kSubtracted && !spec.zero_points.empty();
}

Status Check(const FloatDequantizeSpec& spec) {
  const Status valid = FirstFailure({
      Require(IsSmallFloat(spec.input), "the input must be a small float"),
      Require(IsReal(spec.output), "the output must be float32, float16 or bfloat16"),
      Require(FitsLayout(spec.scales.size(), spec.layout),
              "the number of scales does not fit the layout"),
      Require(spec.zero_points.empty() || FitsLayout(spec.zero_points.size(), spec.layout),
              "the number of zero points does not fit the layout"),
  });
  if (valid.ok() && Subtracts(spec) && spec.arithmetic.precision == A::Precision::kExact &&
      std::ranges::any_of(spec.zero_points, [](float z) { return z != 0; }))
    return Status::Unsupported("the kernels subtract no zero point exactly");
  return valid;
}

// All that a code is multiplied by, but for a tensor scale that comes last. It is a float32, unless
// it is exact or 2^128.
double FactorOf(const FloatDequantizeSpec& spec, float given) {
  const A& arithmetic = spec.arithmetic;
  double scale = given;
  if (arithmetic.specials == A::Specials::kFinite && std::isnan(given) &&
      IsSmallFloat(spec.scale_type))
    scale = IsSigned(spec.scale_type) ? 0 : TwoTo(128);
  if (arithmetic.precision == A::Precision::kOutput) scale = NearestOf(spec.output, scale);
  if (!spec.tensor_scale) return scale;
  float t = *spec.tensor_scale;
  if (arithmetic.precision == A::Precision::kExact) return scale * t;
  if (arithmetic.tensor_scale == A::TensorScale::kLast) return scale;
  if (arithmetic.tensor_scale == A::TensorScale::kThroughPeak) t = 2688 * t / 2688;
  return static_cast<float>(scale * t);
}

double ValueOfCode(DType dtype, uint8_t code) {
  const FloatFormat& format = FormatOf(dtype);
  const uint64_t magnitude = code & (format.sign_bit() - 1);
  if (format.IsNan(code)) return NAN;
  const double value = magnitude > format.largest() ? INFINITY : MagnitudeOf(format, magnitude);
  return (code & format.sign_bit()) != 0 ? -value : value;
}

}  // namespace

struct FloatDequantizer::Plan {
  Plan(const FloatDequantizeSpec& spec, Target target);

  void RunVectors(const Group& group, const Operands& operands) const;
  // In doubles, which hold each product exactly.
  void RunOneByOne(const Group& group, const Operands& operands) const;

  Layout layout;
  DType input;
  DType output;
  bool drops_sign_of_zero;
  bool rounds_once;  // To an output that is narrower than float32.
  float last_factor = 1;
  bool has_vectors;
  const SmallFloatStages& stages;
  const FloatStages& float_stages;
  std::vector<float> scales;  // If it has vectors.
  std::vector<double> wide_scales;
  std::vector<double> zero_points;
};

FloatDequantizer::Plan::Plan(const FloatDequantizeSpec& spec, Target target)
    : layout(spec.layout),
      input(spec.input),
      output(spec.output),
      drops_sign_of_zero(spec.arithmetic.specials == A::Specials::kFinite),
      // A product of two small floats is a float32 already.
      rounds_once(spec.arithmetic.precision == A::Precision::kExact && output != DType::kFloat32 &&
                  (IsReal(spec.scale_type) || spec.tensor_scale || !IsSigned(input))),
      stages(SmallFloatStagesFor(target)),
      float_stages(FloatStagesFor(target)) {
  if (spec.arithmetic.precision != A::Precision::kExact &&
      spec.arithmetic.tensor_scale == A::TensorScale::kLast)
    last_factor = spec.tensor_scale.value_or(1);
  for (size_t i = 0; i < layout.parameters(); ++i) {
    wide_scales.push_back(FactorOf(spec, ParameterAt(spec.scales, i)));
    zero_points.push_back(Subtracts(spec) ? ParameterAt(spec.zero_points, i) : 0);
  }
  const auto is_float32 = [](double scale) {
    return static_cast<float>(scale) == scale || std::isnan(scale);
  };
  has_vectors = IsSigned(input) && !Subtracts(spec) && !rounds_once && last_factor == 1 &&
                std::ranges::all_of(wide_scales, is_float32);
  if (!has_vectors) return;
  scales.assign(wide_scales.begin(), wide_scales.end());
  scales.resize(scales.size() + kSpareParameters);
  wide_scales = zero_points = std::vector<double>();
}

void FloatDequantizer::Plan::RunVectors(const Group& group, const Operands& operands) const {
  Lanes<float> scale_lanes;
  const float* scale = scale_lanes.SpreadIfNeeded(scales, group);
  const bool is_direct = output == DType::kFloat32;
  Lanes<float> values;
  ForEachTile(group, operands, is_direct ? Direct::kYes : Direct::kNo, [&](const Tile& tile) {
    Tile in_float32 = tile;
    if (!is_direct) in_float32.y = values.bytes();
    stages.decode(input, drops_sign_of_zero, scale, in_float32);
    if (!is_direct) float_stages.narrow(values.data(), tile.count, output, tile.y);
  });
}

void FloatDequantizer::Plan::RunOneByOne(const Group& group, const Operands& operands) const {
  Lanes<double> scale_lanes;
  Lanes<double> zero_point_lanes;
  scale_lanes.Spread(wide_scales, group);
  zero_point_lanes.Spread(zero_points, group);
  Lanes<float> values{};
  ForEachTile(group, operands, Direct::kNo, [&](const Tile& tile) {
    for (size_t i = 0, lane = tile.first_lane; i < tile.count; ++i, ++lane) {
      const double code = ValueOfCode(input, std::to_integer<uint8_t>(tile.x[i])) +
                          (drops_sign_of_zero ? 0.0 : -0.0);
      const double product = static_cast<float>(code - zero_point_lanes[lane]) * scale_lanes[lane];
      values[i] = rounds_once ? RoundedToOdd(product) : static_cast<float>(product) * last_factor;
    }
    float_stages.narrow(values.data(), tile.count, output, tile.y);
  });
}

Result<FloatDequantizer> FloatDequantizer::Create(const FloatDequantizeSpec& spec, Target target) {
  if (const Status status = Check(spec); !status.ok()) return status;
  return FloatDequantizer(std::make_shared<const Plan>(spec, target));
}

Status FloatDequantizer::Run(ConstView x, MutableView y, Threads* threads) const {
  const Operands operands = {x, y};
  const Status status = CheckOperands(operands, plan_->input, plan_->output, plan_->layout);
  if (!status.ok()) return status;
  const Broadcasts broadcasts = plan_->has_vectors ? Broadcasts::kYes : Broadcasts::kNo;
  ForEachPiece(plan_->layout, broadcasts, threads, [&](const Group& group) {
    plan_->has_vectors ? plan_->RunVectors(group, operands) : plan_->RunOneByOne(group, operands);
  });
  return {};
}

}  // namespace qverify::kernels
