// The traits of a transposed convolution.
#include <algorithm>
#include <string>

#include <fmt/format.h>
#include "properties/generators/internal/trait_makers.h"
#include "properties/operators/conv2d_transpose/parts.h"
#include "properties/operators/shared/ratios.h"

namespace qverify::generators {
namespace {

using enum Trait::Kind;

const TransposedConvOp& Conv(const Case& input) {
  return std::get<TransposedConvOp>(input.operation());
}

Trait Number(std::string_view name, Trait::Kind kind, IntRange span, std::vector<Fact> usual,
             int64_t (*of)(const TransposedConvOp&)) {
  return NumberTrait(name, kind, span, std::move(usual),
                     [of](const Case& c) { return of(Conv(c)); });
}

Trait Flag(std::string_view name, bool (*of)(const TransposedConvOp&)) {
  return FlagTrait(name, kOutline, [of](const Case& input) { return of(Conv(input)); });
}

// One field of both the height and the width.
struct Pair {
  std::string_view family;
  std::string_view height;
  std::string_view width;
  int64_t ConvExtent::* field;
  IntRange span;
  std::vector<Fact> usual;
  std::optional<Dimension> dimension;
  Trait::Kind kind = kDrawn;
};

Traits SpatialTraits() {
  using E = ConvExtent;
  // A program in NumPy loops over the kernel, and takes a second for a very long one.
  const Dimension kernels = {.cases_past_16_bits = 2, .real_sizes = {7, 16, 32, 64}};
  const Dimension gaps = {.last_threshold = 256};
  const std::vector<Pair> pairs = {
      {"input_size",
       "input_h",
       "input_w",
       &E::input,
       {1, 33},
       {2, 4, 3, 1, 8},
       Dimension{.real_sizes = {28, 56, 112, 224, 512}}},
      {"kernel_size", "kernel_h", "kernel_w", &E::kernel, {1, 9}, {3, 2, 4, 1, 5}, kernels},
      {"strides", "stride_h", "stride_w", &E::stride, {1, 5}, {2, 1}, gaps},
      {"dilation", "dilation_h", "dilation_w", &E::dilation, {1, 4}, {1}, gaps},
      {"padding", "padding_top", "padding_left", &E::pad_begin, {0, 5}, {0, 1}},
      {"padding", "padding_bottom", "padding_right", &E::pad_end, {0, 5}, {0, 1}},
      {"output_padding",
       "output_padding_h",
       "output_padding_w",
       &E::output_padding,
       {0, 4},
       {0, 1}},
      {"output_size", "output_h", "output_w", &E::output, {1, 65}, {}, {}, kOutline},
  };
  Traits traits;
  for (const Pair& pair : pairs) {
    const auto add = [&](std::string_view name, ConvExtent TransposedConvOp::* extent) {
      const auto of = [extent, field = pair.field](const Case& c) {
        return Conv(c).*extent.*field;
      };
      traits.push_back(
          InFamily(pair.family, NumberTrait(name, pair.kind, pair.span, pair.usual, of)));
      traits.back().dimension = pair.dimension;
    };
    add(pair.height, &TransposedConvOp::height);
    add(pair.width, &TransposedConvOp::width);
  }
  return traits;
}

WordList KernelLayouts() {
  static const std::vector<std::string> kLayouts = [] {
    std::vector<std::string> layouts;
    std::string layout = "HIOW";
    do {
      layouts.push_back(layout);
    } while (std::ranges::next_permutation(layout).found);
    return layouts;
  }();
  return {kLayouts.begin(), kLayouts.end()};
}

Traits TypeAndLayoutTraits() {
  const auto layout = [](std::string_view name, const WordList& words, std::vector<Fact> usual,
                         std::string TransposedConvOp::* field) {
    const auto of = [field](const Case& input) -> std::string_view { return Conv(input).*field; };
    return WordTrait(name, kDrawn, words, std::move(usual), of);
  };
  const WordList layouts = {"NCHW", "NHWC"};
  return {
      InFamily("types", FactTrait("input", CodeTypes(16), {"int8", "uint8", "int16"})),
      InFamily("types", FactTrait("kernel", CodeTypes(16), {"int8", "uint8"})),
      InFamily("types", FactTrait("output", CodeTypes(), {"int8", "int32", "uint8", "int16"})),
      FactTrait("bias", {"none", "int32", "int64", "float32"}, {"int32", "none", "int64"}),
      FactTrait("granularity", {"tensor", "axis"}, {}),
      InFamily("layouts",
               layout("data_layout", layouts, {"NHWC", "NCHW"}, &TransposedConvOp::data_layout)),
      InFamily("layouts",
               layout("out_layout", layouts, {"NHWC", "NCHW"}, &TransposedConvOp::out_layout)),
      layout("kernel_layout", KernelLayouts(), {"OHWI", "IOHW", "HWOI", "OIHW", "HWIO"},
             &TransposedConvOp::kernel_layout),
  };
}

Traits ChannelTraits() {
  using Op = const TransposedConvOp&;
  const std::vector<Fact> usual = {4, 8, 1, 16, 2, 32};
  const Dimension channels = {.real_sizes = {128, 256, 512, 1024, 2048}};
  return {
      AsDimension({.cases_past_16_bits = 3},
                  Number("batch", kDrawn, {1, 3}, {1}, [](Op op) { return op.batch; })),
      AsDimension({.cases_past_16_bits = 3, .real_sizes = {96, 576}},
                  Number("groups", kDrawn, {1, 65}, {1, 1, 8}, [](Op op) { return op.groups; })),
      Number("input_channels", kOutline, {1, 257}, {}, [](Op op) { return op.input_channels; }),
      Number("output_channels", kOutline, {1, 257}, {}, [](Op op) { return op.output_channels; }),
      InFamily("group_channels",
               AsDimension(channels, Number("group_inputs", kDrawn, {1, 257}, usual,
                                            [](Op op) { return op.input_channels / op.groups; }))),
      InFamily("group_channels",
               AsDimension(channels, Number("group_outputs", kDrawn, {1, 257}, usual,
                                            [](Op op) { return op.output_channels / op.groups; }))),
      Flag("equal_channels", [](Op op) { return op.input_channels == op.output_channels; }),
  };
}

bool IsSame(const ConvExtent& extent) {
  const int64_t total = extent.pad_begin + extent.pad_end;
  return extent.output == extent.input * extent.stride && extent.pad_begin == total / 2;
}

int64_t Reach(const ConvExtent& extent) { return extent.dilation * (extent.kernel - 1); }

bool CropsInputs(const ConvExtent& extent) {
  return std::max(extent.pad_begin, extent.pad_end) > Reach(extent);
}

bool IsSpreadBothWays(const ConvExtent& extent) { return extent.stride > 1 && extent.dilation > 1; }

// TensorFlow's SAME and VALID. A kernel as long as its stride gives both, which counts as SAME.
std::string_view PaddingScheme(const Case& input) {
  const ConvExtent& h = Conv(input).height;
  const ConvExtent& w = Conv(input).width;
  if (IsSame(h) && IsSame(w)) return "same";
  return h.pad_begin + h.pad_end + w.pad_begin + w.pad_end == 0 ? "valid" : "other";
}

Trait Larger(std::string_view name, int64_t ConvExtent::* field) {
  return WordTrait(name, kOutline, {"neither", "height", "width"}, {}, [field](const Case& input) {
    const int64_t excess = Conv(input).height.*field - Conv(input).width.*field;
    if (excess == 0) return "neither";
    return excess > 0 ? "height" : "width";
  });
}

// How the attributes of one axis relate: what a kernel works out from them, and may get wrong.
Traits AxisRelationTraits() {
  using E = const ConvExtent&;
  struct Relation {
    std::string_view family;
    std::string_view height;
    std::string_view width;
    IntRange span;
    const char* formula;  // {0} is "h" or "w", {1} the leading side, and {2} the trailing one.
    int64_t (*of)(E);
  };
  const std::vector<Relation> relations = {
      {"span",
       "span_h",
       "span_w",
       {1, 17},
       "dilation_{0} * (kernel_{0} - 1) + 1",
       [](E e) { return Reach(e) + 1; }},
      {"gap",
       "gap_h",
       "gap_w",
       {0, 2},
       "stride_{0} - kernel_{0}, or else 0",
       [](E e) { return e.stride - e.kernel; }},
      {"border",
       "border_top",
       "border_left",
       {0, 17},
       "dilation_{0} * (kernel_{0} - 1) - padding_{1}, or else 0",
       [](E e) { return Reach(e) - e.pad_begin; }},
      {"border",
       "border_bottom",
       "border_right",
       {0, 17},
       "dilation_{0} * (kernel_{0} - 1) - padding_{2}, or else 0",
       [](E e) { return Reach(e) - e.pad_end; }},
      {"padding_mod_stride",
       "top_mod_stride",
       "left_mod_stride",
       {0, 2},
       "padding_{1} mod stride_{0}",
       [](E e) { return e.pad_begin % e.stride; }},
      {"padding_mod_stride",
       "bottom_mod_stride",
       "right_mod_stride",
       {0, 2},
       "padding_{2} mod stride_{0}",
       [](E e) { return e.pad_end % e.stride; }},
      {"padding_past_input",
       "top_past_input",
       "left_past_input",
       {0, 2},
       "padding_{1} - input_{0} * stride_{0}, or else 0",
       [](E e) { return e.pad_begin - e.input * e.stride; }},
      {"padding_past_input",
       "bottom_past_input",
       "right_past_input",
       {0, 2},
       "padding_{2} - input_{0} * stride_{0}, or else 0",
       [](E e) { return e.pad_end - e.input * e.stride; }},
  };
  Traits traits;
  for (const Relation& relation : relations) {
    const auto add = [&](std::string_view name, ConvExtent TransposedConvOp::* extent,
                         const auto&... words) {
      const auto of = [extent, excess = relation.of](const Case& c) {
        return std::max<int64_t>(excess(Conv(c).*extent), 0);
      };
      traits.push_back(
          Meaning(fmt::format(fmt::runtime(relation.formula), words...),
                  InFamily(relation.family, NumberTrait(name, kOutline, relation.span, {}, of))));
    };
    add(relation.height, &TransposedConvOp::height, "h", "top", "bottom");
    add(relation.width, &TransposedConvOp::width, "w", "left", "right");
  }
  return traits;
}

// What holds between attributes, or on either axis.
Traits RelationTraits() {
  using Op = const TransposedConvOp&;
  return {
      Number("max_stride", kOutline, {1, 5}, {},
             [](Op op) { return std::max(op.height.stride, op.width.stride); }),
      Number("max_dilation", kOutline, {1, 4}, {},
             [](Op op) { return std::max(op.height.dilation, op.width.dilation); }),
      Number("max_padding", kOutline, {0, 5}, {},
             [](Op op) {
               return std::max(
                   {op.height.pad_begin, op.height.pad_end, op.width.pad_begin, op.width.pad_end});
             }),
      Number("input_pixels", kOutline, {1, 65}, {},
             [](Op op) { return op.height.input * op.width.input; }),
      Number(
          "terms", kOutline, {1, 1025}, {},
          [](Op op) { return op.input_channels / op.groups * op.height.kernel * op.width.kernel; }),
      Flag("has_output_padding",
           [](Op op) { return op.height.output_padding + op.width.output_padding > 0; }),
      Flag("square_kernel", [](Op op) { return op.height.kernel == op.width.kernel; }),
      Flag("square_strides", [](Op op) { return op.height.stride == op.width.stride; }),
      Flag("symmetric_padding",
           [](Op op) {
             return op.height.pad_begin == op.height.pad_end &&
                    op.width.pad_begin == op.width.pad_end;
           }),
      Flag("same_padding", [](Op op) { return IsSame(op.height) && IsSame(op.width); }),
      WordTrait("padding_scheme", kDrawn, {"same", "valid", "other"}, {"same", "valid"},
                PaddingScheme),
      Larger("larger_stride", &ConvExtent::stride),
      Larger("larger_kernel", &ConvExtent::kernel),
      Flag("padding_past_kernel",
           [](Op op) { return CropsInputs(op.height) || CropsInputs(op.width); }),
      Flag("stride_past_kernel",
           [](Op op) {
             return op.height.stride > Reach(op.height) + 1 ||
                    op.width.stride > Reach(op.width) + 1;
           }),
      Flag("strided_and_dilated",
           [](Op op) { return IsSpreadBothWays(op.height) || IsSpreadBothWays(op.width); }),
      Flag("same_types", [](Op op) { return op.x.dtype() == op.output.dtype; }),
      Flag("same_layouts", [](Op op) { return op.data_layout == op.out_layout; }),
      Flag("scalar_bias", [](Op op) { return op.bias && op.bias->rank() == 0; }),
      Flag("kernel_zero_point_varies", [](Op op) { return op.kernel_zero_point.rank() > 0; }),
  };
}

}  // namespace

std::vector<Trait> ConvTraits() {
  Traits traits = TypeAndLayoutTraits();
  traits.push_back(OutputClampTrait());
  Append(traits, ChannelTraits());
  Append(traits, SpatialTraits());
  Append(traits, RelationTraits());
  Append(traits, AxisRelationTraits());
  Append(traits, ZeroPointTraits("input_zero_point", "has_input_zero_point"));
  traits.push_back(ZeroPointTraits("kernel_zero_point", "has_kernel_zero_point").back());
  Append(traits, ZeroPointTraits("output_zero_point", "has_output_zero_point"));
  Append(traits, ScaleTraits(TransposedConvOp::Record()));
  Append(traits, RatioTraits());
  Append(traits, SizeTraits());
  return traits;
}

}  // namespace qverify::generators
