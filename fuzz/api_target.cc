// A program that uses the library, with arguments that are often wrong. Every call must come back
// without an exception, and give the same bits on every Highway target.

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <stdexcept>

#include "core/profile.h"
#include "fuzz/target.h"
#include "optimized/api/api.h"
#include "properties/generators/dice.h"

namespace qverify::fuzz {
namespace {

using api::QuantizedTensor;

class ApiProgram {
 public:
  ApiProgram(Bytes bytes, api::Target target) : dice_(bytes), target_(target) {}

  // All that its calls returned.
  std::string Run() && {
    const auto& profiles = BuiltinProfiles();
    device_ = *api::Device::WithProfile(profiles[dice_.Index(profiles.size())]->name, target_);
    (this->*dice_.OneOf({&ApiProgram::UseTensor, &ApiProgram::UseQuantizer,
                         &ApiProgram::UseConvolution, &ApiProgram::UseFakeQuant,
                         &ApiProgram::UseStrategy}))();
    return std::move(trace_);
  }

 private:
  // Mostly from `least` to `most`.
  int64_t Integer(int64_t least, int64_t most) {
    if (dice_.Chance(1, 40))
      return dice_.OneOf<int64_t>({0, -1, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN});
    return dice_.Between(least, most);
  }

  static float Real(Dice& dice) {
    if (dice.Chance(1, 30))
      return std::bit_cast<float>(static_cast<uint32_t>(dice.UpTo(UINT32_MAX)));
    if (dice.Chance(1, 200)) return dice.OneOf({INFINITY, NAN, -0.0F, 1e-45F, 3e38F});
    return static_cast<float>(dice.Offset(600)) / 64;
  }

  DType Type() {
    return dice_.Chance(1, 2) ? kDTypes[dice_.Index(kDTypes.size())].dtype : DType::kInt8;
  }

  Shape SmallShape(size_t rank) {
    Shape shape(rank);
    for (int64_t& extent : shape)
      extent = dice_.Chance(1, 40) ? 0 : dice_.Between(1, rank == 1 ? 90 : 5);
    return shape;
  }

  Tensor Data(const Shape& shape) {
    const DType dtype =
        dice_.Chance(1, 6) ? dice_.OneOf({DType::kFloat16, DType::kBFloat16}) : DType::kFloat32;
    const int exponent = dice_.Chance(1, 4) ? static_cast<int>(dice_.Offset(140)) : 0;
    Dice own = dice_.Fork();
    std::vector<double> values(ElementCount(shape));
    for (double& value : values) value = std::ldexp(Real(own), exponent);
    return Tensor::OfFloats(dtype, shape, values);
  }

  api::Scheme AnyScheme() {
    api::Scheme scheme =
        dice_.OneOf({api::Scheme::Affine(DType::kInt8), api::Scheme::Symmetric(DType::kInt8),
                     api::Scheme::Binary(), api::Scheme::Ternary()});
    if (!scheme.keeps_only_signs())
      scheme = scheme.mode == api::Mode::kAffine ? api::Scheme::Affine(Type())
                                                 : api::Scheme::Symmetric(Type());
    scheme.sharing = static_cast<api::Sharing>(dice_.UpTo(3));
    if (scheme.sharing != api::Sharing::kTensor) scheme.axis = Integer(0, 2);
    if (scheme.sharing > api::Sharing::kChannel) scheme.run = Integer(1, 5);
    if (dice_.Chance(1, 8)) scheme.range = {Integer(-130, 0), Integer(0, 130)};
    return scheme;
  }

  void Note(const Tensor& tensor) {
    for (size_t i = 0; i < tensor.size(); ++i)
      trace_ += (std::isnan(tensor.FloatAt(i)) ? "nan" : std::to_string(tensor.BitsAt(i))) + " ";
  }

  void Note(const QuantizedTensor& tensor) {
    Note(tensor.Codes());
    for (const float scale : tensor.params().scales) Note(Tensor::Scalar(scale));
    Succeeds(tensor.Dequantize());
    const auto again = QuantizedTensor::FromData(tensor.ToData(), tensor.device());
    if (!again.ok() || again->Codes() != tensor.Codes())
      throw std::logic_error("a tensor's data does not give the tensor back");
  }

  bool Succeeds(api::Status status) {
    trace_ += status.message();
    return status.ok();
  }

  template <class T>
  bool Succeeds(const api::Result<T>& result) {
    if constexpr (std::is_same_v<T, Tensor> || std::is_same_v<T, QuantizedTensor>) {
      if (result.ok()) Note(*result);
    }
    return Succeeds(result.status());
  }

  api::Result<QuantizedTensor> Quantized(const Shape& shape, const api::Scheme& scheme) {
    const Tensor x = Data(shape);
    api::Result<api::QParams> params = api::ChooseParams(x, scheme, device_);
    if (!params.ok()) return params.status();
    if (!params->scales.empty() && dice_.Chance(1, 8)) params->scales[0] = Real(dice_);
    if (dice_.Chance(1, 12))
      params->zero_points.assign(params->scales.size(), static_cast<int32_t>(Integer(-200, 200)));
    return QuantizedTensor::Quantize(x, scheme, *params, device_,
                                     static_cast<api::RequireGrad>(dice_.UpTo(1)));
  }

  void UseTensor() {
    const Shape shape = SmallShape(dice_.UpTo(4));
    const auto tensor = Quantized(shape, AnyScheme());
    if (!Succeeds(tensor)) return;
    Succeeds(tensor->Dequantize(Type()));
    Succeeds(tensor->Backward(Data(shape)));
    Succeeds(tensor->Reshape({Integer(1, 5), Integer(-1, 5)}));
    Succeeds(api::ToBurnJson(tensor->ToData()));
    api::QuantizedData data = tensor->ToData();
    data.shape.push_back(Integer(1, 2));
    Succeeds(QuantizedTensor::FromData(data, device_));
  }

