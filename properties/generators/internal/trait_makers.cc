#include "properties/generators/internal/trait_makers.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/operator.h"

namespace qverify::generators {
namespace {

using enum Trait::Kind;

// The first input with that role. Null if the case has none.
const Tensor* Find(const Case& input, Role role, std::string_view of = "") {
  return input.Find(input.op().NameOf(role, of));
}

int64_t IntAttr(const Case& input, std::string_view name) {
  const auto found = input.data().attrs.find(name);
  return found == input.data().attrs.end() ? 0 : std::get<int64_t>(found->second);
}

const Shape& DataShape(const Case& input) { return input.outputs().front().shape; }

std::string_view AxisPlace(const Case& input) {
  if (!input.data().attrs.contains("axis")) return "none";
  const size_t axis = input.placement().axis;
  if (axis + 1 == DataShape(input).size()) return "last";
  return axis == 0 ? "first" : "middle";
}

// 0 for a tensor that has one set of parameters.
int64_t Channels(const Case& input) {
  const Placement placement = input.placement();
  return placement.granularity == Granularity::kTensor ? 0 : DataShape(input)[placement.axis];
}

int64_t BytesOf(const Case& input) {
  size_t bytes = 0;
  for (const auto& entry : input.data().inputs) bytes += entry.second.bytes().size();
  for (const OutputSpec& output : input.outputs()) {
    bytes += ElementCount(output.shape) * Bytes(output.dtype);
  }
  return static_cast<int64_t>(bytes);
}

// The word of the highest `rank` that any element of those inputs has.
std::string_view MostUnusual(const Case& input, const WordList& names, const WordList& words,
                             size_t (*rank)(double)) {
  size_t highest = 0;
  for (const std::string_view name : names) {
    const Tensor* tensor = input.Find(name);
    for (size_t i = 0; tensor != nullptr && i < tensor->size(); ++i) {
      highest = std::max(highest, rank(tensor->FloatAt(i)));
    }
  }
  return words[highest];
}

bool IsSubnormal(double value) { return value != 0 && std::fabs(value) < 0x1p-126; }

size_t RankOfScale(double scale) {
  if (scale == 0) return 4;
  if (scale < 0) return 3;
  if (IsSubnormal(scale)) return 2;
  return scale >= 0x1p-40 && scale <= 0x1p40 ? 0 : 1;
}

size_t RankOfDatum(double value) {
  if (std::isnan(value)) return 4;
  if (std::isinf(value)) return 3;
  if (std::fabs(value) >= 0x1p31) return 2;
  return IsSubnormal(value) ? 1 : 0;
}

}  // namespace

void Append(Traits& traits, const Traits& more) {
  traits.insert(traits.end(), more.begin(), more.end());
}

WordList FloatTypes() { return {"float32", "float16", "bfloat16"}; }

WordList CodeTypes(int most_bits) {
  WordList types;
  for (const DTypeInfo& info : kDTypes) {
    if (!IsFloat(info.dtype) && info.bits <= most_bits) types.push_back(info.name);
  }
  return types;
}

Trait FactTrait(std::string_view name, WordList words, std::vector<Fact> usual) {
  const auto of = [name](const Case& input) { return input.facts().at(name); };
  return {name, kDrawn, of, std::move(words), {}, std::move(usual)};
}

Trait WordTrait(std::string_view name, Trait::Kind kind, WordList words, std::vector<Fact> usual,
                std::function<std::string_view(const Case&)> of) {
  // The trait's own word outlives the case.
  const auto lasting = [words, of = std::move(of)](const Case& input) -> Fact {
    return words.at(static_cast<size_t>(std::ranges::find(words, of(input)) - words.begin()));
  };
  return {name, kind, lasting, std::move(words), {}, std::move(usual)};
}

Trait FlagTrait(std::string_view name, Trait::Kind kind, std::function<bool(const Case&)> of) {
  const auto word = [of = std::move(of)](const Case& input) -> Fact {
    return of(input) ? "true" : "false";
  };
  return {name, kind, word, {"false", "true"}};
}

Trait NumberTrait(std::string_view name, Trait::Kind kind, IntRange span, std::vector<Fact> usual,
                  std::function<int64_t(const Case&)> of) {
  return {name, kind, std::move(of), {}, span, std::move(usual)};
}

Trait InFamily(std::string_view family, Trait trait) {
  trait.family = family;
  return trait;
}

Trait AsDimension(Dimension dimension, Trait trait) {
  trait.dimension = std::move(dimension);
  return trait;
}

Trait Meaning(std::string meaning, Trait trait) {
  trait.meaning = std::move(meaning);
  return trait;
}

Trait TypeTrait(std::string_view name, std::string_view input, WordList types,
                std::vector<Fact> usual) {
  return WordTrait(name, kDrawn, std::move(types), std::move(usual), [input](const Case& of) {
    const Tensor* tensor = of.Find(input);
    return tensor == nullptr ? "none" : Name(tensor->dtype());
  });
}

Traits ZeroPointTraits(std::string_view input, std::string_view has, WordList types) {
  types.emplace_back("none");
  const auto any_is_set = [input](const Case& of) {
    const Tensor* tensor = of.Find(input);
    return tensor != nullptr &&
           std::ranges::any_of(tensor->Floats(), [](double z) { return z != 0; });
  };
  return {TypeTrait(input, input, std::move(types), {}), FlagTrait(has, kDrawn, any_is_set)};
}

Trait ClampTrait(std::function<IntRange(const Case&)> whole) {
  const auto kind = [whole = std::move(whole)](const Case& input) -> std::string_view {
    if (!input.data().attrs.contains("qmin")) return "none";
    const IntRange all = whole(input);
    const IntRange levels = {IntAttr(input, "qmin"), IntAttr(input, "qmax")};
    if (levels == all) return "none";
    return levels == IntRange{all.min + 1, all.max} ? "narrow" : "other";
  };
  return WordTrait("clamp", kDrawn, {"none", "narrow", "other"}, {"none", "narrow"}, kind);
}

Trait OutputClampTrait() {
  return ClampTrait([](const Case& input) {
    return RangeOf(ParseDType(std::get<std::string_view>(input.facts().at("output"))));
  });
}

Traits SizeTraits() {
  const auto elements = [](const Case& input) {
    return static_cast<int64_t>(ElementCount(input.outputs().front().shape));
  };
  // The real sizes are 28 * 28 * 3 and 112 * 112.
  const Dimension sizes = {int64_t{1} << 18, 3, {2352, 12544}};
  return {AsDimension(sizes, NumberTrait("elements", kOutline, {1, 2049}, {}, elements)),
          NumberTrait("bytes", kOutline, {1, 16385}, {}, BytesOf)};
}

Traits RowTraits() {
  const auto rank = [](const Case& c) { return static_cast<int64_t>(DataShape(c).size()); };
  const auto last = [](const Case& c) { return DataShape(c).empty() ? 1 : DataShape(c).back(); };
  const auto rows = [last](const Case& c) {
    return static_cast<int64_t>(ElementCount(DataShape(c))) / std::max<int64_t>(last(c), 1);
  };
  return {NumberTrait("rank", kDrawn, {0, 5}, {1, 2, 4}, rank),
          AsDimension({.real_sizes = {384, 768, 1000, 1024, 3072, 4096}},
                      Meaning("the length of a row", NumberTrait("last_extent", kDrawn, {1, 1025},
                                                                 {16, 8, 32, 4, 64, 1}, last))),
          AsDimension({.real_sizes = {128, 196, 256, 512}},
                      NumberTrait("rows", kOutline, {1, 65}, {}, rows))};
}

Traits ShapeTraits(WordList granularities) {
  const bool has_blocks = std::ranges::count(granularities, "block") > 0;
  Traits traits = {
      FactTrait("granularity", std::move(granularities), {"tensor", "axis"}),
      WordTrait("axis", kDrawn, {"none", "first", "middle", "last"}, {}, AxisPlace),
      FlagTrait("negative_axis", kDrawn, [](const Case& c) { return IntAttr(c, "axis") < 0; }),
      AsDimension({.real_sizes = {128, 256, 512, 768, 1024, 1280, 2048}},
                  NumberTrait("channels", kOutline, {0, 257}, {}, Channels)),
  };
  Append(traits, RowTraits());
  Append(traits, SizeTraits());
  if (!has_blocks) return traits;
  const auto block_size = [](const Case& input) { return IntAttr(input, "block_size"); };
  const auto ends_short = [=](const Case& input) {
    return block_size(input) > 0 && Channels(input) % block_size(input) != 0;
  };
  const Dimension blocks = {.real_sizes = {16, 32, 64, 128, 256, 512, 1024, 2048, 4096},
                            .types = {"int4", "uint4", "int8", "uint8"}};
  traits.push_back(
      AsDimension(blocks, NumberTrait("block_size", kDrawn, {0, 129}, {32, 16, 4, 2}, block_size)));
  traits.push_back(FlagTrait("short_block", kOutline, ends_short));
  return traits;
}

Traits ScaleTraits(const Operator& op) {
  static const WordList kWords = {"ordinary", "extreme", "subnormal", "negative", "zero"};
  WordList scales;
  for (const InputSpec& input : op.inputs) {
    if (input.role == Role::kScale) scales.push_back(input.name);
  }
  WordList types = FloatTypes();
  if (op.Has(Role::kMultiplier)) types.emplace_back("none");
  const bool has_small_floats = op.formats.size() > 1;
  if (has_small_floats) types.insert(types.end(), {"float8_e8m0fnu", "float8_e4m3fn"});
  Trait type = TypeTrait("scale_type", scales.front(), types, {"float32"});
  type.has_types_on_request = has_small_floats;
  return {type, WordTrait("scales", kValues, kWords, {"ordinary"}, [scales](const Case& input) {
            return MostUnusual(input, scales, kWords, RankOfScale);
          })};
}

Trait DataTrait(WordList inputs) {
  static const WordList kWords = {"ordinary", "subnormal", "huge", "infinite", "nan"};
  return WordTrait("data", kValues, kWords, {"ordinary"},
                   [inputs = std::move(inputs)](const Case& of) {
                     return MostUnusual(of, inputs, kWords, RankOfDatum);
                   });
}

Trait RangeTrait() {
  const auto most_unusual = [](const Case& input) -> std::string_view {
    const std::vector<double> mins = Find(input, Role::kLowerBound)->Floats();
    const std::vector<double> maxes = Find(input, Role::kUpperBound)->Floats();
    std::string_view word = "around-zero";
    for (size_t i = 0; i < mins.size(); ++i) {
      if (!(mins[i] < maxes[i])) return "empty";
      if (mins[i] > 0 || maxes[i] < 0) word = "without-zero";
    }
    return word;
  };
  return WordTrait("range", kValues, {"around-zero", "without-zero", "empty"}, {"around-zero"},
                   most_unusual);
}

Trait MixedParametersTrait() {
  return FlagTrait("mixed_parameters", kOutline, [](const Case& input) {
    return std::ranges::any_of(input.op().inputs, [&](const InputSpec& spec) {
      const Tensor* scale = spec.role == Role::kScale ? input.Find(spec.name) : nullptr;
      const Tensor* zero_point = Find(input, Role::kZeroPoint, spec.of);
      return scale != nullptr && zero_point != nullptr && scale->rank() != zero_point->rank();
    });
  });
}

}  // namespace qverify::generators
