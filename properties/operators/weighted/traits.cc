// The traits of the operators with weights.
#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "properties/generators/activation.h"
#include "properties/generators/internal/trait_makers.h"
#include "properties/operators/shared/ratios.h"
#include "properties/operators/weighted/parts.h"

namespace qverify::generators {
namespace {

using enum Trait::Kind;

template <class Op>
const Op& PartOfCase(const Case& input) {
  return *PartOf<Op>(input.operation());
}

template <class Op>
Trait Number(std::string_view name, Trait::Kind kind, IntRange span, std::vector<Fact> usual,
             int64_t (*of)(const Op&)) {
  return NumberTrait(name, kind, span, std::move(usual),
                     [of](const Case& c) { return of(PartOfCase<Op>(c)); });
}

template <class Op>
Trait Flag(std::string_view name, bool (*of)(const Op&)) {
  return FlagTrait(name, kOutline, [of](const Case& input) { return of(PartOfCase<Op>(input)); });
}

// Leaves out the traits that have one of these names, or are of such a family.
void Drop(Traits& traits, const WordList& names) {
  std::erase_if(traits, [&](const Trait& trait) {
    return std::ranges::count(names, trait.name) + std::ranges::count(names, trait.family) > 0;
  });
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
    const auto add = [&](std::string_view name, ConvExtent Windows::* extent) {
      const auto of = [extent, field = pair.field](const Case& c) {
        return PartOfCase<Windows>(c).*extent.*field;
      };
      traits.push_back(
          InFamily(pair.family, NumberTrait(name, pair.kind, pair.span, pair.usual, of)));
      traits.back().dimension = pair.dimension;
    };
    add(pair.height, &Windows::height);
    add(pair.width, &Windows::width);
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

Traits OperandTraits() {
  return {
      InFamily("types", FactTrait("input", CodeTypes(16), {"int8", "uint8", "int16"})),
      InFamily("types", FactTrait("kernel", CodeTypes(16), {"int8", "uint8"})),
      InFamily("types", FactTrait("output", CodeTypes(), {"int8", "int32", "uint8", "int16"})),
      FactTrait("bias", {"none", "int32", "int64", "float32"}, {"int32", "none", "int64"}),
      FactTrait("granularity", {"tensor", "axis"}, {}),
  };
}

Traits LayoutTraits(WindowKind kind) {
  const auto layout = [](std::string_view name, const WordList& words, std::vector<Fact> usual,
                         std::string ConvOp::* field) {
    const auto of = [field](const Case& input) -> std::string_view {
      return PartOfCase<ConvOp>(input).*field;
    };
    return WordTrait(name, kDrawn, words, std::move(usual), of);
  };
  const WordList layouts = {"NCHW", "NHWC"};
  std::vector<Fact> of_kernels = {"OHWI", "IOHW", "HWOI", "OIHW", "HWIO"};
  if (kind == WindowKind::kPlain) of_kernels = {"OHWI", "OIHW", "HWIO"};
  if (kind == WindowKind::kDepthwise) of_kernels = {"IHWO", "OIHW", "HWOI", "HWIO"};
  return {
      InFamily("layouts", layout("data_layout", layouts, {"NHWC", "NCHW"}, &ConvOp::data_layout)),
      InFamily("layouts", layout("out_layout", layouts, {"NHWC", "NCHW"}, &ConvOp::out_layout)),
      layout("kernel_layout", KernelLayouts(), std::move(of_kernels), &ConvOp::kernel_layout),
  };
}

Traits ChannelTraits(WindowKind kind) {
  using Op = const ConvOp&;
  const std::vector<Fact> usual = {4, 8, 1, 16, 2, 32};
  const Dimension channels = {.real_sizes = {128, 256, 512, 1024, 2048}};
  const Trait batch =
      AsDimension({.cases_past_16_bits = 3},
                  Number<ConvOp>("batch", kDrawn, {1, 3}, {1}, [](Op op) { return op.batch; }));
  const Trait outputs = Number<ConvOp>("output_channels", kOutline, {1, 257}, {},
                                       [](Op op) { return op.output_channels; });
  if (kind == WindowKind::kDepthwise) {
    return {batch,
            AsDimension({.real_sizes = {96, 144, 384, 576, 960}},
                        Number<ConvOp>("input_channels", kDrawn, {1, 257}, usual,
                                       [](Op op) { return op.groups; })),
            outputs,
            AsDimension({.last_threshold = 256},
                        Number<ConvOp>("depth_multiplier", kDrawn, {1, 17}, {1, 1, 2},
                                       [](Op op) { return op.group_outputs(); }))};
  }
  return {
      batch,
      AsDimension(
          {.cases_past_16_bits = 3, .real_sizes = {96, 576}},
          Number<ConvOp>("groups", kDrawn, {1, 65}, {1, 1, 8}, [](Op op) { return op.groups; })),
      Number<ConvOp>("input_channels", kOutline, {1, 257}, {},
                     [](Op op) { return op.input_channels; }),
      outputs,
      InFamily("group_channels",
               AsDimension(channels, Number<ConvOp>("group_inputs", kDrawn, {1, 257}, usual,
                                                    [](Op op) { return op.group_inputs(); }))),
      InFamily("group_channels",
               AsDimension(channels, Number<ConvOp>("group_outputs", kDrawn, {1, 257}, usual,
                                                    [](Op op) { return op.group_outputs(); }))),
      Flag<ConvOp>("equal_channels", [](Op op) { return op.input_channels == op.output_channels; }),
  };
}

bool IsSame(const ConvExtent& extent) {
  const int64_t total = extent.pad_begin + extent.pad_end;
  if (extent.is_forward) {
    ConvExtent same = extent;
    PadAsSame(same);
    return extent.pad_begin == same.pad_begin && extent.pad_end == same.pad_end;
  }
  return extent.output == extent.input * extent.stride && extent.pad_begin == total / 2;
}

int64_t Reach(const ConvExtent& extent) { return extent.span() - 1; }

bool CropsInputs(const ConvExtent& extent) {
  return std::max(extent.pad_begin, extent.pad_end) > Reach(extent);
}

bool IsSpreadBothWays(const ConvExtent& extent) { return extent.stride > 1 && extent.dilation > 1; }

// TensorFlow's SAME and VALID. A kernel as long as its stride gives both, which counts as SAME.
std::string_view PaddingScheme(const Case& input) {
  const ConvExtent& h = PartOfCase<Windows>(input).height;
  const ConvExtent& w = PartOfCase<Windows>(input).width;
  if (IsSame(h) && IsSame(w)) return "same";
  return h.pad_begin + h.pad_end + w.pad_begin + w.pad_end == 0 ? "valid" : "other";
}

Trait Larger(std::string_view name, int64_t ConvExtent::* field) {
  return WordTrait(name, kOutline, {"neither", "height", "width"}, {}, [field](const Case& input) {
    const int64_t excess =
        PartOfCase<Windows>(input).height.*field - PartOfCase<Windows>(input).width.*field;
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
       [](E e) { return e.span(); }},
      {"gap",
       "gap_h",
       "gap_w",
       {0, 2},
       "stride_{0} - kernel_{0}, or else 0",
       [](E e) { return e.stride - e.kernel; }},
      {"input_past_kernel",
       "rows_past_kernel",
       "columns_past_kernel",
       {0, 2},
       "input_{0} - kernel_{0}, or else 0",
       [](E e) { return e.input - e.kernel; }},
      {"leftover",
       "leftover_h",
       "leftover_w",
       {0, 2},
       "what the last window leaves of input_{0} and its padding",
       [](E e) { return (e.input + e.pad_begin + e.pad_end - e.span()) % e.stride; }},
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
    const auto add = [&](std::string_view name, ConvExtent Windows::* extent,
                         const auto&... words) {
      const auto of = [extent, excess = relation.of](const Case& c) {
        return std::max<int64_t>(excess(PartOfCase<Windows>(c).*extent), 0);
      };
      traits.push_back(
          Meaning(fmt::format(fmt::runtime(relation.formula), words...),
                  InFamily(relation.family, NumberTrait(name, kOutline, relation.span, {}, of))));
    };
    add(relation.height, &Windows::height, "h", "top", "bottom");
    add(relation.width, &Windows::width, "w", "left", "right");
  }
  return traits;
}

// What holds between attributes, or on either axis.
Traits RelationTraits() {
  using Op = const Windows&;
  const auto number = [](std::string_view name, IntRange span, int64_t (*of)(Op)) {
    return Number(name, kOutline, span, {}, of);
  };
  const auto flag = Flag<Windows>;
  return {
      number("max_stride", {1, 5},
             [](Op op) { return std::max(op.height.stride, op.width.stride); }),
      number("max_dilation", {1, 4},
             [](Op op) { return std::max(op.height.dilation, op.width.dilation); }),
      number("max_padding", {0, 5},
             [](Op op) {
               return std::max(
                   {op.height.pad_begin, op.height.pad_end, op.width.pad_begin, op.width.pad_end});
             }),
      number("input_pixels", {1, 65}, [](Op op) { return op.height.input * op.width.input; }),
      Number<WeightedOp>("terms", kOutline, {1, 1025}, {},
                         [](const WeightedOp& op) { return op.terms; }),
      flag("has_output_padding",
           [](Op op) { return op.height.output_padding + op.width.output_padding > 0; }),
      flag("square_kernel", [](Op op) { return op.height.kernel == op.width.kernel; }),
      flag("square_strides", [](Op op) { return op.height.stride == op.width.stride; }),
      flag("symmetric_padding",
           [](Op op) {
             return op.height.pad_begin == op.height.pad_end &&
                    op.width.pad_begin == op.width.pad_end;
           }),
      flag("same_padding", [](Op op) { return IsSame(op.height) && IsSame(op.width); }),
      WordTrait("padding_scheme", kDrawn, {"same", "valid", "other"}, {"same", "valid"},
                PaddingScheme),
      Larger("larger_stride", &ConvExtent::stride),
      Larger("larger_kernel", &ConvExtent::kernel),
      flag("padding_past_kernel",
           [](Op op) { return CropsInputs(op.height) || CropsInputs(op.width); }),
      flag("stride_past_kernel",
           [](Op op) {
             return op.height.stride > op.height.span() || op.width.stride > op.width.span();
           }),
      flag("strided_and_dilated",
           [](Op op) { return IsSpreadBothWays(op.height) || IsSpreadBothWays(op.width); }),
      Meaning("true where kernel_w equals stride_w, is 2 or more, and divides input_w",
              flag("patches",
                   [](Op op) {
                     const ConvExtent& w = op.width;
                     return w.kernel == w.stride && w.kernel > 1 && w.input % w.kernel == 0;
                   })),
      Flag<WeightedOp>("same_types",
                       [](const WeightedOp& op) { return op.x.dtype() == op.output.dtype; }),
      flag("same_layouts", [](Op op) { return op.data_layout == op.out_layout; }),
      Flag<WeightedOp>("scalar_bias",
                       [](const WeightedOp& op) { return op.bias && op.bias->rank() == 0; }),
      Flag<WeightedOp>("kernel_zero_point_varies",
                       [](const WeightedOp& op) { return op.kernel_zero_point.rank() > 0; }),
  };
}

Traits ParameterTraits(const Operator& op) {
  Traits traits = ZeroPointTraits("input_zero_point", "has_input_zero_point");
  traits.push_back(ZeroPointTraits("kernel_zero_point", "has_kernel_zero_point").back());
  Append(traits, ZeroPointTraits("output_zero_point", "has_output_zero_point"));
  Append(traits, ScaleTraits(op));
  Append(traits, RatioTraits());
  traits.push_back(ActivationTrait());
  Append(traits, SizeTraits());
  return traits;
}

}  // namespace

std::vector<Trait> WindowTraits(WindowKind kind) {
  Traits traits = SpatialTraits();
  Append(traits, RelationTraits());
  Append(traits, AxisRelationTraits());
  if (kind == WindowKind::kTransposed) {
    Drop(traits, {"input_past_kernel", "leftover", "patches"});
    return traits;
  }
  Drop(traits, {"output_padding", "has_output_padding", "border", "padding_mod_stride",
                "padding_past_input"});
  if (kind == WindowKind::kDepthwise) Drop(traits, {"terms"});
  if (kind == WindowKind::kPool) {
    Drop(traits,
         {"dilation", "max_dilation", "span", "strided_and_dilated", "padding_past_kernel", "terms",
          "same_types", "same_layouts", "scalar_bias", "kernel_zero_point_varies"});
  }
  return traits;
}

std::vector<Trait> ConvTraits(const Operator& op) {
  const WindowKind kind = WindowKindOf(op);
  Traits traits = OperandTraits();
  Append(traits, LayoutTraits(kind));
  traits.push_back(OutputClampTrait());
  Append(traits, ChannelTraits(kind));
  Append(traits, WindowTraits(kind));
  Append(traits, ParameterTraits(op));
  return traits;
}

std::vector<Trait> DenseTraits(const Operator& op) {
  using Op = const DenseOp&;
  const bool is_matmul = op.name == "matmul";
  const std::vector<Fact> usual = {16, 8, 32, 4, 64};
  const Dimension widths = {.real_sizes = {128, 256, 384, 768, 1000, 1280, 3072}};
  Traits traits = OperandTraits();
  Append(traits,
         {OutputClampTrait(),
          Number<DenseOp>("rank", kDrawn, {is_matmul ? 2 : 1, 5}, {2},
                          [](Op dense) { return std::ssize(dense.x.shape()); }),
          AsDimension({.real_sizes = {128, 196, 512}},
                      Meaning("the number of rows in all of the output",
                              Number<DenseOp>("rows", kDrawn, {1, 65}, {1, 4, 2},
                                              [](Op dense) {
                                                return static_cast<int64_t>(
                                                           ElementCount(dense.batch)) *
                                                       dense.rows;
                                              }))),
          AsDimension(widths, Meaning("K, the length of a row of x",
                                      Number<DenseOp>("terms", kDrawn, {1, 1025}, usual,
                                                      [](Op dense) { return dense.terms; }))),
          AsDimension(widths, Number<DenseOp>("output_channels", kDrawn, {1, 257}, usual,
                                              [](Op dense) { return dense.output_channels; }))});
  if (is_matmul) {
    traits.push_back(FlagTrait("batched_weights", kDrawn, [](const Case& input) {
      return ElementCount(PartOfCase<DenseOp>(input).w_batch) > 1;
    }));
    traits.push_back(Flag<DenseOp>("broadcasts_data", [](Op dense) {
      return ElementCount(dense.x_batch) < ElementCount(dense.batch);
    }));
  }
  std::ranges::copy_if(RelationTraits(), std::back_inserter(traits), [](const Trait& trait) {
    return trait.name == "same_types" || trait.name == "scalar_bias" ||
           trait.name == "kernel_zero_point_varies";
  });
  Append(traits, ParameterTraits(op));
  return traits;
}

}  // namespace qverify::generators
