#include "core/operators/convolution.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/operators/families.h"
#include "core/operators/validator.h"
#include "core/support/text.h"

namespace qverify {
namespace {

int64_t KernelExtent(const ConvOp& op, char letter) {
  return op.w.shape()[op.kernel_layout.find(letter)];
}

void ReadOperands(Validator& in, const std::string& usual_kernel_layout, ConvOp& op) {
  op.x = ReadImages(in, "x");
  op.w = ReadImages(in, "w");
  ReadImageSizes(in, op);
  in.Get<std::string>("out_layout", op.data_layout);
  op.out_layout = in.Word("out_layout", {"NCHW", "NHWC"});
  auto& kernel_layout = in.Get<std::string>("kernel_layout", usual_kernel_layout);
  if (!std::ranges::is_permutation(Uppercase(kernel_layout), usual_kernel_layout)) {
    BadAttr("kernel_layout",
            Quoted(kernel_layout) + " is not an order of the letters " + usual_kernel_layout);
  }
  op.kernel_layout = kernel_layout = Uppercase(kernel_layout);
  const std::vector<int64_t> dilation = in.IntList("dilation", {1, kLargestAttr}, 2, 1);
  op.height.kernel = KernelExtent(op, 'H');
  op.width.kernel = KernelExtent(op, 'W');
  op.height.dilation = dilation[0];
  op.width.dilation = dilation[1];
}

void ReadGroups(Validator& in, ConvOp& op) {
  op.groups = in.Int("groups", {1, kLargestAttr}, 1);
  if (op.input_channels % op.groups != 0) {
    BadAttr("groups",
            fmt::format("{} does not divide the {} input channels", op.groups, op.input_channels));
  }
}

void ReadTransposedOutput(Validator& in, size_t axis, ConvExtent& extent) {
  extent.output_padding = in.IntList("output_padding", {0, kLargestAttr}, 2, 0)[axis];
  const int64_t period = std::max(extent.stride, extent.dilation);
  if (extent.output_padding >= period) {
    BadAttr("output_padding",
            fmt::format("{} must be less than the larger of stride and dilation, {}",
                        extent.output_padding, period));
  }
  const int64_t uncropped =
      (extent.input - 1) * extent.stride + extent.span() + extent.output_padding;
  extent.output = uncropped - extent.pad_begin - extent.pad_end;
  if (extent.output < 1) {
    BadAttr("padding", fmt::format("leaves none of the output's {} {}", uncropped,
                                   axis == 0 ? "rows" : "columns"));
  }
}

void FinishConvolution(Validator& in, ConvOp& op) {
  op.terms = op.height.kernel * op.width.kernel * op.group_inputs();
  FinishWeighted(in, op.OutputShape(op.output_channels), op.out_layout.find('C'), op);
  in.AddFact("input_pixels", op.height.input * op.width.input);
  in.AddFact("groups", op.groups);
}

Operation ValidateTransposed(Validator& in) {
  TransposedConvOp op;
  ReadOperands(in, "IOHW", op);
  if (KernelExtent(op, 'I') != op.input_channels) {
    BadInput("w",
             fmt::format("has {} input channels as {}, but x has {} as {}", KernelExtent(op, 'I'),
                         op.kernel_layout, op.input_channels, op.data_layout));
  }
  ReadGroups(in, op);
  op.output_channels = KernelExtent(op, 'O') * op.groups;
  ReadStridesAndPadding(in, op);
  ReadTransposedOutput(in, 0, op.height);
  ReadTransposedOutput(in, 1, op.width);
  FinishConvolution(in, op);
  in.AddFlag("has_output_padding", op.height.output_padding + op.width.output_padding != 0);
  return op;
}

template <class Op>
Operation ValidateForward(Validator& in) {
  Op op;
  op.height.is_forward = op.width.is_forward = true;
  ReadOperands(in, "OIHW", op);
  op.groups = op.input_channels;
  if constexpr (std::is_same_v<Op, PlainConvOp>) ReadGroups(in, op);
  if (KernelExtent(op, 'I') != op.group_inputs()) {
    BadInput("w", fmt::format("has {} input channels as {}, but each group of x has {} as {}",
                              KernelExtent(op, 'I'), op.kernel_layout, op.group_inputs(),
                              op.data_layout));
  }
  op.output_channels = KernelExtent(op, 'O');
  if (op.output_channels % op.groups != 0) {
    BadInput("w", fmt::format("has {} output channels as {}, which the {} groups of x cannot share",
                              op.output_channels, op.kernel_layout, op.groups));
  }
  ReadStridesAndPadding(in, op);
  FinishConvolution(in, op);
  return op;
}

// The pairs of a position on the strided side and a tap that meet the other side.
int64_t Landings(const ConvExtent& extent) {
  int64_t count = 0;
  for (int64_t tap = 0; tap < extent.kernel; ++tap) {
    for (int64_t i = 0; i < (extent.is_forward ? extent.output : extent.input); ++i) {
      if ((extent.is_forward ? extent.Source(i, tap) : extent.Landing(i, tap)) >= 0) ++count;
    }
  }
  return count;
}

int64_t MultiplyAdds(const Case& input) {
  const ConvOp& op = *PartOf<ConvOp>(input.operation());
  const int64_t pairs_of_channels = op.group_inputs() * op.output_channels;
  return op.batch * pairs_of_channels * Landings(op.height) * Landings(op.width);
}

// It lacks the attributes that are named.
Operator ConvRecord(std::string_view name, Validation validate,
                    std::initializer_list<std::string_view> lacking) {
  Operator op = WeightedRecord(name, validate);
  op.attrs.insert(op.attrs.begin(), {{"strides", AttrKind::kIntList, "height, width"},
                                     {"dilation", AttrKind::kIntList, "height, width"},
                                     {"groups", AttrKind::kInt},
                                     {"padding", AttrKind::kIntList, "top, left, bottom, right"},
                                     {"output_padding", AttrKind::kIntList, "bottom, right"},
                                     {"data_layout", AttrKind::kText},
                                     {"out_layout", AttrKind::kText},
                                     {"kernel_layout", AttrKind::kText}});
  std::erase_if(op.attrs,
                [&](const AttrSpec& attr) { return std::ranges::count(lacking, attr.name) > 0; });
  op.facts.insert(op.facts.end(), {{"input_pixels"}, {"groups"}});
  op.multiply_adds = MultiplyAdds;
  return op;
}

}  // namespace

Operator TransposedConvOp::Record() {
  Operator op = ConvRecord("conv2d_transpose", ValidateTransposed, {});
  op.facts.push_back(FactSpec::Flag("has_output_padding"));
  op.usual_profile = "tflite";
  op.follows = "requantize";  // A chip has one requantizer.
  return op;
}

Operator PlainConvOp::Record() {
  return ConvRecord("conv2d", ValidateForward<PlainConvOp>, {"output_padding"});
}

Operator DepthwiseConvOp::Record() {
  return ConvRecord("depthwise_conv2d", ValidateForward<DepthwiseConvOp>,
                    {"output_padding", "groups"});
}

}  // namespace qverify
