#include "tools/peers/onednn_variants.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <variant>

namespace qverify::peers {
namespace {

using Description = dnnl::memory::desc;
using Format = dnnl::memory::format_tag;
using Type = dnnl::memory::data_type;
using Offer = std::function<void(Variant)>;

const dnnl::engine& Engine() {
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  return engine;
}

dnnl::stream& Stream() {
  static dnnl::stream stream(Engine());
  return stream;
}

std::optional<Type> TypeOf(DType dtype) {
  static const std::map<DType, Type> types = {{DType::kFloat32, Type::f32},
                                              {DType::kInt32, Type::s32},
                                              {DType::kInt8, Type::s8},
                                              {DType::kUInt8, Type::u8}};
  const auto found = types.find(dtype);
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

dnnl::memory Allocate(Variant& variant, const Description& description) {
  return {description, Engine(), variant.buffers.emplace_back(description.get_size()).data()};
}

// Each byte is XORed with `flip`.
dnnl::memory Copy(Variant& variant, const Description& description, const Tensor& tensor,
                  std::byte flip = {}) {
  const dnnl::memory memory = Allocate(variant, description);
  std::ranges::transform(tensor.bytes(), static_cast<std::byte*>(memory.get_data_handle()),
                         [&](std::byte byte) { return byte ^ flip; });
  return memory;
}

void SetVector(Variant& variant, int argument, const Tensor& values) {
  const Description description({static_cast<int64_t>(values.size())}, *TypeOf(values.dtype()),
                                Format::a);
  variant.arguments[argument] = Copy(variant, description, values);
}

// The scales and the zero point of one argument. A vector of scales lies along the axes of `mask`.
struct Quantization {
  int argument = 0;
  Tensor scale;
  int32_t zero_point = 0;
  int mask = 0;
};

dnnl::primitive_attr Describe(const std::vector<Quantization>& quantizations) {
  dnnl::primitive_attr attributes;
  for (const auto& [argument, scale, zero_point, mask] : quantizations) {
    attributes.set_scales_mask(argument, scale.size() > 1 ? mask : 0);
    if (zero_point != 0) attributes.set_zero_points_mask(argument, 0);
  }
  return attributes;
}

void Supply(const std::vector<Quantization>& quantizations, Variant& variant) {
  for (const auto& [argument, scale, zero_point, mask] : quantizations) {
    SetVector(variant, DNNL_ARG_ATTR_SCALES | argument, scale);
    SetVector(variant, DNNL_ARG_ATTR_ZERO_POINTS | argument, Tensor::Scalar(zero_point));
  }
}

int32_t FirstOf(const Tensor& zero_points) { return static_cast<int32_t>(zero_points.IntAt(0)); }

// Its fast reorders have one zero point, even where each channel has a scale.
void OfferReorder(const Tensor& x, DType output, const Placement& placement,
                  const std::vector<Quantization>& quantizations, const Offer& offer) {
  if (!TypeOf(x.dtype()) || !TypeOf(output) || placement.granularity == Granularity::kBlock) return;
  Variant variant = {.is_same = placement.granularity == Granularity::kTensor};
  const dnnl::memory from = Copy(variant, {x.shape(), *TypeOf(x.dtype()), Format::ab}, x);
  const dnnl::memory to = Allocate(variant, {x.shape(), *TypeOf(output), Format::ab});
  const dnnl::reorder::primitive_desc reorder(from, to, Describe(quantizations));
  variant.name = reorder.impl_info_str();
  variant.primitive = dnnl::reorder(reorder);
  variant.arguments = {{DNNL_ARG_SRC, from}, {DNNL_ARG_DST, to}};
  Supply(quantizations, variant);
  offer(std::move(variant));
}

void OfferAll(const QuantizeOp& op, const Offer& offer) {
  const int mask = 1 << op.placement.axis;
  OfferReorder(op.x, op.output.dtype, op.placement,
               {{DNNL_ARG_DST, op.scale, FirstOf(op.zero_point), mask}}, offer);
}

void OfferAll(const DequantizeOp& op, const Offer& offer) {
  const int mask = 1 << op.placement.axis;
  OfferReorder(op.x, op.output, op.placement,
               {{DNNL_ARG_SRC, op.scale, FirstOf(op.zero_point), mask}}, offer);
}

void OfferAll(const RequantizeOp& op, const Offer& offer) {
  const auto& scales = std::get<ScaleRatio>(op.rescaling.ratio);
  OfferReorder(op.x, op.output.dtype, op.placement,
               {{DNNL_ARG_SRC, scales.input, FirstOf(op.input_zero_point)},
                {DNNL_ARG_DST, scales.output, FirstOf(op.rescaling.output_zero_point)}},
               offer);
}

// A layer whose data is given to oneDNN as `data`, which may differ in sign from the case's.
template <class Primitive>
class Convolution {
  using Choice = Primitive::primitive_desc;
  static constexpr bool kIsForward = std::is_same_v<Primitive, dnnl::convolution_forward>;

 public:
  Convolution(const ConvOp& op, Type data, bool has_zero_point)
      : op_(op),
        scales_(std::get<ScaleRatio>(op.rescaling->ratio)),
        data_(data),
        has_zero_point_(has_zero_point),
        flips_data_(data != TypeOf(op.x.dtype())),
        flips_weights_(op.w.dtype() == DType::kUInt8) {}

  // Its first implementation is often not its fastest. Its reference code takes minutes, and
  // so do the implementations that wrap a convolution, which leave zero points to that code.
  void OfferAll(const Offer& offer) const {
    Choice choice = FirstChoice();
    for (bool more = static_cast<bool>(choice); more; more = choice.next_impl()) {
      const std::string name = choice.impl_info_str();
      const bool is_slow =
          name.find("ref") != std::string::npos || (has_zero_point_ && name.starts_with("conv:"));
      if (!is_slow) offer(Make(choice));
    }
  }

 private:
  Description Image(int64_t channels, int64_t ConvExtent::* size, Type type) const {
    return {{op_.batch, channels, op_.height.*size, op_.width.*size},
            type,
            op_.data_layout == "NCHW" ? Format::nchw : Format::nhwc};
  }

  Description GivenWeights() const {
    const std::array<int64_t, 4> steps = StepsOf(op_.w.shape(), op_.kernel_layout, "OIHW");
    dnnl::memory::dims sizes = {op_.group_outputs(), op_.group_inputs(), op_.height.kernel,
                                op_.width.kernel};
    dnnl::memory::dims pitches(steps.begin(), steps.end());
    if (op_.groups > 1) {
      pitches.insert(pitches.begin(), kIsForward ? sizes[0] * steps[0] : sizes[1] * steps[1]);
      sizes.insert(sizes.begin(), op_.groups);
    }
    return {sizes, Type::s8, pitches};
  }

  std::vector<Quantization> Quantizations() const {
    const int32_t shift = data_ == Type::u8 ? 128 : -128;
    const int32_t zero_point = FirstOf(op_.input_zero_point) + (flips_data_ ? shift : 0);
    return {{DNNL_ARG_SRC, scales_.input, has_zero_point_ ? zero_point : 0},
            {DNNL_ARG_WEIGHTS, scales_.kernel, 0, op_.groups > 1 ? 3 : 1},
            {DNNL_ARG_DST, scales_.output, FirstOf(op_.rescaling->output_zero_point)}};
  }

  Choice FirstChoice() const {
    const ConvExtent& h = op_.height;
    const ConvExtent& w = op_.width;
    return {
        Engine(),
        dnnl::prop_kind::forward_inference,
        kIsForward ? dnnl::algorithm::convolution_direct : dnnl::algorithm::deconvolution_direct,
        Image(op_.input_channels, &ConvExtent::input, data_),
        Description(GivenWeights().get_dims(), Type::s8, Format::any),
        Description({op_.output_channels}, Type::f32, Format::a),
        Image(op_.output_channels, &ConvExtent::output, *TypeOf(op_.output.dtype)),
        {h.stride, w.stride},
        {h.dilation - 1, w.dilation - 1},
        {h.pad_begin, w.pad_begin},
        {h.pad_end - h.output_padding, w.pad_end - w.output_padding},
        Describe(Quantizations()),
        /*allow_empty=*/true};
  }

  Tensor RealBias() const {
    std::vector<double> bias =
        op_.bias ? op_.bias->Floats() : std::vector<double>(op_.output_channels);
    for (size_t channel = 0; channel < bias.size(); ++channel) {
      bias[channel] *=
          scales_.input.FloatAt(0) * scales_.kernel.FloatAt(channel % scales_.kernel.size());
    }
    return Tensor::OfFloats(DType::kFloat32, {op_.output_channels}, bias);
  }

  Variant Make(const Choice& choice) const {
    const auto top_bit = [](bool flips) { return std::byte{flips ? uint8_t{0x80} : uint8_t{0}}; };
    Variant variant = {.name = choice.impl_info_str(),
                       .primitive = Primitive(choice),
                       // It has no kernel zero point, so that counts as 128.
                       .is_same = has_zero_point_ && !flips_weights_};
    variant.name += data_ == Type::u8 ? ", uint8 data" : ", int8 data";
    if (!has_zero_point_) variant.name += ", no input zero point";
    dnnl::memory given = Copy(variant, GivenWeights(), op_.w, top_bit(flips_weights_));
    dnnl::memory packed = Allocate(variant, choice.weights_desc());
    dnnl::reorder(given, packed).execute(Stream(), given, packed);
    variant.arguments = {
        {DNNL_ARG_SRC, Copy(variant, choice.src_desc(), op_.x, top_bit(flips_data_))},
        {DNNL_ARG_WEIGHTS, packed},
        {DNNL_ARG_DST, Allocate(variant, choice.dst_desc())}};
    SetVector(variant, DNNL_ARG_BIAS, RealBias());
    Supply(Quantizations(), variant);
    return variant;
  }

  const ConvOp& op_;
  const ScaleRatio& scales_;
  Type data_;
  bool has_zero_point_;
  bool flips_data_;
  bool flips_weights_;
};

template <class Primitive>
void OfferLayer(const ConvOp& op, const Offer& offer) {
  if (Bits(op.x.dtype()) != 8) return;
  // A layer that it cannot run with a zero point is still timed without.
  bool offered = false;
  for (const bool has_zero_point : {true, false}) {
    if (offered) return;
    for (const Type data : {Type::u8, Type::s8}) {
      Convolution<Primitive>(op, data, has_zero_point).OfferAll([&](Variant variant) {
        offered = true;
        offer(std::move(variant));
      });
    }
  }
}

// A dense layer is a row of pixels.
ConvOp AsConvolution(const DenseOp& dense) {
  ConvOp op;
  static_cast<WeightedOp&>(op) = dense;
  op.w = dense.w.Reshaped({dense.w.shape().at(0), 1, 1, dense.w.shape().at(1)});
  op.kernel_layout = dense.weights_channel_axis == 0 ? "OHWI" : "IHWO";
  op.input_channels = dense.terms;
  op.width.input = op.width.output = dense.rows;
  return op;
}

// It has no fake quantization, and the suite times no other layers beside it.
template <class Op>
void OfferAll(const Op& op, const Offer& offer) {
  if constexpr (std::is_same_v<Op, TransposedConvOp>) {
    OfferLayer<dnnl::deconvolution_forward>(op, offer);
  } else if constexpr (std::is_base_of_v<ConvOp, Op>) {
    OfferLayer<dnnl::convolution_forward>(op, offer);
  } else if constexpr (std::is_base_of_v<DenseOp, Op>) {
    OfferLayer<dnnl::convolution_forward>(AsConvolution(op), offer);
  }
}

}  // namespace

void Variant::Run() const {
  primitive.execute(Stream(), arguments);
  Stream().wait();
}

void ForEachVariant(const Case& input, const Offer& offer) {
  std::visit([&](const auto& op) { OfferAll(op, offer); }, input.operation());
}

}  // namespace qverify::peers
