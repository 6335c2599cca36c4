#include "optimized/api/internal/any_strategy.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

#include "core/formats/internal/json.h"
#include "core/formats/internal/tensor_json.h"
#include "core/input_error.h"
#include "optimized/api/internal/elementwise.h"

namespace qverify::api::internal {
namespace {

using JsonTree = qverify::internal::Json;

constexpr Status kBadScale = Status::Invalid("the scale must be finite, and to quantize, not 0");

// The field that serde writes for the type parameter which Burn's struct holds no value of.
std::string_view MarkerKey(Mode mode) { return mode == Mode::kSymmetric ? "_q" : "_a"; }

QParams ParamsOf(const AnyStrategy& strategy) {
  return {{static_cast<float>(strategy.scale)}, {strategy.offset}};
}

Result<Tensor> VectorOf(kernels::ConstView elements) {
  return MakeTensor(elements, {static_cast<int64_t>(elements.size())});
}

Status CopyInto(const Result<Tensor>& result, std::span<std::byte> output) {
  if (result.ok()) std::ranges::copy(result->bytes(), output.begin());
  return result.status();
}

// The kernels have no float64, so this and the float64 overloads spell out Burn's formulas.
AnyStrategy Float64FromRange(StrategyType type, double min, double max) {
  const auto lowest = static_cast<double>(type.scheme().codes().min);
  const auto highest = static_cast<double>(type.scheme().codes().max);
  const bool symmetric = type.mode == Mode::kSymmetric;
  min = std::min(min, 0.0);
  max = std::max(max, 0.0);
  double scale = (symmetric ? 2 * std::max(-min, max) : max - min) / (highest - lowest);
  if (scale == 0) scale = 1;
  const double offset = symmetric ? 0 : std::clamp(lowest - min / scale, lowest, highest);
  return {type, scale, static_cast<int32_t>(offset)};
}

// As serde writes a float: null unless it is finite, and never as an integer.
std::string ScaleJson(const AnyStrategy& strategy) {
  if (!std::isfinite(strategy.scale)) return "null";
  const bool as_double = strategy.type.is_float64 || strategy.scale == 0;
  const std::string text =
      as_double ? fmt::format("{}", strategy.scale) : qverify::internal::FloatJson(strategy.scale);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

double ReadScale(const JsonTree* json, bool is_float64) {
  if (json == nullptr || json->kind != JsonTree::Kind::kNumber) throw InputError("no scale");
  const std::string text = json->Text();
  double scale = 0;
  std::from_chars(text.data(), text.data() + text.size(), scale);
  // A number beyond the doubles leaves `scale` as it was, and is infinite as a float.
  const double narrow = json->AsFloat(DType::kFloat32);
  if (std::isinf(narrow) && (!is_float64 || scale == 0)) throw InputError("the scale is too large");
  return is_float64 ? scale : narrow;
}

// Throws InputError.
AnyStrategy ReadFields(StrategyType type, const JsonTree& json) {
  const auto& members = json.AsObject();
  const auto is_marker = [&](const auto& member) { return member.key == MarkerKey(type.mode); };
  if (std::ranges::none_of(members, is_marker)) throw InputError("another strategy");
  AnyStrategy strategy = {type, ReadScale(json.Find("scale"), type.is_float64)};
  if (type.mode == Mode::kSymmetric) return strategy;
  const JsonTree* offset = json.Find("offset");
  if (offset == nullptr || !RangeOf(type.codes).Contains(offset->AsInt())) {
    throw InputError("no offset of this type");
  }
  strategy.offset = static_cast<int32_t>(offset->AsInt());
  return strategy;
}

}  // namespace

Result<AnyStrategy> AnyStrategy::FromRange(StrategyType type, double min, double max) {
  if (!std::isfinite(min) || !std::isfinite(max) || min > max) {
    return Status::Invalid("a range needs finite ends, the lower one first");
  }
  if (type.is_float64) {
    const AnyStrategy strategy = Float64FromRange(type, min, max);
    if (!std::isfinite(strategy.scale)) return Status::Invalid("the range is too wide for a scale");
    return strategy;
  }
  const Range range = {static_cast<float>(min), static_cast<float>(max)};
  const Result<QParams> params = ParamsOfRanges({&range, 1}, type.scheme(), Device());
  if (!params.ok()) return params.status();
  return AnyStrategy{type, params->scales[0], params->zero_points[0]};
}

Result<AnyStrategy> AnyStrategy::FromJson(StrategyType type, std::string_view text) {
  try {
    return ReadFields(type, qverify::internal::ParseJson(text));
  } catch (const InputError&) {
    return Status::Invalid(type.mode == Mode::kSymmetric
                               ? R"(expected {"scale":NUMBER,"_q":null})"
                               : R"(expected {"scale":NUMBER,"offset":CODE,"_a":null})");
  }
}

Status AnyStrategy::Quantize(std::span<const float> x, kernels::MutableView codes,
                             Target target) const {
  if (!std::isfinite(scale) || scale == 0) return kBadScale;
  const Result<Tensor> input = VectorOf(kernels::ViewOf(x));
  if (!input.ok()) return input.status();
  return CopyInto(QuantizeCodes(*input, type.scheme(), ParamsOf(*this), Device(target)),
                  codes.bytes);
}

Status AnyStrategy::Quantize(std::span<const double> x, kernels::MutableView codes,
                             Target /*target*/) const {
  if (!std::isfinite(scale) || scale == 0) return kBadScale;
  const auto lowest = static_cast<double>(type.scheme().codes().min);
  const auto highest = static_cast<double>(type.scheme().codes().max);
  const size_t width = Bytes(type.codes);
  for (size_t i = 0; i < x.size(); ++i) {
    const double level = std::round(x[i] / scale + offset);
    // fmax() takes a NaN to the lowest code.
    const auto code = static_cast<int64_t>(std::fmin(std::fmax(level, lowest), highest));
    std::memcpy(&codes.bytes[i * width], &code, width);
  }
  return {};
}

Status AnyStrategy::Dequantize(kernels::ConstView codes, std::span<float> x, Target target) const {
  if (!std::isfinite(scale)) return kBadScale;
  const Result<Tensor> input = VectorOf(codes);
  if (!input.ok()) return input.status();
  return CopyInto(
      DequantizeCodes(*input, type.scheme(), ParamsOf(*this), DType::kFloat32, Device(target)),
      std::as_writable_bytes(x));
}

Status AnyStrategy::Dequantize(kernels::ConstView codes, std::span<double> x,
                               Target /*target*/) const {
  if (!std::isfinite(scale)) return kBadScale;
  const Result<Tensor> input = VectorOf(codes);
  if (!input.ok()) return input.status();
  for (size_t i = 0; i < x.size(); ++i)
    x[i] = scale * static_cast<double>(input->IntAt(i) - offset);
  return {};
}

std::string AnyStrategy::Json() const {
  const std::string offset_field =
      type.mode == Mode::kSymmetric ? "" : fmt::format(R"("offset":{},)", offset);
  return fmt::format(R"({{"scale":{},{}"{}":null}})", ScaleJson(*this), offset_field,
                     MarkerKey(type.mode));
}

std::string AnyStrategy::Text() const {
  const std::string types =
      fmt::format("<{}, {}>", type.is_float64 ? "float64" : "float32", Name(type.codes));
  const std::string scale_text =
      type.is_float64 ? fmt::format("{}", scale) : fmt::format("{}", static_cast<float>(scale));
  if (type.mode == Mode::kSymmetric) {
    return fmt::format("SymmetricQuantization{}(scale {})", types, scale_text);
  }
  return fmt::format("AffineQuantization{}(scale {}, offset {})", types, scale_text, offset);
}

}  // namespace qverify::api::internal
