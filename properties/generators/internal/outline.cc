#include "properties/generators/internal/outline.h"

#include <algorithm>
#include <bit>

#include "core/input_error.h"
#include "core/operator.h"
#include "properties/generators/internal/numbers.h"

namespace qverify::generators {
namespace {

// Short axes are dropped to 1 while a shape has more elements than this.
constexpr size_t kUsualElements = 700;

// Long axes that were wished for one by one may multiply to this, and no further.
constexpr size_t kMostElementsByChance = size_t{1} << 21;

// Spreads exactly `elements` over the axes.
Shape DrawFactors(Dice& dice, size_t rank, int64_t elements) {
  Shape shape(rank, 1);
  for (size_t axis = 1; axis < rank; ++axis) {
    shape[axis] = DrawDivisor(dice, elements);
    elements /= shape[axis];
  }
  shape[0] = elements;
  return shape;
}

// One long axis among short ones, or two of middling length, which may be equal.
Shape DrawExtents(Dice& dice, size_t rank) {
  Shape shape(rank);
  for (int64_t& extent : shape) extent = dice.OneOf({1, 1, 2, 2, 3, 3, 4, 5});
  // Kernels vectorize along the last axis.
  const size_t long_axis = dice.Chance(1, 2) ? dice.Index(rank) : rank - 1;
  const size_t other_axis = dice.Index(rank);
  if (other_axis != long_axis && dice.Chance(1, 3)) {
    shape[long_axis] = dice.Between(2, 20);
    shape[other_axis] = dice.Chance(1, 2) ? dice.Between(2, 35) : shape[long_axis];
  } else {
    shape[long_axis] = DrawLength(dice);
  }
  // A long row sometimes keeps a second one, so that a later tile of a later row is reached.
  const size_t most = dice.Chance(1, 6) ? 6 * kUsualElements : kUsualElements;
  for (size_t axis = 0; axis < rank && ElementCount(shape) > most; ++axis) {
    if (axis != long_axis) shape[axis] = 1;
  }
  if (dice.Chance(1, 400)) shape[other_axis] = 0;
  if (dice.Chance(1, 500)) {
    // Past a large block, the size at which threads are used, or the reach of a 16-bit index. A
    // check has these by plan; the fuzzer and the laws do not.
    const auto limit =
        dice.Pick<int64_t>({{4, 4096}, {3, 8192}, {1, 16384}, {1, 32768}, {1, 65536}});
    const int64_t elements = limit + dice.Between(1, 70);
    return DrawFactors(dice, rank, elements);
  }
  return shape;
}

// An axis of one element tells little, so it is drawn less often.
size_t DrawAxis(Dice& dice, const Aim& aim, const Shape& shape) {
  const size_t last = shape.size() - 1;
  const size_t middle = last > 1 ? 1 + dice.Index(last - 1) : 0;
  const auto weight = [&](size_t axis) { return shape[axis] == 1 ? 1 : 3; };
  const std::string_view place = aim.Word(dice, "axis",
                                          {{last > 0 ? weight(0) : 0, "first"},
                                           {last > 1 ? weight(middle) : 0, "middle"},
                                           {weight(last), "last"}});
  if (place == "first") return 0;
  return place == "middle" ? middle : last;
}

int64_t DrawBlockSize(Dice& dice, int64_t extent) {
  if (extent < 2 || dice.Chance(1, 8)) return std::max<int64_t>(extent + dice.Offset(1), 1);
  if (dice.Chance(1, 2)) return dice.Between(1, extent - 1);
  const auto longest = static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(extent - 1)));
  return int64_t{1} << dice.Between(0, longest - 1);
}

// The planned size, among extents of 1 and, as far as that stays cheap, 2 or 3. Channels and blocks
// are left to the caller.
Shape DrawPlannedShape(Dice& dice, const Aim& aim, size_t rank) {
  constexpr int64_t kMostElementsOfSeveralRows = 3300;
  const auto [trait, size] = aim.planned();
  if (trait == "elements" && rank > 1 && size > (1 << 17) && !aim.Wants("granularity", "tensor")) {
    // A thread's share of such a tensor need not be whole pixels.
    Shape shape(rank, 1);
    shape.back() = dice.OneOf({3, 5, 7, 12});
    shape.front() = size / shape.back() + 1;
    return shape;
  }
  if (trait == "elements") return DrawFactors(dice, rank, size);
  const int64_t other =
      std::clamp<int64_t>(kMostElementsOfSeveralRows / size, 1, dice.Between(1, 3));
  if (trait == "rows") {
    Shape shape = DrawFactors(dice, std::max<size_t>(rank, 2) - 1, size);
    shape.push_back(aim.Fit(dice, "last_extent", other));
    return shape;
  }
  Shape shape(rank, 1);
  shape[dice.Index(rank)] = other;
  shape.back() = aim.Fit(dice, "last_extent", shape.back());
  return shape;
}

