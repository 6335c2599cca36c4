#include "optimized/kernels/activation.h"

#include <cmath>
#include <functional>

#include "optimized/kernels/internal/arguments.h"
#include "optimized/kernels/internal/byte_map.h"
#include "optimized/kernels/internal/wide_stages.h"
#include "optimized/kernels/layers/plan.h"
#include "optimized/kernels/layers/scalars.h"

namespace qverify::kernels {
namespace {

using namespace internal;

// The level of a code that lies `a` steps above its zero point.
using LevelOf = std::function<double(int32_t a)>;

Result<CodesLayer> Tabulated(const CodesParams& params, size_t elements, Target target,
                             const std::function<Result<LevelOf>()>& make) {
  if (const Status status = CheckParams(params); !status.ok()) return status;
  const Result<LevelOf> level_of = make();
  if (!level_of.ok()) return level_of.status();
  ByteTable table;
  for (size_t stored = 0; stored < table.size(); ++stored) {
    const int32_t code = CodeOf(static_cast<std::byte>(stored), FlipOf(params.input.dtype));
    table[stored] = static_cast<uint8_t>(
        Saturated((*level_of)(code - params.input.zero_point), params.range()));
  }
  return PrepareLookup(params.input.dtype, params.output.dtype, elements, table, target);
}

// Dequantizes, applies the function and quantizes, all in float32.
Result<LevelOf> InFloats(const CodesParams& params, Dequantizing input,
                         const LevelQuantizer& quantizer,
                         const std::function<float(float)>& function) {
  if (!quantizer.is_offered()) return kFormNotOffered;
  const float si = params.input.scale;
  const auto zi = static_cast<float>(params.input.zero_point);
  return LevelOf([=](int32_t a) {
    const auto steps = static_cast<float>(a);
    return quantizer.Level(function(
        input == Dequantizing::kFused ? std::fma(steps + zi, si, -(zi * si)) : steps * si));
  });
}

template <class Arithmetic>
Result<LevelOf> InFloats(const CodesParams& params, const Arithmetic& a,
                         const std::function<float(float)>& function) {
  return InFloats(
      params, a.input,
      {params.output.scale, params.output.zero_point, a.scaling, a.zero_point, a.rounding},
      function);
}

// Rounded from float64, a function is the same under every library, but for a rare near tie.
float Logistic(float u, SigmoidArithmetic::Form form) {
  using enum SigmoidArithmetic::Form;
  if (form == kFloat64) return static_cast<float>(std::exp(double{u}) / (1 + std::exp(double{u})));
  const double power = std::exp(-double{u});
  if (form == kFloat32) return 1 / (1 + static_cast<float>(power));
  return static_cast<float>(
      1 / (1 + (form == kFloat32Exp ? double{static_cast<float>(power)} : power)));
}

// With 27 fraction bits, the argument stays below 16. From 15 on, the output is an end of its type.
Result<LevelOf> SigmoidInFixedPoint(const CodesParams& params, Rounding rounding, bool is_tanh) {
  const Multiplier by = Q31Of(std::ldexp(double{params.input.scale}, 27));
  if (by.mantissa == 0 || by.exponent < 0 || by.exponent > 62)
    return Status::Unsupported("the input's scale must be from 2^-28 up to 2^35");
  const double radius = std::floor(std::ldexp(15, 27 - by.exponent));
  return LevelOf([=](int32_t a) {
    if (std::abs(a) >= radius) return a <= -radius ? -HUGE_VAL : HUGE_VAL;
    const auto r = static_cast<int64_t>(HighProductShifted(a, by.mantissa, by.exponent));
    int64_t value = is_tanh ? 0 : 1 << 30;
    if (r != 0) {
      const int64_t power = Q31ExpOfMinus(std::abs(r), is_tanh ? 26 : 27);
      value = is_tanh ? Q31ComplementOverOnePlus(power) : Q31InverseOfOnePlus(power);
    }
    if (r < 0) value = (is_tanh ? 0 : RangeOf(DType::kInt32).max) - value;
    return Rounded(std::ldexp(static_cast<double>(value), -31) / params.output.scale, rounding) +
           params.output.zero_point;
  });
}

Result<LevelOf> Sigmoid(const CodesParams& params, const SigmoidArithmetic& arithmetic,
                        bool is_tanh) {
  const SigmoidArithmetic::Form form = arithmetic.form;
  if (form == SigmoidArithmetic::Form::kExact) return kFormNotOffered;
  if (form == SigmoidArithmetic::Form::kFixedPoint)
    return SigmoidInFixedPoint(params, arithmetic.rounding, is_tanh);
  return InFloats(params, arithmetic, [=](float u) {
    return is_tanh ? static_cast<float>(std::tanh(double{u})) : Logistic(u, form);
  });
}

// The code is raised by 7 bits. One multiplier takes it to the output's scale, and another to a
// gate, which runs from -1 to 1 as u does from -3 to 3.
Result<LevelOf> HardSwishInInt16(const CodesParams& params, const HardSwishArithmetic& arithmetic) {
  const float fine = params.input.scale / 128;
  const RequantizeArithmetic shortened = {.ratio = RequantizeArithmetic::Ratio::kFloat32,
                                          .multiplier = RequantizeArithmetic::Multiplier::kQ15};
  const Result<Multiplier> to_output = MultiplierOfScales(fine, params.output.scale, shortened);
  const Result<Multiplier> to_gate = MultiplierOfScales(fine, 3.0F / 32768, shortened);
  if (!to_output.ok() || !to_gate.ok()) return FirstFailure({to_output.status(), to_gate.status()});
  return LevelOf([=](int32_t a) {
    constexpr IntRange kInt16 = RangeOf(DType::kInt16);
    const auto times = [](int64_t v, const Multiplier& by) {
      return static_cast<double>(DoublingHighProduct(v, by.mantissa));
    };
    const int64_t raised = int64_t{a} * 128;
    const int shift = to_gate->exponent;
    const double gate =
        shift > 0 ? 2 * times(Saturated(std::ldexp(a, 6 + shift), kInt16), *to_gate)
                  : Rounded(std::ldexp(times(raised, *to_gate), shift), arithmetic.rounding);
    const auto share = static_cast<double>((Saturated(gate, kInt16) + 32768) >> 1);
    const double product = share * times(raised, *to_output) / 32768;
    const double whole = arithmetic.product == HardSwishArithmetic::Product::kFloor
                             ? std::floor(product)
                             : std::trunc(product);
    return Rounded(std::ldexp(whole, to_output->exponent), arithmetic.rounding) +
           params.output.zero_point;
  });
}

// round(v * multiplier), under any arithmetic.
double Rescaled(int64_t v, const Multiplier& by, const RequantizeArithmetic& arithmetic,
                Target target) {
  const auto all = []<class T>(T value) {
    std::array<T, kMaxLanes> lanes;
    lanes.fill(value);
    return lanes;
  };
  std::array<int64_t, kMaxLanes> values = all(v);
  WideStagesFor(target).requantize(
      arithmetic,
      {all(int64_t{0}).data(), all(int64_t{0}).data(), all(by.numerator).data(),
       all(by.numerator_low).data(), all(by.denominator).data(), all(int64_t{by.mantissa}).data(),
       all(int64_t{by.exponent}).data()},
      RangeOf(DType::kInt32), values.data(), 1, values.data());
  return static_cast<double>(values[0]);
}

Result<Multiplier> SlopeOf(const CodesParams& params, float alpha,
                           const LeakyArithmetic& arithmetic) {
  using enum LeakyArithmetic::Slope;
  const float si = params.input.scale;
  const float so = params.output.scale;
  if (arithmetic.slope == kAfterRatio)
    return MultiplierOfScales(si / so * std::abs(alpha), 1, arithmetic.requantize);
  const auto rule = arithmetic.slope == kExact ? ConvArithmetic::Product::kExact
                                               : ConvArithmetic::Product::kFloat32;
  return MultiplierOfScales(ScaleProduct(si, std::abs(alpha), rule), so, arithmetic.requantize);
}

Result<LevelOf> Rectifier(const CodesParams& params, float alpha, const LeakyArithmetic& arithmetic,
                          Target target) {
  const RequantizeArithmetic& requantize = arithmetic.requantize;
  if (arithmetic.slope == LeakyArithmetic::Slope::kAfterRounding) return kFormNotOffered;
  if (arithmetic.slope == LeakyArithmetic::Slope::kDequantized) {
    return InFloats(params, arithmetic.input,
                    {params.output.scale, params.output.zero_point, arithmetic.scaling,
                     ZeroPointStep::kAfter, requantize.rounding},
                    [=](float u) { return u > 0 ? u : u * alpha; });
  }
  const Result<Multiplier> ratio =
      MultiplierOfScales(params.input.scale, params.output.scale, requantize);
  const Result<Multiplier> slope = SlopeOf(params, alpha, arithmetic);
  if (const Status status =
          FirstFailure({CheckArithmetic(requantize), ratio.status(), slope.status()});
      !status.ok())
    return status;
  // The sign of alpha goes either into the result or into the operand.
  const int sign = alpha < 0 ? -1 : 1;
  const int early_sign = arithmetic.takes_sign_last() ? 1 : sign;
  return LevelOf([=](int32_t a) {
    return params.output.zero_point +
           (a < 0
                ? sign * early_sign * Rescaled(int64_t{early_sign} * a, *slope, requantize, target)
                : Rescaled(a, *ratio, requantize, target));
  });
}

}  // namespace

Result<CodesLayer> PrepareLogistic(const CodesParams& params, size_t elements,
                                   const SigmoidArithmetic& arithmetic, Target target) {
  return Tabulated(params, elements, target,
                   [&] { return Sigmoid(params, arithmetic, /*is_tanh=*/false); });
}

Result<CodesLayer> PrepareTanh(const CodesParams& params, size_t elements,
                               const SigmoidArithmetic& arithmetic, Target target) {
  return Tabulated(params, elements, target,
                   [&] { return Sigmoid(params, arithmetic, /*is_tanh=*/true); });
}

Result<CodesLayer> PrepareHardSwish(const CodesParams& params, size_t elements,
                                    const HardSwishArithmetic& arithmetic, Target target) {
  return Tabulated(params, elements, target, [&]() -> Result<LevelOf> {
    using enum HardSwishArithmetic::Form;
    if (arithmetic.form == kExact) return kFormNotOffered;
    if (arithmetic.form == kInt16) return HardSwishInInt16(params, arithmetic);
    return InFloats(params, arithmetic, [has_gate = arithmetic.form == kFloat32Gate](float u) {
      return has_gate ? u * std::clamp(u * (1.0F / 6) + 0.5F, 0.0F, 1.0F)
                      : u * std::clamp(u + 3, 0.0F, 6.0F) / 6;
    });
  });
}

Result<CodesLayer> PrepareRelu(const CodesParams& params, size_t elements,
                               const RequantizeArithmetic& arithmetic, Target target) {
  return PrepareLeakyRelu(params, elements, 0, {.requantize = arithmetic}, target);
}

Result<CodesLayer> PrepareLeakyRelu(const CodesParams& params, size_t elements, float alpha,
                                    const LeakyArithmetic& arithmetic, Target target) {
  if (!std::isfinite(alpha)) return Status::Invalid("alpha must be finite");
  return Tabulated(params, elements, target,
                   [&] { return Rectifier(params, alpha, arithmetic, target); });
}

Result<CodesLayer> PrepareLookup(DType input, DType output, size_t elements, const ByteTable& table,
                                 Target target) {
  if (Bytes(input) != 1 || Bytes(output) != 1)
    return Status::Invalid("a table takes bytes to bytes");
  const ByteMap map = {table, FitLine(table, 1, IsSigned(input), IsSigned(output))};
  const auto run = [map, stage = ByteMapStageFor(target)](const LayerPart& part) {
    const size_t whole = (part.end - part.begin) / kGranule * kGranule;
    stage(map, {.x = part.x + part.begin, .y = part.y + part.begin, .count = whole});
    for (size_t i = part.begin + whole; i < part.end; ++i)
      part.y[i] = std::byte{map.table[std::to_integer<uint8_t>(part.x[i])]};
  };
  return LayerOf({input, output, elements, elements, elements, 0, run});
}

}  // namespace qverify::kernels
