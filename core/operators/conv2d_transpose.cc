#include "core/operators/conv2d_transpose.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/operators/validator.h"
#include "core/support/text.h"

namespace qverify {
namespace {

// With tensors of at most 2^28 elements, no formula of the geometry can then overflow.
constexpr int64_t kLargestAttr = RangeOf(DType::kInt32).max;

const Tensor& ReadOperand(const Validator& in, std::string_view name) {
  const Tensor& operand = in.CodesInput(name);
  if (operand.rank() != 4 || operand.size() == 0) {
    BadInput(name, fmt::format("needs 4 positive extents, not {}", ShapeText(operand.shape())));
  }
  return operand;
}

void ReadLayouts(Validator& in, TransposedConvOp& op) {
  op.data_layout = in.Word("data_layout", {"NCHW", "NHWC"});
  in.Get<std::string>("out_layout", op.data_layout);
  op.out_layout = in.Word("out_layout", {"NCHW", "NHWC"});
  auto& kernel_layout = in.Get<std::string>("kernel_layout", "IOHW");
  if (!std::ranges::is_permutation(Uppercase(kernel_layout), std::string_view("IOHW"))) {
    BadAttr("kernel_layout", Quoted(kernel_layout) + " is not an order of the letters IOHW");
  }
  op.kernel_layout = kernel_layout = Uppercase(kernel_layout);
}

int64_t DataExtent(const TransposedConvOp& op, char letter) {
  return op.x.shape()[op.data_layout.find(letter)];
}

int64_t KernelExtent(const TransposedConvOp& op, char letter) {
  return op.w.shape()[op.kernel_layout.find(letter)];
}

void ReadChannels(Validator& in, TransposedConvOp& op) {
  op.batch = DataExtent(op, 'N');
  op.input_channels = DataExtent(op, 'C');
  if (KernelExtent(op, 'I') != op.input_channels) {
    BadInput("w",
             fmt::format("has {} input channels as {}, but x has {} as {}", KernelExtent(op, 'I'),
                         op.kernel_layout, op.input_channels, op.data_layout));
  }
  op.groups = in.Int("groups", {1, kLargestAttr}, 1);
  if (op.input_channels % op.groups != 0) {
    BadAttr("groups",
            fmt::format("{} does not divide the {} input channels", op.groups, op.input_channels));
  }
  op.output_channels = KernelExtent(op, 'O') * op.groups;
}

// `letter` is 'H' or 'W'.
ConvExtent ReadExtent(Validator& in, const TransposedConvOp& op, char letter) {
  const size_t axis = letter == 'H' ? 0 : 1;
  const std::vector<int64_t> padding = in.IntList("padding", {0, kLargestAttr}, 4, 0);
  ConvExtent extent = {
      .input = DataExtent(op, letter),
      .kernel = KernelExtent(op, letter),
      .stride = in.IntList("strides", {1, kLargestAttr}, 2, 1)[axis],
      .dilation = in.IntList("dilation", {1, kLargestAttr}, 2, 1)[axis],
      .pad_begin = padding[axis],
      .pad_end = padding[axis + 2],
      .output_padding = in.IntList("output_padding", {0, kLargestAttr}, 2, 0)[axis],
  };
  const int64_t period = std::max(extent.stride, extent.dilation);
  if (extent.output_padding >= period) {
    BadAttr("output_padding",
            fmt::format("{} must be less than the larger of stride and dilation, {}",
                        extent.output_padding, period));
  }
  const int64_t uncropped = (extent.input - 1) * extent.stride +
                            extent.dilation * (extent.kernel - 1) + 1 + extent.output_padding;
  extent.output = uncropped - extent.pad_begin - extent.pad_end;
  if (extent.output < 1) {
    BadAttr("padding", fmt::format("leaves none of the output's {} {}", uncropped,
                                   letter == 'H' ? "rows" : "columns"));
  }
  return extent;
}

void CheckParameterShapes(Validator& in, int64_t channels) {
  in.RequireScalars({"input_scale", "input_zero_point", "output_scale", "output_zero_point"});
  for (const std::string_view name :
       {"kernel_scale", "kernel_zero_point", "bias", "multiplier", "shift"}) {
    if (!in.HasInput(name)) continue;
    const Shape& shape = in.Input(name).shape();
    if (shape.empty() || shape == Shape{channels}) continue;
    BadInput(name, fmt::format("has shape {}, but must be a scalar or have an entry for each of "
                               "the {} output channels",
                               ShapeText(shape), channels));
  }
}

Tensor ReadBias(const Validator& in) {
  const DType dtype = in.Input("bias").dtype();
  if (dtype == DType::kFloat32) return in.FiniteInput("bias");
  if (dtype == DType::kInt32 || dtype == DType::kInt64) return in.Input("bias");
  BadInput("bias", fmt::format("must be int32, int64 or float32, not {}", Name(dtype)));
}

void AddFacts(Validator& in, const TransposedConvOp& op) {
  const auto is_vector = [&](std::string_view name) {
    return in.HasInput(name) && in.Input(name).rank() != 0;
  };
  const bool per_channel =
      is_vector("kernel_scale") || is_vector("multiplier") || is_vector("shift");
  const std::vector<int64_t> zero_points = op.kernel_zero_point.Ints();
  in.AddFact("granularity", per_channel ? "axis" : "tensor");
  in.AddFact("input", Name(op.x.dtype()));
  in.AddFact("kernel", Name(op.w.dtype()));
  in.AddTypeFact("bias", "bias");
  in.AddFact("elements", op.batch * op.output_channels * op.height.output * op.width.output);
  in.AddFact("input_pixels", op.height.input * op.width.input);
  in.AddFact("groups", op.groups);
  in.AddFlag("has_kernel_zero_point",
             std::ranges::any_of(zero_points, [](int64_t zero_point) { return zero_point != 0; }));
  in.AddFlag("has_output_padding", op.height.output_padding + op.width.output_padding != 0);
}

Operation Validate(Validator& in) {
  TransposedConvOp op;
  op.x = ReadOperand(in, "x");
  op.w = ReadOperand(in, "w");
  ReadLayouts(in, op);
  ReadChannels(in, op);
  op.height = ReadExtent(in, op, 'H');
  op.width = ReadExtent(in, op, 'W');
  op.terms = op.height.kernel * op.width.kernel * (op.input_channels / op.groups);

  CheckParameterShapes(in, op.output_channels);
  op.input_zero_point = in.ZeroPoint("input_zero_point", op.x.dtype());
  op.kernel_zero_point = in.ZeroPoint("kernel_zero_point", op.w.dtype());
  if (in.HasInput("bias")) op.bias = ReadBias(in);
  op.output = in.OutputCodes(DType::kInt32);
  if (Bits(op.output.dtype) < 32) {
    op.rescaling = in.ReadRescaling(op.output.dtype, /*has_kernel_scale=*/true);
  }

  const Shape nchw = {op.batch, op.output_channels, op.height.output, op.width.output};
  const Shape nhwc = {op.batch, op.height.output, op.width.output, op.output_channels};
  in.AddOutput("y", op.output.dtype, op.out_layout == "NCHW" ? nchw : nhwc);
  in.SetChannelAxis(op.out_layout.find('C'));
  AddFacts(in, op);
  return op;
}

// The pairs of an input position and a tap that land inside the output.
int64_t Landings(const ConvExtent& extent) {
  int64_t count = 0;
  for (int64_t tap = 0; tap < extent.kernel; ++tap) {
    for (int64_t input = 0; input < extent.input; ++input) {
      const int64_t output = input * extent.stride + tap * extent.dilation - extent.pad_begin;
      if (0 <= output && output < extent.output) ++count;
    }
  }
  return count;
}

int64_t MultiplyAdds(const Case& input) {
  const auto& op = std::get<TransposedConvOp>(input.operation());
  const int64_t pairs_of_channels = op.input_channels / op.groups * op.output_channels;
  return op.batch * pairs_of_channels * Landings(op.height) * Landings(op.width);
}

}  // namespace

Operator TransposedConvOp::Record() {
  using enum Role;
  return {
      .name = "conv2d_transpose",
      .inputs = {{"x", kCodes},
                 {"w", kWeights},
                 {"input_zero_point", kZeroPoint, "x"},
                 {"kernel_zero_point", kZeroPoint, "w"},
                 {"bias", kBias},
                 {"input_scale", kScale, "x"},
                 {"kernel_scale", kScale, "w"},
                 {"output_scale", kScale, "y"},
                 {"output_zero_point", kZeroPoint, "y"},
                 {"multiplier", kMultiplier, "y"},
                 {"shift", kShift, "y"}},
      .attrs = {{"strides", AttrKind::kIntList, "height, width"},
                {"dilation", AttrKind::kIntList, "height, width"},
                {"groups", AttrKind::kInt},
                {"padding", AttrKind::kIntList, "top, left, bottom, right"},
                {"output_padding", AttrKind::kIntList, "bottom, right"},
                {"data_layout", AttrKind::kText},
                {"out_layout", AttrKind::kText},
                {"kernel_layout", AttrKind::kText},
                {"dtype", AttrKind::kText},
                {"qmin", AttrKind::kInt},
                {"qmax", AttrKind::kInt}},
      .facts = {FactSpec::Granularity(),
                FactSpec::Type("input"),
                FactSpec::Type("kernel"),
                FactSpec::Type("output"),
                FactSpec::TypeOrNone("bias"),
                {"elements"},
                {"input_pixels"},
                {"groups"},
                FactSpec::Flag("has_kernel_zero_point"),
                FactSpec::Flag("has_output_padding")},
      .validate = Validate,
      .usual_profile = "tflite",
      .sample_attrs = {{"dtype", std::string("int8")}},
      .body_units = {"elements", "channels"},
      .follows = "requantize",  // A chip has one requantizer.
      .multiply_adds = MultiplyAdds,
  };
}

}  // namespace qverify