// A planned block is followed by a second one, which is whole if that stays cheap, or by none.
int64_t DrawExtentOfBlocks(Dice& dice, int64_t block_size) {
  constexpr int64_t kLongestWholeSecond = 4096;
  const int64_t second = block_size <= kLongestWholeSecond && dice.Chance(2, 3)
                             ? block_size
                             : dice.Between(1, std::min<int64_t>(block_size, 40));
  return block_size + (dice.Chance(5, 6) ? second : 0);
}

}  // namespace

Shape DrawShape(Dice& dice, const Aim& aim, bool has_axis) {
  const auto usual_rank = dice.Pick<int64_t>(
      {{has_axis ? 12 : 45, 1}, {32, 2}, {20, 3}, {14, 4}, {2, 5}, {1, 6}, {has_axis ? 0 : 3, 0}});
  const auto rank = static_cast<size_t>(
      std::min<int64_t>(aim.Fit(dice, "rank", usual_rank, has_axis ? 1 : 0), kMaxRank));
  if (rank == 0) return {};
  if (aim.is_planned()) return DrawPlannedShape(dice, aim, rank);
  if (const auto elements = aim.Boundary(dice, "elements")) {
    return DrawFactors(dice, rank, *elements);
  }
  Shape shape = DrawExtents(dice, rank);
  shape.back() = aim.Fit(dice, "last_extent", shape.back());
  const auto elements = static_cast<int64_t>(ElementCount(shape));
  if (aim.Wants("elements", elements)) return shape;
  return DrawFactors(dice, rank, std::max<int64_t>(aim.Fit(dice, "elements", elements), 1));
}

int64_t DrawNearMultiple(Dice& dice, int64_t most) {
  const auto widest = static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(most))) - 1;
  const int64_t width = int64_t{1} << dice.Between(2, widest);
  const int64_t multiple = width * dice.Between(1, std::min<int64_t>(most / width, 5));
  return multiple + dice.OneOf({0, 0, 1, 1, -1, -1, 2, -2});
}

int64_t DrawLength(Dice& dice) {
  enum class Kind : uint8_t { kShort, kNearVectors, kMiddling, kNearTile, kLong };
  using enum Kind;
  switch (dice.Pick<Kind>(
      {{30, kShort}, {32, kNearVectors}, {30, kMiddling}, {6, kNearTile}, {2, kLong}})) {
    case kShort:
      return dice.Between(1, 20);
    case kNearVectors:
      return DrawNearMultiple(dice, 256);
    case kMiddling:
      return dice.Between(21, 140);
    case kNearTile: {
      const auto tile = dice.Pick<int64_t>({{6, 512}, {6, 1024}, {2, 2048}, {1, 4096}});
      return tile + (dice.Chance(1, 2) ? dice.Between(2, 70) : dice.Offset(1));
    }
    case kLong:
      break;
  }
  return dice.Between(141, 2500);
}

int64_t DrawDivisor(Dice& dice, int64_t number) {
  std::vector<int64_t> divisors;
  for (int64_t divisor = 1; divisor <= number; ++divisor) {
    if (number % divisor == 0) divisors.push_back(divisor);
  }
  return divisors[dice.Index(divisors.size())];
}

Shapes DrawShapes(Dice& dice, const Aim& aim, Words granularities, Attrs& attrs) {
  const std::string_view planned = aim.planned().trait;
  std::string_view granularity = aim.Word(dice, "granularity", granularities);
  // Parameters along a very long axis are for the plan's channels to cover.
  constexpr int64_t kLongestAxisByChance = 5000;
  if (aim.planned().value > kLongestAxisByChance && aim.Wants("granularity", "tensor"))
    granularity = "tensor";
  if (planned == "channels") granularity = "axis";
  if (planned == "block_size") granularity = "block";
  Shapes shapes = {DrawShape(dice, aim, granularity != "tensor"), {}};
  // An axis beside scalar parameters means nothing, and must change nothing.
  if (granularity == "tensor") {
    const bool is_idle =
        aim.Word(dice, "axis", {{45, "none"}, {1, "first"}, {1, "middle"}, {1, "last"}}) != "none";
    if (shapes.data.empty() || !is_idle) return shapes;
  }
  const size_t axis = DrawAxis(dice, aim, shapes.data);
  const size_t wrap = aim.Flag(dice, "negative_axis", 33) ? shapes.data.size() : 0;
  attrs["axis"] = static_cast<int64_t>(axis) - static_cast<int64_t>(wrap);
  const size_t most = std::max(ElementCount(shapes.data), kMostElementsByChance);
  if (granularity != "tensor") shapes.data[axis] = aim.Fit(dice, "channels", shapes.data[axis]);
  if (planned == "block_size") shapes.data[axis] = DrawExtentOfBlocks(dice, aim.planned().value);
  if (ElementCount(shapes.data) > most) throw InputError("the extents add up to too large a case");
  const int64_t extent = shapes.data[axis];
  if (granularity == "axis") shapes.parameters = {extent};
  if (granularity == "block") {
    // Short blocks of a large case would each need parameters, and take long.
    const int64_t drawn = std::max(DrawBlockSize(dice, extent), aim.is_planned() ? extent / 64 : 1);
    const int64_t block_size = aim.Fit(dice, "block_size", drawn);
    attrs["block_size"] = block_size;
    shapes.parameters = shapes.data;
    shapes.parameters[axis] = (extent + block_size - 1) / block_size;
  }
  return shapes;
}

