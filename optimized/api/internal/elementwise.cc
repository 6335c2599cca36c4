#include "optimized/api/internal/elementwise.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "optimized/api/internal/engine.h"
#include "optimized/api/internal/slices.h"

namespace qverify::api::internal {
namespace {

constexpr FieldRule kFiniteScale = {"inputs.scale", "scales must be finite"};

// The kernels know no groups, so a group's parameter is repeated for each of its channels.
template <class T>
Tensor ParamTensor(const std::vector<T>& values, const Scheme& scheme, const Shape& data) {
  if (scheme.sharing != Sharing::kGroup) return *MakeTensor(values, *scheme.ParamShape(data));
  std::vector<T> repeated(static_cast<size_t>(data[scheme.axis]));
  for (size_t i = 0; i < repeated.size(); ++i) {
    repeated[i] = values[i / static_cast<size_t>(scheme.run)];
  }
  return *MakeTensor(repeated, {data[scheme.axis]});
}

CaseData PlacedCase(std::string op, const Tensor& x, const Scheme& scheme, const QParams& params) {
  CaseData data = {.op = std::move(op)};
  data.inputs = {{"x", x},
                 {"scale", ParamTensor(params.scales, scheme, x.shape())},
                 {"zero_point", ParamTensor(params.zero_points, scheme, x.shape())}};
  if (scheme.sharing != Sharing::kTensor) data.attrs["axis"] = static_cast<int64_t>(scheme.axis);
  if (scheme.sharing == Sharing::kBlock) data.attrs["block_size"] = scheme.run;
  return data;
}

void SetCodes(CaseData& data, DType dtype, IntRange codes) {
  data.attrs["dtype"] = std::string(Name(dtype));
  data.attrs["qmin"] = codes.min;
  data.attrs["qmax"] = codes.max;
}

// Quantizes to `output`, with the arithmetic that the profile has for the scheme's own codes.
Result<Tensor> QuantizeTo(Codes output, const Tensor& x, const Scheme& scheme,
                          const QParams& params, const Device& device) {
  CaseData data = PlacedCase("quantize", x, scheme, params);
  SetCodes(data, scheme.dtype, scheme.codes());
  const Result<Case> own = MakeCase(data, {{"inputs.x", "x needs a float type"}, kFiniteScale});
  if (!own.ok()) return own.status();
  const Result<Arithmetic> chosen = ArithmeticFor(*own, device.profile());
  if (!chosen.ok()) return chosen.status();

  // What a framework leaves undefined must still be the same on every target.
  using A = QuantizeArithmetic;
  A arithmetic = std::get<A>(*chosen);
  if (arithmetic.overflow != A::Overflow::kX86Wrap) arithmetic.overflow = A::Overflow::kSaturate;
  if (arithmetic.nan == A::Nan::kUndefined) arithmetic.nan = A::Nan::kLowest;

  SetCodes(data, output.dtype, output.range);
  const Result<Tensors> outputs = Run(Case(std::move(data)), arithmetic, device.target());
  if (!outputs.ok()) return outputs.status();
  return outputs->at("y");
}

// Whether code - zero_point may leave int32, where an integer difference is undefined.
bool MayOverflow(const Tensor& codes, const std::vector<int32_t>& zero_points) {
  if (Bits(codes.dtype()) < 32 || codes.size() == 0) return false;
  const auto [lowest, highest] = std::ranges::minmax(zero_points);
  const IntRange int32 = RangeOf(DType::kInt32);
  const IntRange safe = {int32.min + highest, int32.max + lowest};
  for (size_t i = 0; i < codes.size(); ++i) {
    if (!safe.Contains(codes.IntAt(i))) return true;
  }
  return false;
}

// A rule that gives an unsigned type the zero point 0 would lose every negative value.
bool CentresZero(const QParamsArithmetic& arithmetic, DType dtype) {
  using ZeroPoint = QParamsArithmetic::ZeroPoint;
  return arithmetic.zero_point == ZeroPoint::kMiddle ||
         (arithmetic.zero_point == ZeroPoint::kZero && IsSigned(dtype));
}

Result<Arithmetic> ParamsArithmetic(const Case& input, const Scheme& scheme,
                                    const Profile& profile) {
  Result<Arithmetic> chosen = ArithmeticFor(input, profile);
  if (!chosen.ok()) return chosen;
  auto& arithmetic = std::get<QParamsArithmetic>(*chosen);
  if (scheme.mode == Mode::kSymmetric && !CentresZero(arithmetic, scheme.dtype)) {
    return StandardArithmetic(input);
  }
  if (arithmetic.degenerate == QParamsArithmetic::Degenerate::kNone) {
    arithmetic.degenerate = QParamsArithmetic::Degenerate::kOneIfZero;
  }
  return chosen;
}

CaseData RangesCase(std::span<const Range> ranges, const Scheme& scheme) {
  std::vector<float> mins;
  std::vector<float> maxes;
  for (const Range& range : ranges) {
    mins.push_back(std::min(range.min, 0.0F));
    maxes.push_back(std::max(range.max, 0.0F));
  }
  const Shape shape = {static_cast<int64_t>(ranges.size())};
  CaseData data = {.op = "choose_qparams"};
  data.inputs = {{"min", *MakeTensor(mins, shape)}, {"max", *MakeTensor(maxes, shape)}};
  data.attrs["scheme"] = std::string(scheme.mode == Mode::kSymmetric ? "symmetric" : "affine");
  SetCodes(data, scheme.dtype, scheme.codes());
  return data;
}

}  // namespace

Result<Tensor> QuantizeCodes(const Tensor& x, const Scheme& scheme, const QParams& params,
                             const Device& device) {
  return QuantizeTo({scheme.dtype, scheme.codes()}, x, scheme, params, device);
}

Result<std::vector<bool>> Unclamped(const Tensor& x, const Scheme& scheme, const QParams& params,
                                    const Device& device) {
  if (scheme.dtype == DType::kInt64) return Status::Unsupported("int64 codes have no gradient");
  const DType wide = Bits(scheme.dtype) < 32 ? DType::kInt32 : DType::kInt64;
  const Result<Tensor> levels = QuantizeTo({wide, RangeOf(wide)}, x, scheme, params, device);
  if (!levels.ok()) return levels.status();
  const IntRange codes = scheme.codes();
  std::vector<bool> unclamped(x.size());
  for (size_t i = 0; i < x.size(); ++i) unclamped[i] = codes.Contains(levels->IntAt(i));
  return unclamped;
}

Result<Tensor> DequantizeCodes(const Tensor& codes, const Scheme& scheme, const QParams& params,
                               DType output, const Device& device) {
  CaseData data = PlacedCase("dequantize", codes, scheme, params);
  data.attrs["dtype"] = std::string(Name(output));
  const Result<Case> input =
      MakeCase(std::move(data), {{"attrs.dtype", "the output needs a float type"}, kFiniteScale});
  if (!input.ok()) return input.status();
  Result<Arithmetic> chosen = ArithmeticFor(*input, device.profile());
  if (!chosen.ok()) return chosen.status();
  using Form = DequantizeArithmetic::Form;
  Form& form = std::get<DequantizeArithmetic>(*chosen).form;
  if (form == Form::kIntegerDifference && MayOverflow(codes, params.zero_points)) {
    form = Form::kExact;
  }
  const Result<Tensors> outputs = Run(*input, *chosen, device.target());
  if (!outputs.ok()) return outputs.status();
  return outputs->at("y");
}

Result<QParams> ParamsOfRanges(std::span<const Range> ranges, const Scheme& scheme,
                               const Device& device) {
  if (scheme.dtype == DType::kInt64) {
    return Status::Unsupported("parameters are chosen for types of at most 32 bits");
  }
  const Case input(RangesCase(ranges, scheme));
  const Result<Arithmetic> arithmetic = ParamsArithmetic(input, scheme, device.profile());
  if (!arithmetic.ok()) return arithmetic.status();
  const Result<Tensors> outputs = Run(input, *arithmetic, device.target());
  if (!outputs.ok()) return outputs.status();
  QParams params = {*ToVector<float>(outputs->at("scale")),
                    *ToVector<int32_t>(outputs->at("zero_point"))};
  const auto is_usable = [](float scale) { return scale > 0 && std::isfinite(scale); };
  if (std::ranges::all_of(params.scales, is_usable)) return params;
  return Status::Invalid("the range is too wide or too narrow for a float32 scale");
}

QParams SignParams(const Tensor& x, Mode mode, float peak) {
  constexpr float kThresholdShare = 0.7F;
  const float threshold = mode == Mode::kTernary ? kThresholdShare * peak : 0;
  const Float32s floats(x);
  double sum = 0;
  double count = 0;
  for (const float value : floats.values()) {
    if (mode == Mode::kTernary && std::fabs(value) <= threshold) continue;
    sum += std::min(std::fabs(value), peak);
    ++count;
  }
  const auto mean = static_cast<float>(count > 0 ? sum / count : 0);
  return {{mean > 0 ? mean : 1}, {0}, threshold};
}

Tensor SignCodes(const Tensor& x, Mode mode, float threshold) {
  const Float32s floats(x);
  std::vector<std::byte> codes(x.size());
  std::ranges::transform(floats.values(), codes.begin(), [=](float value) {
    if (mode == Mode::kTernary && std::fabs(value) <= threshold) return std::byte{0};
    return value >= 0 ? std::byte{1} : std::byte{0xFF};
  });
  return {DType::kInt2, x.shape(), std::move(codes)};
}

}  // namespace qverify::api::internal
