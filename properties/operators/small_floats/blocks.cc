// The outline, the shrinking and the traits of quantize_blocks.
#include <algorithm>
#include <cmath>

#include "core/numbers/float_bits.h"
#include "properties/generators/internal/outline.h"
#include "properties/generators/internal/tensor_edits.h"
#include "properties/generators/invalid.h"
#include "properties/operators/small_floats/parts.h"

namespace qverify::generators {
namespace {

// Extents of 1, and the axis of the blocks among them.
Shape DrawAxes(Dice& dice, const Aim& aim, size_t& axis) {
  const std::string_view place =
      aim.Word(dice, "axis", {{12, "last"}, {2, "first"}, {1, "middle"}});
  const int64_t least_rank = place == "last" ? 1 : (place == "first" ? 2 : 3);
  const auto usual_rank = dice.Pick<int64_t>({{3, 1}, {10, 2}, {3, 3}, {1, 4}});
  Shape shape(
      std::min<size_t>(aim.Fit(dice, "rank", std::max(usual_rank, least_rank), 1), kMaxRank), 1);
  axis = place == "last" ? shape.size() - 1
                         : std::min<size_t>(place == "first" ? 0 : 1, shape.size() - 1);
  return shape;
}

// Whole blocks along the axis, among other axes that are short, or else as long as a few vectors.
Shape DrawShapeOfBlocks(Dice& dice, const Aim& aim, int64_t block_size, size_t& axis) {
  Shape shape = DrawAxes(dice, aim, axis);
  const auto [planned, size] = aim.planned();
  if (planned == "rows") {
    shape.front() = size;
  } else if (!aim.is_planned()) {
    for (int64_t& extent : shape) extent = dice.OneOf({1, 1, 1, 2, 2, 3});
    if (dice.Chance(1, 5))
      shape[dice.Chance(1, 2) ? 0 : shape.size() - 1] = DrawNearMultiple(dice, 32);
  }
  shape[axis] = 1;
  const bool is_long = ElementCount(shape) <= 2 && !aim.is_planned() && dice.Chance(1, 3);
  int64_t extent = block_size * (is_long && block_size <= 32 ? DrawNearMultiple(dice, 32)
                                                             : dice.OneOf({1, 1, 2, 2, 3}));
  if (planned == "elements") extent = size;
  if (planned == "rows") extent = axis == 0 ? size : block_size;
  shape[axis] = extent;
  shape.back() = aim.Fit(dice, "last_extent", shape.back());
  if (planned == "last_extent" && shape[axis] == size &&
      aim.Wants("short_block", size % block_size == 0 ? "false" : "true"))
    return shape;
  shape[axis] = (shape[axis] + block_size - 1) / block_size * block_size;
  if (aim.Flag(dice, "short_block", 15) && block_size > 1) {
    shape[axis] += dice.Between(1, block_size - 1);
    if (dice.Chance(1, 4)) shape[axis] -= block_size;
  }
  return shape;
}

CaseData OutlineOfBlocks(Dice& dice, const Aim& aim) {
  CaseData data = {.op = "quantize_blocks"};
  const bool may_be_integer = aim.Wants("output", "int8") || aim.Wants("output", "int4");
  const bool may_be_float = std::ranges::any_of(kDTypes, [&](const DTypeInfo& info) {
    return IsSmallFloat(info.dtype) && aim.Wants("output", info.name);
  });
  const int floats = may_be_float || !may_be_integer ? 3 : 0;
  const DType scale = !aim.Wants("has_tensor_scale", "false")
                          ? DType::kFloat8E4M3Fn
                          : aim.Type(dice, "scale_type",
                                     {{2 * floats, "float8_e8m0fnu"},
                                      {floats, "float8_e4m3fn"},
                                      {may_be_integer ? 4 : 0, "float16"}});
  const bool is_nvfp4 = scale == DType::kFloat8E4M3Fn;
  const DType codes = scale == DType::kFloat16
                          ? aim.Type(dice, "output", {{1, "int8"}, {1, "int4"}})
                          : aim.Type(dice, "output",
                                     {{is_nvfp4 ? 200 : 24, "float4_e2m1fn"},
                                      {16, "float8_e4m3fn"},
                                      {8, "float8_e5m2"},
                                      {5, "float6_e2m3fn"},
                                      {5, "float6_e3m2fn"},
                                      {1, "float8_e4m3fnuz"},
                                      {1, "float8_e5m2fnuz"}});
  const int64_t any_size = dice.Between(1, 70);
  const int64_t block_size = aim.Fit(dice, "block_size",
                                     dice.Pick<int64_t>({{24, is_nvfp4 ? 16 : 32},
                                                         {2, is_nvfp4 ? 32 : 16},
                                                         {1, 8},
                                                         {1, 64},
                                                         {1, 128},
                                                         {3, any_size}}));
  size_t axis = 0;
  const Shape shape = DrawShapeOfBlocks(dice, aim, block_size, axis);
  const size_t wrap = aim.Flag(dice, "negative_axis", 60) ? shape.size() : 0;
  data.attrs = {{"dtype", std::string(Name(codes))},
                {"scale_dtype", std::string(Name(scale))},
                {"block_size", block_size},
                {"axis", static_cast<int64_t>(axis) - static_cast<int64_t>(wrap)}};
  data.inputs["x"] =
      Filled(aim.Type(dice, "input", {{12, "float32"}, {6, "bfloat16"}, {2, "float16"}}), shape, 0);
  if (is_nvfp4 && aim.Flag(dice, "has_tensor_scale", 50))
    data.inputs["tensor_scale"] = Tensor::Scalar(1.0F);
  return data;
}

// Whole blocks go first, since most kernels take no others. If one block is left, it is scaled by a
// power of two, to a peak from 4 to 8, which keeps its codes.
void ShrinkBlocks(Shrinking& shrinking) {
  const Placement blocks = shrinking.best().placement();
  const int64_t extent = DataOf(shrinking.data()).shape()[blocks.axis];
  ShrinkDimension(shrinking, (extent + blocks.block_size - 1) / blocks.block_size,
                  [&](CaseData& data, const std::vector<int64_t>& kept) {
                    std::vector<int64_t> positions = Sequence(0, DataOf(data).shape()[blocks.axis]);
                    std::erase_if(positions, [&](int64_t at) {
                      return !std::ranges::binary_search(kept, at / blocks.block_size);
                    });
                    DataOf(data) = Gathered(DataOf(data), blocks.axis, positions);
                  });
  ShrinkElementwise(shrinking, {});
  const std::vector<double> peaks = PeaksOf(*PartOf<const BlocksOp>(shrinking.best().operation()));
  if (peaks.size() != 1 || !std::isnormal(peaks[0])) return;
  shrinking.TryEdit([&](CaseData& data) {
    Tensor& x = DataOf(data);
    std::vector<double> values = x.Floats();
    for (double& value : values) value = std::ldexp(value, 2 - std::ilogb(peaks[0]));
    x = Tensor::OfFloats(x.dtype(), x.shape(), values);
  });
}

void SpoilBlocks(Spoilers& spoilers) {
  spoilers.TrySetting("scale_dtype", std::string("int8"), "scale_dtype is no scale's type");
  spoilers.TrySetting("dtype", std::string("float8_e8m0fnu"), "the codes have no sign");
}

// Whether some block's peak is such.
Trait PeakTrait(std::string_view name, bool (*is_such)(double peak, const Case&)) {
  Trait trait = FlagTrait(name, Trait::Kind::kValues, [is_such](const Case& input) {
    return std::ranges::any_of(PeaksOf(*PartOf<const BlocksOp>(input.operation())),
                               [&](double peak) { return is_such(std::fabs(peak), input); });
  });
  trait.usual = {"false"};
  return trait;
}

// Below the least normal scale times the power of two above the largest code.
bool IsTiny(double peak, const Case& input) {
  const BlocksOp& op = *PartOf<const BlocksOp>(input.operation());
  const int top = IsFloat(op.output) ? FormatOf(op.output).max_exponent() + 1 : Bits(op.output) - 1;
  const double unit = op.tensor_scale ? op.tensor_scale->FloatAt(0) : 1;
  return peak > 0 &&
         peak < unit * PowerOfTwo(top + FormatOf(input.outputs()[1].dtype).min_exponent());
}

Traits TraitsOfBlocks() {
  Traits traits = {
      FactTrait("input", FloatTypes(), {"float32", "bfloat16"}),
      FactTrait("output", WithSmallFloats({.words = {"int8", "int4"}}, IsSignedSmallFloat).words,
                {"float4_e2m1fn", "float8_e4m3fn", "int8", "int4"}),
      FactTrait("scale_type", {"float8_e8m0fnu", "float8_e4m3fn", "float16"},
                {"float8_e8m0fnu", "float8_e4m3fn", "float16"}),
      FactTrait("has_tensor_scale", {"false", "true"}, {}),
      FactTrait("short_block", {"false", "true"}, {"false"}),
      DataTrait({"x"}),
      PeakTrait("has_zero_block", [](double peak, const Case&) { return peak == 0; }),
      PeakTrait("has_tiny_block", IsTiny)};
  for (Trait& trait : ShapeTraits({"block"})) {
    // A block for each of so many rows would be millions of elements.
    if (trait.name == "rows") trait.dimension->last_threshold = 1 << 10;
    if (trait.name == "last_extent") trait.dimension->cases_past_16_bits = 2;
    if (trait.name == "block_size") trait.dimension = {.last_threshold = 1 << 8};
    if (trait.name == "rank" || trait.name == "block_size") trait.span.min = 1;
    if (trait.name == "rank") trait.span.max = 4;
    if (trait.name == "axis") trait.words = {"first", "middle", "last"};
    if (trait.name != "granularity" && trait.name != "channels" && trait.name != "short_block")
      traits.push_back(std::move(trait));
  }
  return traits;
}

template <DType Codes, DType Scales>
CaseData TimedBlocks(Noise& noise) {
  return {"quantize_blocks",
          {{"dtype", std::string(Name(Codes))}, {"scale_dtype", std::string(Name(Scales))}},
          {{"x", noise.Floats(TimingSample::DataShape(), -4.2, 4.2)}}};
}

}  // namespace

template <>
OperatorProperties Properties<MxOp>() {
  using enum DType;
  return {
      .outline = OutlineOfBlocks,
      .fill = FillBlocks,
      .shrink = ShrinkBlocks,
      .traits = TraitsOfBlocks(),
      .spoil = SpoilBlocks,
      .misreadings = BlockMisreadings,
      .is_seldom_offered = true,
      .is_on_request = true,
      .timing_samples = {{"_mxfp4", "torchao-floor", TimedBlocks<kFloat4E2M1Fn, kFloat8E8M0Fnu>},
                         {"_mxfp8", "torchao-floor", TimedBlocks<kFloat8E4M3Fn, kFloat8E8M0Fnu>},
                         {"_nvfp4", "torchao-nvfp4", TimedBlocks<kFloat4E2M1Fn, kFloat8E4M3Fn>},
                         {"_q8_0", "ggml-avx2", TimedBlocks<kInt8, kFloat16>},
                         {"_q4_0", "ggml", TimedBlocks<kInt4, kFloat16>}}};
}

}  // namespace qverify::generators