std::vector<size_t> ParameterEntries(const Shape& data, const Placement& placement) {
  std::vector<size_t> entries(ElementCount(data));
  if (placement.granularity == Granularity::kTensor) return entries;
  const auto axis = static_cast<ptrdiff_t>(placement.axis);
  const size_t inner = ElementCount(Shape(data.begin() + axis + 1, data.end()));
  const auto extent = static_cast<size_t>(data[placement.axis]);
  const auto block_size = static_cast<size_t>(placement.block_size);
  const size_t blocks = (extent + block_size - 1) / block_size;
  for (size_t i = 0; i < entries.size(); ++i) {
    const size_t along = i / inner % extent;
    const size_t block = i / inner / extent * blocks + along / block_size;
    entries[i] = placement.granularity == Granularity::kAxis ? along : block * inner + i % inner;
  }
  return entries;
}

Tensor Filled(DType dtype, const Shape& shape, int64_t value) {
  const size_t count = ElementCount(shape);
  if (value == 0) return {dtype, shape, std::vector<std::byte>(count * Bytes(dtype))};
  if (!IsFloat(dtype)) return Tensor::OfInts(dtype, shape, std::vector(count, value));
  return Tensor::OfFloats(dtype, shape, std::vector(count, static_cast<double>(value)));
}

DType DrawFloatType(Dice& dice, const Aim& aim, std::string_view fact) {
  return aim.Type(dice, fact, {{14, "float32"}, {4, "float16"}, {2, "bfloat16"}});
}

DType DrawCodeType(Dice& dice, const Aim& aim, std::string_view fact) {
  return ParseDType(aim.Word(dice, fact, kCodeTypeOdds));
}

DType DrawScaleType(Dice& dice, const Aim& aim, DType data) {
  return aim.Type(dice, "scale_type",
                  {{16, "float32"}, {32, Name(data)}, {1, "float16"}, {1, "bfloat16"}});
}

IntRange DrawLevels(Dice& dice, const Aim& aim, IntRange range) {
  const std::string_view clamp =
      aim.Word(dice, "clamp", {{65, "none"}, {8, "narrow"}, {27, "other"}});
  if (clamp == "none") return range;
  if (clamp == "narrow") return {range.min + 1, range.max};
  enum class Kind : uint8_t { kHalved, kFloored, kCapped, kAny, kSingle };
  using enum Kind;
  const auto kind =
      dice.Pick<Kind>({{10, kHalved}, {16, kFloored}, {4, kCapped}, {23, kAny}, {1, kSingle}});
  if (kind == kHalved) return {range.min / 2, range.max / 2};
  const int64_t middle = range.min / 2 + range.max / 2;
  if (kind == kFloored && dice.Chance(1, 2)) return {range.min < 0 ? 0 : middle + 1, range.max};
  const int64_t min = kind == kCapped ? range.min : DrawWithin(dice, {range.min, middle});
  if (kind == kFloored) return {min, range.max};
  if (kind == kSingle) return {min, min};
  return {min, DrawWithin(dice, {middle + 1, range.max})};
}

void DrawCodes(Dice& dice, const Aim& aim, DType dtype, Attrs& attrs) {
  const IntRange levels = DrawLevels(dice, aim, RangeOf(dtype));
  attrs["dtype"] = std::string(Name(dtype));
  attrs["qmin"] = levels.min;
  attrs["qmax"] = levels.max;
}

void DrawZeroPointOutline(Dice& dice, const Aim& aim, const std::string& name, DType codes,
                          const Shape& shape, Tensors& inputs) {
  const bool is_set = aim.Flag(dice, "has_" + name, 80);
  const std::string_view type = aim.Word(dice, name,
                                         {{is_set ? 0 : 250, "none"},
                                          {80, "int32"},
                                          {80, Name(codes)},
                                          {3, "int64"},
                                          {1, "int8"},
                                          {1, "uint8"},
                                          {1, "int16"},
                                          {1, "uint16"},
                                          {1, "int4"},
                                          {1, "uint4"},
                                          {1, "int2"},
                                          {1, "uint2"}});
  if (type == "none") return;
  inputs[name] = Filled(ParseDType(type), dice.Chance(1, 8) ? Shape{} : shape, is_set ? 1 : 0);
}

void ShareScaleAtTimes(Dice& dice, CaseData& data) {
  const Operator& op = OperatorNamed(data.op);
  const auto zero_point = data.inputs.find(op.NameOf(Role::kZeroPoint));
  if (zero_point == data.inputs.end() || zero_point->second.rank() == 0) return;
  Tensor& scale = data.inputs.find(op.NameOf(Role::kScale))->second;
  if (dice.Chance(1, 12)) scale = Filled(scale.dtype(), {}, 1);
}

}  // namespace qverify::generators
