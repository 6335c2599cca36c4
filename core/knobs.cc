#include "core/knobs.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <type_traits>
#include <utility>

namespace qverify {
namespace {

constexpr std::array<std::string_view, 4> kRoundings = {"even", "away", "truncate", "up"};

template <class Enum>
Knob Of(std::string_view name, Enum& member, std::vector<std::string_view> choices) {
  static_assert(std::is_same_v<std::underlying_type_t<Enum>, uint8_t>);
  return {name, std::move(choices), reinterpret_cast<uint8_t*>(&member)};
}

Knob Of(Rounding& member) { return Of("rounding", member, {kRoundings.begin(), kRoundings.end()}); }
Knob Of(ZeroScale& member) { return Of("zero_scale", member, {"keep", "one-tenth"}); }

std::vector<Knob> Joined(std::vector<Knob> first, const std::vector<Knob>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::vector<Knob> List(QuantizeArithmetic& a) {
  return {
      Of("scaling", a.scaling, {"divide", "reciprocal"}),
      Of("precision", a.precision, {"float32", "float64", "input", "exact"}),
      Of(a.rounding),
      Of("zero_point", a.zero_point, {"after", "after-float32", "before", "fused"}),
      Of("overflow", a.overflow,
         {"saturate", "undefined", "undefined-above", "undefined-int64", "x86-wrap"}),
      Of("nan", a.nan, {"undefined", "lowest", "highest"}),
      Of("subnormals", a.subnormals, {"keep", "flush"}),
      Of(a.zero_scale),
      Of("scale_limit", a.scale_limit, {"none", "positive"}),
      Of("range", a.range, {"type", "int8"}),
  };
}

std::vector<Knob> List(DequantizeArithmetic& a) {
  return {
      Of("form", a.form,
         {"integer-difference", "float-difference", "distributed", "distributed-fused", "exact"}),
      Of("float16", a.float16, {"overflow", "saturate"}),
      Of(a.zero_scale),
  };
}

std::vector<Knob> List(RequantizeArithmetic& a) {
  return {
      Of("ratio", a.ratio, {"float64", "float32", "float32-reciprocal", "exact"}),
      Of("multiplier", a.multiplier, {"q31", "q31-capped", "q15", "q8", "ratio"}),
      Of("steps", a.steps, {"single", "double", "float32"}),
      Of(a.rounding),
      Of("input_limit", a.input_limit,
         {"int32", "int32-after-left-shift", "int32-after-adding-half", "half-of-shift", "int48",
          "none"}),
      Of("result_limit", a.result_limit, {"int32", "none"}),
  };
}

std::vector<Knob> List(ConvArithmetic& a) {
  const std::vector<Knob> own = {
      Of("pipeline", a.pipeline,
         {"integer", "rounded-float-bias", "fused-float-bias", "dequantized-sum", "float",
          "scaled-sum", "folded-sum"}),
      Of("order", a.order, {"any", "taps-of-fused-runs"}),
      Of("difference", a.difference, {"exact", "int16"}),
      Of("product", a.product, {"float64", "float32", "exact"}),
  };
  return Joined(own, List(a.requantize));
}

std::vector<Knob> List(QParamsArithmetic& a) {
  return {
      Of("widen", a.widen, {"yes", "no"}),
      Of("span", a.span, {"min-to-max", "twice-peak", "peak-over-half", "peak-over-qmax"}),
      Of("degenerate", a.degenerate,
         {"none", "one", "unit-span", "one-if-zero", "one-tenth", "at-least-epsilon",
          "one-below-epsilon"}),
      Of("zero_point", a.zero_point, {"offset-then-round", "round-then-offset", "zero", "middle"}),
      Of(a.rounding),
  };
}

std::vector<Knob> List(FakeQuantArithmetic& a) {
  const std::vector<Knob> own = {
      Of("given_zero_point", a.given_zero_point, {"as-given", "round", "add-half-truncate"}),
      Of("product", a.product, {"float32", "float64"}),
  };
  return Joined(List(a.level), own);
}

std::vector<Knob> List(MinMaxArithmetic& a) {
  return {
      Of("scaling", a.scaling, {"reciprocal", "divide", "reciprocal-fused", "from-lower-bound"})};
}

std::vector<Knob> List(MinMaxGradArithmetic&) { return {}; }

std::string LimitsText(const RatioLimits& limits) {
  std::string text;
  if (limits.at_least) text += fmt::format(" at least 2^{}", *limits.at_least);
  if (limits.below) text += fmt::format(" below 2^{}", *limits.below);
  if (limits.at_most) text += fmt::format(" at most 2^{}", *limits.at_most);
  return text.empty() ? " none" : text;
}

}  // namespace

std::vector<Knob> KnobsOf(Arithmetic& arithmetic) {
  return std::visit([](auto& typed) { return List(typed); }, arithmetic);
}

RatioLimits* RatioLimitsOf(Arithmetic& arithmetic) {
  if (auto* requantize = std::get_if<RequantizeArithmetic>(&arithmetic)) {
    return &requantize->ratio_limits;
  }
  auto* conv = std::get_if<ConvArithmetic>(&arithmetic);
  return conv == nullptr ? nullptr : &conv->requantize.ratio_limits;
}

std::string_view Name(Rounding rounding) { return kRoundings[static_cast<size_t>(rounding)]; }

std::string_view Conflict(const Arithmetic& arithmetic) {
  return std::visit([](const auto& typed) { return Conflict(typed); }, arithmetic);
}

Arithmetic WithoutIdleKnobs(Arithmetic arithmetic) {
  using Pipeline = ConvArithmetic::Pipeline;
  auto* conv = std::get_if<ConvArithmetic>(&arithmetic);
  if (conv != nullptr && (conv->pipeline == Pipeline::kFloat || QuantizesRealSum(*conv))) {
    conv->product = {};
    conv->requantize = {.rounding = conv->requantize.rounding,
                        .result_limit = conv->requantize.result_limit};
  }
  auto* qparams = std::get_if<QParamsArithmetic>(&arithmetic);
  if (qparams != nullptr && qparams->zero_point >= QParamsArithmetic::ZeroPoint::kZero)
    qparams->rounding = {};
  auto* fake = std::get_if<FakeQuantArithmetic>(&arithmetic);
  if (fake != nullptr && fake->level.zero_point == QuantizeArithmetic::ZeroPoint::kAfterFloat32)
    fake->level.zero_point = {};
  return arithmetic;
}

std::vector<std::string> Departures(Arithmetic arithmetic, Arithmetic base) {
  const std::vector<Knob> axes = KnobsOf(arithmetic);
  const std::vector<Knob> base_axes = KnobsOf(base);
  std::vector<std::string> departures;
  for (size_t i = 0; i < axes.size(); ++i) {
    if (axes[i].value() == base_axes[i].value()) continue;
    departures.push_back(fmt::format("{} = {}", axes[i].name, axes[i].value()));
  }
  const RatioLimits* limits = RatioLimitsOf(arithmetic);
  if (limits != nullptr && *limits != *RatioLimitsOf(base)) {
    departures.push_back("ratio_limits =" + LimitsText(*limits));
  }
  return departures;
}

}  // namespace qverify