  void UseQuantizer() {
    api::QuantConfigBuilder builder;
    builder.scheme(static_cast<api::QScheme>(dice_.UpTo(9)));
    builder.observer(static_cast<api::ObserverKind>(dice_.UpTo(5)));
    builder.backend(static_cast<api::Backend>(dice_.UpTo(3)));
    builder.fake_quant(dice_.Chance(1, 2));
    builder.reduce_range(dice_.Chance(1, 4));
    if (dice_.Chance(1, 2)) builder.dtype(Type());
    if (dice_.Chance(1, 4)) builder.channel_axis(Integer(0, 2));
    if (dice_.Chance(1, 6)) builder.group_size(Integer(1, 5));
    if (dice_.Chance(1, 6)) builder.range({Integer(-130, 0), Integer(0, 130)});
    if (dice_.Chance(1, 6)) builder.eps(Real(dice_));
    if (dice_.Chance(1, 6)) builder.percentile(50 + 6 * Real(dice_));
    const auto config = builder.build();
    if (!Succeeds(config)) return;
    auto quantizer =
        api::Quantizer::Create(*config, dice_.OneOf({"", "attention", "output"}), target_);
    if (!Succeeds(quantizer)) return;
    const Shape shape = SmallShape(dice_.Between(1, 2));
    for (uint64_t batches = dice_.UpTo(3); batches > 0; --batches)
      Succeeds(quantizer->Observe(Data(shape)));
    const auto output = quantizer->Quantize(Data(shape));
    if (!Succeeds(output)) return;
    if (output->quantized) Note(*output->quantized);
    if (output->real) Note(*output->real);
  }

  api::ConvOptions AnyConvOptions(const Shape& data, const Shape& kernel) {
    // Only a small or an impossible output is quick.
    const auto small = [&](int64_t least) {
      return dice_.Chance(1, 40) ? dice_.OneOf<int64_t>({-1, 0, INT64_MAX, INT64_MIN})
                                 : dice_.Between(least, 3);
    };
    if (dice_.Chance(1, 5)) {
      const Shape output = {data[0], Integer(1, 9), Integer(1, 9), kernel[0]};
      const auto padding = static_cast<api::Padding>(dice_.UpTo(1));
      if (const auto options =
              api::TfLiteConvOptions(data, kernel, output, padding, {small(1), small(1)});
          Succeeds(options) && output[1] < 99 && output[2] < 99)
        return *options;
    }
    api::ConvOptions options = {.strides = {small(1), small(1)},
                                .padding = {small(0) / 2},
                                .dilation = {small(1), small(1)}};
    if (dice_.Chance(1, 6)) options.groups = Integer(1, 4);
    if (dice_.Chance(1, 6)) options.output_padding = {small(0), small(0)};
    if (dice_.Chance(1, 6)) options.out_layout = dice_.OneOf({"NHWC", "NCHW", "N"});
    return options;
  }

  void UseConvolution() {
    const Shape data = SmallShape(4);
    Shape kernel = SmallShape(4);
    if (!dice_.Chance(1, 8)) kernel[0] = data[1];
    const auto x = Quantized(data, api::Scheme::Affine(Type()));
    const auto w =
        Quantized(kernel, dice_.Chance(1, 3) ? AnyScheme()
                                             : api::Scheme::Symmetric(DType::kInt8).PerChannel(1));
    if (!Succeeds(x) || !Succeeds(w)) return;
    api::ConvOutput output;
    if (dice_.Chance(2, 3))
      output = {Type(), std::fabs(Real(dice_)), static_cast<int32_t>(Integer(-3, 3))};
    if (dice_.Chance(1, 3)) output.bias = Data({kernel[1]});
    Succeeds(api::Conv2dTranspose(*x, *w, AnyConvOptions(data, kernel), output));
  }

  void UseFakeQuant() {
    const Shape shape = SmallShape(dice_.UpTo(3));
    const api::FakeQuantOptions options = {Real(dice_), Real(dice_), Integer(2, 16),
                                           dice_.Chance(1, 2)};
    const Tensor x = Data(shape);
    Succeeds(api::FakeQuantWithMinMaxArgs(x, options, device_));
    Succeeds(api::FakeQuantWithMinMaxArgsGradient(Data(shape), x, options, device_));
  }

  void UseStrategy() {
    const float min = Real(dice_);
    const auto strategy = api::AffineQuantization<double, int16_t>::FromRange(min, Real(dice_));
    if (!Succeeds(strategy)) return;
    trace_ += strategy->ToJson();
    const auto codes = strategy->Quantize(Data(SmallShape(1)).Floats(), target_);
    if (Succeeds(codes) && Succeeds(strategy->Dequantize(*codes, target_)))
      Succeeds(api::MakeTensor(*codes, {std::ssize(*codes)}));
  }

  Dice dice_;
  api::Target target_;
  api::Device device_;
  std::string trace_;
};

}  // namespace

InputResult RunApi(Bytes bytes) {
  static const std::vector<api::Target> kTargets = api::Target::Supported();
  const std::string best = ApiProgram(bytes, kTargets.front()).Run();
  for (const api::Target target : std::span(kTargets).subspan(1)) {
    const std::string other = ApiProgram(bytes, target).Run();
    if (other != best)
      return InputResult::Failed(
          fmt::format("the library's results depend on the target\n{}\n{}", best, other));
  }
  return {};
}

}  // namespace qverify::fuzz
