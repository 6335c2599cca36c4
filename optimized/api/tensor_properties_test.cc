// Quantized tensors against the reference, on every target.
#include <algorithm>

#include "core/numbers/float_bits.h"
#include "optimized/api/internal/property_support.h"

namespace qverify::api::internal {
namespace {

using Ints = std::vector<int64_t>;

std::string AnyProfile() {
  return OneOf<std::string>({"burn", "torsh", "pytorch", "tflite", "xnnpack", "tvm", "exact"});
}

Shape AnyShape() {
  Shape shape(static_cast<size_t>(Between(1, 3)));
  for (int64_t& extent : shape) extent = Between(1, shape.size() == 1 ? 150 : 7);
  return shape;
}

Scheme AnyScheme(const Shape& shape) {
  const auto dtype = OneOf<DType>({DType::kInt8, DType::kUInt8, DType::kInt4, DType::kUInt4,
                                   DType::kInt2, DType::kUInt2, DType::kInt16, DType::kInt32});
  const Scheme scheme = Between(0, 1) == 0 ? Scheme::Affine(dtype) : Scheme::Symmetric(dtype);
  const auto axis = static_cast<size_t>(Between(0, std::ssize(shape) - 1));
  const int64_t run = Between(1, 5);
  return OneOf<Scheme>(
      {scheme, scheme.PerChannel(axis), scheme.PerGroup(axis, run), scheme.PerBlock(axis, run)});
}

// From the definitions of Sharing.
size_t SliceOf(size_t element, const Shape& shape, const Scheme& scheme) {
  if (scheme.sharing == Sharing::kTensor) return 0;
  Ints place = Coordinates(shape, element);
  place[scheme.axis] /= scheme.run;
  if (scheme.sharing != Sharing::kBlock) return static_cast<size_t>(place[scheme.axis]);
  const Shape blocks = Must(scheme.ParamShape(shape));
  int64_t slice = 0;
  for (size_t i = 0; i < blocks.size(); ++i) slice = slice * blocks[i] + place[i];
  return static_cast<size_t>(slice);
}

// Data at and next to ties, some of it beyond the range.
struct Sample {
  Sample() : shape(AnyShape()), scheme(AnyScheme(shape)) {
    const IntRange codes = {std::max<int64_t>(scheme.codes().min, -40000),
                            std::min<int64_t>(scheme.codes().max, 40000)};
    const bool centred = scheme.mode == Mode::kSymmetric && IsSigned(scheme.dtype);
    for (size_t i = 0; i < ElementCount(Must(scheme.ParamShape(shape))); ++i) {
      params.scales.push_back(AnyScale());
      params.zero_points.push_back(centred ? 0
                                           : static_cast<int32_t>(Between(codes.min, codes.max)));
    }
    std::vector<double> values(ElementCount(shape));
    for (size_t i = 0; i < values.size(); ++i) {
      const size_t slice = SliceOf(i, shape, scheme);
      const int64_t level =
          OneOf<int64_t>({codes.min - 1, codes.max, codes.max + 2, Between(codes.min, codes.max)});
      const double tie = static_cast<double>(level - params.zero_points[slice]) + 0.5;
      values[i] = Neighbour(DType::kFloat32, tie * params.scales[slice], Between(-1, 1));
    }
    x = Tensor::OfFloats(DType::kFloat32, shape, values);
  }

  // Gives every element its own parameters, so that the reference knows nothing of slices.
  CaseData CaseOf(const std::string& op, const Tensor& input) const {
    CaseData data = {op, {}, {{"x", input}}};
    std::vector<float> scales = params.scales;
    std::vector<int32_t> zero_points = params.zero_points;
    Shape param_shape;
    if (scheme.sharing != Sharing::kTensor) {
      param_shape = {static_cast<int64_t>(x.size())};
      data.inputs["x"] = input.Reshaped(param_shape);
      data.attrs["axis"] = int64_t{0};
      scales.resize(x.size());
      zero_points.resize(x.size());
      for (size_t i = 0; i < x.size(); ++i) {
        scales[i] = params.scales[SliceOf(i, shape, scheme)];
        zero_points[i] = params.zero_points[SliceOf(i, shape, scheme)];
      }
    }
    data.inputs["scale"] = Must(MakeTensor(scales, param_shape));
    data.inputs["zero_point"] = Must(MakeTensor(zero_points, param_shape));
    return data;
  }

  Tensor Codes(const std::string& profile, DType dtype, IntRange range) const {
    CaseData data = CaseOf("quantize", x);
    data.attrs.insert(
        {{"dtype", std::string(Name(dtype))}, {"qmin", range.min}, {"qmax", range.max}});
    return ExpectedOutput(data, profile).Reshaped(shape);
  }

