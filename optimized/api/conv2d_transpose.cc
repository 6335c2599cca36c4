#include "optimized/api/conv2d_transpose.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "optimized/api/internal/engine.h"

namespace qverify::api {
namespace {

using Ints = std::vector<int64_t>;

constexpr IntRange kPositiveInt32 = {1, RangeOf(DType::kInt32).max};

// Top, left, bottom, right.
Result<Ints> FourSides(const Ints& padding) {
  if (padding.size() == 1) return Ints(4, padding[0]);
  if (padding.size() == 2) return Ints{padding[0], padding[1], padding[0], padding[1]};
  if (padding.size() == 4) return padding;
  return Status::Invalid("padding needs 1, 2 or 4 numbers");
}

Attrs GeometryAttrs(const ConvOptions& options, const Ints& padding) {
  const auto list = [](HeightWidth pair) { return Ints{pair[0], pair[1]}; };
  return {{"strides", list(options.strides)},
          {"dilation", list(options.dilation)},
          {"output_padding", list(options.output_padding)},
          {"padding", padding},
          {"groups", options.groups},
          {"data_layout", options.data_layout},
          {"kernel_layout", options.kernel_layout},
          {"out_layout", options.out_layout.empty() ? options.data_layout : options.out_layout}};
}

// The raw convolution of the codes, which validates the geometry before anything relies on it.
Result<Case> GeometryCase(const QuantizedTensor& x, const QuantizedTensor& w,
                          const ConvOptions& options) {
  const Result<Ints> padding = FourSides(options.padding);
  if (!padding.ok()) return padding.status();
  return internal::MakeCase(
      {"conv2d_transpose", GeometryAttrs(options, *padding), {{"x", x.Codes()}, {"w", w.Codes()}}},
      {{"inputs.x", "x needs 4 positive extents and at most 16 bits"},
       {"inputs.w", "w needs 4 positive extents, at most 16 bits, and x's channels along I"},
       {"attrs.data_layout", "data_layout must be NCHW or NHWC"},
       {"attrs.out_layout", "out_layout must be NCHW or NHWC"},
       {"attrs.kernel_layout", "kernel_layout must be an order of the letters IOHW"},
       {"attrs.groups", "groups must divide the input channels"},
       {"attrs.strides", "strides must be from 1 to 2^31 - 1"},
       {"attrs.dilation", "dilation must be from 1 to 2^31 - 1"},
       {"attrs.padding", "padding must not be negative, and must leave some output"},
       {"attrs.output_padding", "output_padding must be from 0 to below the stride or dilation"},
       {"outputs.y", "the output would have over 2^28 elements"}});
}

Status CheckDeclaredSizes(const TransposedConvOp& op, const ConvOptions& options) {
  if (options.channels && *options.channels != op.output_channels) {
    return Status::Invalid("channels must be groups times the kernel's extent along O");
  }
  if (options.kernel_size &&
      *options.kernel_size != HeightWidth{op.height.kernel, op.width.kernel}) {
    return Status::Invalid("kernel_size must be the kernel's height and width");
  }
  return {};
}

// One entry if w is per-tensor, and otherwise one for each output channel of all groups.
Result<QParams> KernelParams(const QuantizedTensor& w, const TransposedConvOp& op) {
  const Scheme& scheme = w.scheme();
  if (scheme.sharing == Sharing::kTensor) return w.params();
  const char letter = op.kernel_layout[scheme.axis];
  const bool follows_outputs = letter == 'O' || (letter == 'I' && op.groups == op.input_channels);
  if (scheme.sharing == Sharing::kBlock || !follows_outputs) {
    return Status::Invalid("the parameters of w may vary only with the output channel");
  }
  const int64_t group_outputs = op.output_channels / op.groups;
  QParams params;
  for (int64_t channel = 0; channel < op.output_channels; ++channel) {
    const int64_t index = letter == 'O' ? channel % group_outputs : channel / group_outputs;
    const auto slice = static_cast<size_t>(index / scheme.run);
    params.scales.push_back(w.params().scales[slice]);
    params.zero_points.push_back(w.params().zero_points[slice]);
  }
  return params;
}

bool IsRaw(const ConvOutput& output) { return Bits(output.dtype) >= 32; }

Status CheckOutput(const ConvOutput& output) {
  const Scheme scheme = {.dtype = output.dtype, .range = output.range};
  if (const Status status = scheme.Validate(); !status.ok()) return status;
  if (IsRaw(output) && (output.scale || output.zero_point != 0)) {
    return Status::Invalid("an int32 or int64 output takes no scale or zero point");
  }
  if (!IsRaw(output) && !(output.scale > 0 && std::isfinite(*output.scale))) {
    return Status::Invalid("an output of under 32 bits needs a finite scale above 0");
  }
  return {};
}

void AddArithmeticInputs(const QParams& x, const QParams& w, const Shape& w_shape,
                         const ConvOutput& output, CaseData& data) {
  const IntRange range = output.range.value_or(RangeOf(output.dtype));
  data.attrs["dtype"] = std::string(Name(output.dtype));
  data.attrs["qmin"] = range.min;
  data.attrs["qmax"] = range.max;
  data.inputs["input_zero_point"] = Tensor::Scalar(x.zero_points[0]);
  data.inputs["kernel_zero_point"] = *MakeTensor(w.zero_points, w_shape);
  if (output.bias) data.inputs["bias"] = *output.bias;
  if (IsRaw(output)) return;
  data.inputs["input_scale"] = Tensor::Scalar(x.scales[0]);
  data.inputs["kernel_scale"] = *MakeTensor(w.scales, w_shape);
  data.inputs["output_scale"] = Tensor::Scalar(*output.scale);
  data.inputs["output_zero_point"] = Tensor::Scalar(output.zero_point);
}

QParams OutputParams(const QParams& x, const QParams& w, const ConvOutput& output) {
  if (!IsRaw(output)) return {{*output.scale}, {output.zero_point}};
  QParams params = {w.scales};
  for (float& scale : params.scales) scale *= x.scales[0];
  return params;
}

struct AxisPadding {
  int64_t begin = 0;
  int64_t end = 0;
  int64_t output_padding = 0;
};

// TensorFlow Lite pads as the forward convolution from the output to the input would.
Result<AxisPadding> TfLitePadding(int64_t input, int64_t kernel, int64_t output, int64_t stride,
                                  Padding padding) {
  const int64_t reach = padding == Padding::kSame ? 1 : kernel;
  if ((output + stride - reach) / stride != input) {
    return Status::Invalid("convolving the output shape would not give the input's");
  }
  const int64_t uncropped = (input - 1) * stride + kernel;
  const int64_t begin = std::max<int64_t>(uncropped - output, 0) / 2;
  const int64_t rest = uncropped - begin - output;
  return AxisPadding{begin, std::max<int64_t>(rest, 0), std::max<int64_t>(-rest, 0)};
}

bool ArePositive(std::span<const int64_t> values) {
  return std::ranges::all_of(values, [](int64_t value) { return kPositiveInt32.Contains(value); });
}

}  // namespace

Result<ConvOptions> TfLiteConvOptions(const Shape& data, const Shape& kernel, const Shape& output,
                                      Padding padding, HeightWidth strides) {
  for (const Shape* shape : {&data, &kernel, &output}) {
    if (shape->size() != 4 || !ArePositive(*shape)) {
      return Status::Invalid("each shape needs 4 extents from 1 to 2^31 - 1");
    }
  }
  if (!ArePositive(strides)) return Status::Invalid("strides must be from 1 to 2^31 - 1");
  if (output[0] != data[0] || output[3] != kernel[0]) {
    return Status::Invalid("the output needs the batch of the data and the channels of the kernel");
  }
  const auto rows = TfLitePadding(data[1], kernel[1], output[1], strides[0], padding);
  if (!rows.ok()) return rows.status();
  const auto columns = TfLitePadding(data[2], kernel[2], output[2], strides[1], padding);
  if (!columns.ok()) return columns.status();
  return ConvOptions{.strides = strides,
                     .padding = {rows->begin, columns->begin, rows->end, columns->end},
                     .channels = kernel[0],
                     .kernel_size = HeightWidth{kernel[1], kernel[2]},
                     .data_layout = "NHWC",
                     .kernel_layout = "OHWI",
                     .output_padding = {rows->output_padding, columns->output_padding}};
}

Result<QuantizedTensor> Conv2dTranspose(const QuantizedTensor& x, const QuantizedTensor& w,
                                        const ConvOptions& options, const ConvOutput& output) {
  if (x.scheme().sharing != Sharing::kTensor) return Status::Invalid("x must be per-tensor");
  if (const Status status = CheckOutput(output); !status.ok()) return status;
  const Result<Case> geometry = GeometryCase(x, w, options);
  if (!geometry.ok()) return geometry.status();
  const auto& op = std::get<TransposedConvOp>(geometry->operation());
  if (const Status status = CheckDeclaredSizes(op, options); !status.ok()) return status;
  const Result<QParams> w_params = KernelParams(w, op);
  if (!w_params.ok()) return w_params.status();

  const bool per_channel = w.scheme().sharing != Sharing::kTensor;
  CaseData data = geometry->data();
  AddArithmeticInputs(x.params(), *w_params, per_channel ? Shape{op.output_channels} : Shape{},
                      output, data);
  const Result<Tensor> codes = internal::Compute(
      std::move(data),
      {{"inputs.bias", "bias needs an int32, int64 or finite float32 for each output channel"},
       {"inputs.output_zero_point", "the output's zero point must fit its type"}},
      x.device());
  if (!codes.ok()) return codes.status();

  Scheme scheme = {.dtype = output.dtype, .range = output.range};
  if (IsRaw(output) && per_channel) scheme = scheme.PerChannel(op.out_layout.find('C'));
  return QuantizedTensor::FromCodes(*codes, scheme, OutputParams(x.params(), *w_params, output),
                                    x.device());
}

}  // namespace qverify::api
