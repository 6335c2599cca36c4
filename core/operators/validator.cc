#include "core/operators/validator.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/input_error.h"
#include "core/support/text.h"

namespace qverify {
namespace {

constexpr IntRange kInt32 = RangeOf(DType::kInt32);
// Wide enough for every multiplier that a framework accepts.
constexpr IntRange kShifts = {-64, 64};

constexpr std::array<std::string_view, 5> kKindNames = {"true or false", "an integer", "a number",
                                                        "a string", "a list of integers"};

void CheckAttrRange(std::string_view name, int64_t value, IntRange range) {
  if (range.Contains(value)) return;
  BadAttr(name, fmt::format("{} is outside {} to {}", value, range.min, range.max));
}

}  // namespace

void BadInput(std::string_view input, std::string_view problem) {
  throw InputError(fmt::format("inputs.{}", input), problem);
}

void BadAttr(std::string_view attr, std::string_view problem) {
  throw InputError(fmt::format("attrs.{}", attr), problem);
}

Validator::Validator(const Operator& op, CaseData& data) : data_(data) {
  for (const auto& input : data.inputs) {
    Within("inputs", [&] { op.InputNamed(input.first); });
  }
  for (const auto& attr : data.attrs) {
    const auto kind = Within("attrs", [&] { return op.AttrNamed(attr.first).kind; });
    const auto index = static_cast<size_t>(kind);
    if (attr.second.index() != index) {
      BadAttr(attr.first, fmt::format("must be {}", kKindNames[index]));
    }
  }
}

const Tensor& Validator::Input(std::string_view name) const {
  const auto found = data_.inputs.find(name);
  if (found == data_.inputs.end()) BadInput(name, "is required");
  return found->second;
}

const Tensor& Validator::FloatInput(std::string_view name) const {
  const Tensor& input = Input(name);
  if (IsReal(input.dtype())) return input;
  if (IsFloat(input.dtype()))
    BadInput(name,
             fmt::format("must be float32, float16 or bfloat16, not {}", Name(input.dtype())));
  BadInput(name, fmt::format("must have a float type, not {}", Name(input.dtype())));
}

const Tensor& Validator::IntInput(std::string_view name) const {
  const Tensor& input = Input(name);
  if (!IsFloat(input.dtype())) return input;
  BadInput(name, fmt::format("must have an integer type, not {}", Name(input.dtype())));
}

const Tensor& Validator::CodesInput(std::string_view name) const {
  const Tensor& input = IntInput(name);
  if (Bits(input.dtype()) <= 16) return input;
  BadInput(name, fmt::format("must have at most 16 bits, but is {}", Name(input.dtype())));
}

const Tensor& Validator::InputOfType(std::string_view name, DType dtype) const {
  const Tensor& input = Input(name);
  if (input.dtype() == dtype) return input;
  BadInput(name, fmt::format("must be {}, not {}", Name(dtype), Name(input.dtype())));
}

const Tensor& Validator::ScaleInput(std::string_view name) const {
  const Tensor& input = Input(name);
  const DType dtype = input.dtype();
  if (dtype == DType::kFloat8E8M0Fnu || dtype == DType::kFloat8E4M3Fn) return input;
  if (!IsSmallFloat(dtype)) return FloatInput(name);
  BadInput(name, fmt::format("is {}, but of the small floats only float8_e8m0fnu and float8_e4m3fn "
                             "are scales",
                             Name(dtype)));
}

std::optional<Tensor> Validator::TensorScale() {
  constexpr std::string_view kName = "tensor_scale";
  AddFlag("has_tensor_scale", HasInput(kName));
  if (!HasInput(kName)) return std::nullopt;
  const Tensor& scale = InputOfType(kName, DType::kFloat32);
  RequireScalars({kName});
  RequireFinite(kName);
  if (scale.FloatAt(0) <= 0)
    BadInput(kName, fmt::format("must be positive, not {}", scale.TextAt(0)));
  return scale;
}

std::optional<Tensor> Validator::FloatZeroPoint(std::string_view name, DType dtype) const {
  if (!HasInput(name)) return std::nullopt;
  const Tensor& input = Input(name);
  const bool is_integer_zero =
      !IsFloat(input.dtype()) && std::cmp_equal(std::ranges::count(input.Ints(), 0), input.size());
  if (is_integer_zero) return std::nullopt;
  InputOfType(name, dtype);
  RequireFinite(name);
  return input;
}

const Tensor& Validator::FiniteInput(std::string_view name) const {
  const Tensor& input = FloatInput(name);
  RequireFinite(name);
  return input;
}

void Validator::RequireFinite(std::string_view name) const {
  const Tensor& input = Input(name);
  for (size_t i = 0; i < input.size(); ++i) {
    if (std::isfinite(input.FloatAt(i))) continue;
    BadInput(name, fmt::format("element {} is {}, but must be finite", i, input.TextAt(i)));
  }
}

const Tensor& Validator::BoundedInput(std::string_view name, IntRange range,
                                      std::string_view range_name) const {
  const Tensor& input = IntInput(name);
  for (size_t i = 0; i < input.size(); ++i) {
    if (range.Contains(input.IntAt(i))) continue;
    BadInput(name, fmt::format("{} is outside {}, {} to {}", input.IntAt(i), range_name, range.min,
                               range.max));
  }
  return input;
}

Tensor Validator::ZeroPoint(std::string_view name, DType dtype) const {
  if (!HasInput(name)) return {};
  if (dtype == DType::kInt64) return BoundedInput(name, kInt32, "the range of a zero point");
  return BoundedInput(name, RangeOf(dtype), fmt::format("the range of {}", Name(dtype)));
}

void Validator::RequireScalars(const std::vector<std::string_view>& names) const {
  for (const std::string_view name : names) {
    if (HasInput(name) && Input(name).rank() != 0)
      BadInput(name, fmt::format("must be a scalar, not {}", ShapeText(Input(name).shape())));
  }
}

void Validator::RequireSameShape(std::string_view name, std::string_view other) const {
  if (Input(name).shape() == Input(other).shape()) return;
  BadInput(name, fmt::format("has shape {}, but {} has shape {}", ShapeText(Input(name).shape()),
                             other, ShapeText(Input(other).shape())));
}

int64_t Validator::Int(std::string_view name, IntRange range, std::optional<int64_t> fallback) {
  const int64_t value = Get(name, fallback);
  CheckAttrRange(name, value, range);
  return value;
}

float Validator::FiniteNumber(std::string_view name, std::optional<float> fallback) {
  const float value = Get(name, fallback);
  if (!std::isfinite(value)) BadAttr(name, "must be finite");
  return value;
}

std::vector<int64_t> Validator::IntList(std::string_view name, IntRange range, size_t length,
                                        std::optional<int64_t> each_by_default) {
  std::optional<std::vector<int64_t>> fallback;
  if (each_by_default) fallback.emplace(length, *each_by_default);
  const auto& values = Get(name, fallback);
  if (values.size() != length)
    BadAttr(name, fmt::format("needs {} values, not {}", length, values.size()));
  for (const int64_t value : values) CheckAttrRange(name, value, range);
  return values;
}

std::string_view Validator::Word(std::string_view name,
                                 const std::vector<std::string_view>& choices) {
  auto& given = Get<std::string>(name, std::string(choices.front()));
  for (const std::string_view choice : choices) {
    if (Lowercase(choice) != Lowercase(given)) continue;
    given = choice;
    return choice;
  }
  BadAttr(name, UnknownChoice("value", given, choices));
}

DType Validator::Type(std::optional<DType> fallback, std::string_view name) {
  std::optional<std::string> fallback_name;
  if (fallback) fallback_name = Name(*fallback);
  std::string& given = Get(name, fallback_name);
  const DType dtype = Within(fmt::format("attrs.{}", name), [&] { return ParseDType(given); });
  given = Name(dtype);
  return dtype;
}

IntRange Validator::Levels(IntRange limits, std::optional<IntRange> fallback) {
  const IntRange levels = {
      Int("qmin", limits, fallback ? std::optional(fallback->min) : std::nullopt),
      Int("qmax", limits, fallback ? std::optional(fallback->max) : std::nullopt)};
  if (levels.min > levels.max) {
    BadAttr("qmin", fmt::format("{} is above qmax, {}", levels.min, levels.max));
  }
  SetLevels(levels);
  return levels;
}

Codes Validator::OutputCodes(std::optional<DType> fallback) {
  const DType dtype = Type(fallback);
  if (IsFloat(dtype)) BadAttr("dtype", fmt::format("must be an integer type, not {}", Name(dtype)));
  AddFact("output", Name(dtype));
  return {dtype, Levels(RangeOf(dtype), RangeOf(dtype))};
}

size_t Validator::Axis(size_t rank) {
  const auto signed_rank = static_cast<int64_t>(rank);
  const auto axis = Get<int64_t>("axis");
  if (axis < -signed_rank || axis >= signed_rank) {
    BadAttr("axis", fmt::format("{} is not an axis of x, whose rank is {}", axis, rank));
  }
  return static_cast<size_t>(axis < 0 ? axis + signed_rank : axis);
}

Placement Validator::Place(const std::vector<std::string_view>& parameters) {
  const Tensor& x = Input("x");
  const bool blocked = HasAttr("block_size");
  Placement placement;
  if (blocked && !HasAttr("axis")) BadAttr("axis", "is required with block_size");
  if (blocked) placement.block_size = Int("block_size", {1, kInt32.max});
  if (HasAttr("axis")) placement.axis = Axis(x.rank());

  for (const std::string_view name : parameters) {
    if (!HasInput(name) || Input(name).rank() == 0) continue;
    const Shape& shape = Input(name).shape();
    if (!HasAttr("axis")) {
      BadInput(name, fmt::format("has shape {}, which needs attrs.axis; a scalar has shape []",
                                 ShapeText(shape)));
    }
    placement.granularity = blocked ? Granularity::kBlock : Granularity::kAxis;
    const Shape wanted = ParameterShape(x.shape(), placement);
    if (shape != wanted) {
      BadInput(name, fmt::format("has shape {}, but axis {} of x, of shape {}, needs {}",
                                 ShapeText(shape), placement.axis, ShapeText(x.shape()),
                                 ShapeText(wanted)));
    }
  }
  constexpr std::array<std::string_view, 3> kGranularities = {"tensor", "axis", "block"};
  AddFact("granularity", kGranularities[static_cast<size_t>(placement.granularity)]);
  AddFact("input", Name(x.dtype()));
  AddFact("elements", static_cast<int64_t>(x.size()));
  meaning_.is_elementwise = true;
  return meaning_.placement = placement;
}

Placement Validator::PlaceBlocks(int64_t usual_block_size) {
  const Tensor& x = Input("x");
  if (x.rank() == 0) BadInput("x", "is a scalar, but blocks lie along an axis");
  Get<int64_t>("axis", -1);
  AddFact("input", Name(x.dtype()));
  return meaning_.placement = {Granularity::kBlock, Axis(x.rank()),
                               Int("block_size", {1, kInt32.max}, usual_block_size)};
}

Rescaling Validator::ReadRescaling(DType output, bool has_kernel_scale) const {
  Tensor zero_point = ZeroPoint("output_zero_point", output);
  if (!HasInput("multiplier") && !HasInput("shift")) {
    return {ScaleRatio{FiniteInput("input_scale"),
                       has_kernel_scale ? FiniteInput("kernel_scale") : Tensor::Scalar(1.0F),
                       FiniteInput("output_scale")},
            std::move(zero_point)};
  }
  for (const std::string_view scale : {"input_scale", "kernel_scale", "output_scale"}) {
    if (HasInput(scale)) BadInput(scale, "give either the scales, or multiplier and shift");
  }
  return {FixedPointRatio{BoundedInput("multiplier", {0, kInt32.max}, "the range of a multiplier"),
                          BoundedInput("shift", kShifts, "the range of a shift")},
          std::move(zero_point)};
}

void Validator::AddOutput(std::string_view name, DType dtype, const Shape& shape) {
  Within(fmt::format("outputs.{}", name), [&] { ElementCount(shape); });
  meaning_.outputs.push_back({name, dtype, shape});
}

void Validator::AddTypeFact(std::string_view name, std::string_view input) {
  AddFact(name, HasInput(input) ? Name(Input(input).dtype()) : "none");
}

CaseMeaning Validator::Finish(Operation operation) && {
  meaning_.operation = std::move(operation);
  return std::move(meaning_);
}

}  // namespace qverify