  QuantizedTensor Quantized(const std::string& profile, Target target) const {
    return Must(QuantizedTensor::Quantize(
        x, scheme, params, Must(Device::WithProfile(profile, target)), RequireGrad::kYes));
  }

  Shape shape;
  Scheme scheme;
  QParams params;
  Tensor x;
};

TEST(ApiProperties, RoundTripIsTheProfiles) {
  ForAll([] {
    const Sample sample;
    const std::string profile = AnyProfile();
    const Tensor codes = sample.Codes(profile, sample.scheme.dtype, sample.scheme.codes());
    const Tensor real = ExpectedOutput(sample.CaseOf("dequantize", codes), profile);
    for (const Target target : Target::Supported()) {
      const QuantizedTensor tensor = sample.Quantized(profile, target);
      RC_ASSERT(tensor.Codes() == codes);
      RC_ASSERT(Must(tensor.Dequantize()) == real.Reshaped(sample.shape));
      RC_ASSERT(Must(QuantizedTensor::FromData(tensor.ToData())).Codes() == codes);
    }
  });
}

TEST(ApiProperties, GradientPassesWhereNothingWasClamped) {
  ForAll([] {
    const Sample sample;
    const auto profile = OneOf<std::string>({"burn", "tflite", "xnnpack", "tvm", "exact"});
    const Tensor levels = sample.Codes(profile, DType::kInt32, RangeOf(DType::kInt32));
    std::vector<float> gradients(levels.size());
    std::vector<float> passed(levels.size());
    for (size_t i = 0; i < levels.size(); ++i) {
      gradients[i] = static_cast<float>(i) - 2.5F;
      passed[i] = gradients[i] * (sample.scheme.codes().Contains(levels.IntAt(i)) ? 1.0F : 0.0F);
    }
    for (const Target target : Target::Supported()) {
      const QuantizedTensor tensor = sample.Quantized(profile, target);
      RC_ASSERT(Must(tensor.Backward(Floats(gradients, sample.shape))) ==
                Floats(passed, sample.shape));
    }
  });
}

TEST(ApiProperties, ReshapeKeepsEveryValueOrRefuses) {
  ForAll([] {
    const Sample sample;
    Shape shape;
    for (auto rest = static_cast<int64_t>(sample.x.size()); rest > 1; rest /= shape.back()) {
      const int64_t extent = Between(1, 7);
      shape.push_back(rest % extent == 0 && shape.size() < 5 ? extent : rest);
    }
    const QuantizedTensor tensor = sample.Quantized("burn", Target::Best());
    const Result<QuantizedTensor> reshaped = tensor.Reshape(shape);
    RC_PRE(reshaped.ok());
    RC_ASSERT(Must(reshaped->Dequantize()) == Must(tensor.Dequantize()).Reshaped(shape));
  });
}

TEST(ApiProperties, ChosenParamsAreTheProfilesForEachSlice) {
  ForAll([] {
    const Sample sample;
    const Scheme& scheme = sample.scheme;
    const bool symmetric = scheme.mode == Mode::kSymmetric;
    RC_PRE(scheme.dtype != DType::kInt32);
    const auto profile = OneOf<std::string>({"burn", "torsh", "pytorch"});
    std::vector<float> mins(sample.params.scales.size());
    std::vector<float> maxes(mins.size());
    for (size_t i = 0; i < sample.x.size(); ++i) {
      const size_t slice = SliceOf(i, sample.shape, scheme);
      mins[slice] = std::min(mins[slice], static_cast<float>(sample.x.FloatAt(i)));
      maxes[slice] = std::max(maxes[slice], static_cast<float>(sample.x.FloatAt(i)));
    }
    const Tensors expected = Expected({"choose_qparams",
                                       {{"dtype", std::string(Name(scheme.dtype))},
                                        {"scheme", std::string(symmetric ? "symmetric" : "affine")},
                                        {"qmin", scheme.codes().min},
                                        {"qmax", scheme.codes().max}},
                                       {{"min", Floats(mins)}, {"max", Floats(maxes)}}},
                                      symmetric && !IsSigned(scheme.dtype) ? "pytorch" : profile)
                                 .Values();
    for (const Target target : Target::Supported()) {
      const QParams params =
          Must(ChooseParams(sample.x, scheme, Must(Device::WithProfile(profile, target))));
      RC_ASSERT(params.scales == Must(ToVector<float>(expected.at("scale"))));
      RC_ASSERT(params.zero_points == Must(ToVector<int32_t>(expected.at("zero_point"))));
    }
  });
}

}  // namespace
}  // namespace qverify::api::internal
