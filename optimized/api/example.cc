// Quantizes a 2x upsampling layer, runs it, and compares the result with the real-number answer.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <utility>
#include <vector>

#include "optimized/api/api.h"

namespace {

namespace api = qverify::api;
using qverify::DType;
using qverify::Tensor;

template <class T>
T OrExit(api::Result<T> result) {
  if (result.ok()) return *std::move(result);
  std::cerr << result.status().message() << '\n';
  std::exit(EXIT_FAILURE);
}

// Activations are calibrated by an observer, here on the one image that there is.
api::QuantizedTensor QuantizeImage(const Tensor& image) {
  const api::QuantConfig config = OrExit(api::QuantConfigBuilder()
                                             .dtype(DType::kUInt8)
                                             .observer(api::ObserverKind::kHistogram)
                                             .backend(api::Backend::kXnnpack)
                                             .build());
  const api::Quantizer quantizer = OrExit(api::Quantizer::Create(config));
  return *OrExit(quantizer.Quantize(image)).quantized;
}

// Weights get packed int4 codes, and a scale for each output channel.
api::QuantizedTensor QuantizeWeights(const Tensor& weights) {
  const api::Scheme scheme = api::Scheme::Symmetric(DType::kInt4).PerChannel(1);
  const api::QParams params = OrExit(api::ChooseParams(weights, scheme));
  return OrExit(api::QuantizedTensor::Quantize(weights, scheme, params));
}

}  // namespace

int main() {
  const std::vector<float> pixels = {0.1F, 0.4F, -0.7F, 1.0F};
  const std::vector<float> taps = {0.7F, 0.3F, -0.2F, 0.1F};
  const api::QuantizedTensor x = QuantizeImage(OrExit(api::MakeTensor(pixels, {1, 1, 2, 2})));
  const api::QuantizedTensor w = QuantizeWeights(OrExit(api::MakeTensor(taps, {1, 1, 2, 2})));

  const api::QuantizedTensor y = OrExit(api::Conv2dTranspose(
      x, w, {.strides = {2, 2}}, {.dtype = DType::kUInt8, .scale = 0.01F, .zero_point = 128}));
  const std::vector<float> output = OrExit(api::ToVector<float>(OrExit(y.Dequantize())));

  // With a stride as large as the kernel, each output is one pixel times one tap.
  float worst = 0;
  for (size_t row = 0; row < 4; ++row) {
    for (size_t column = 0; column < 4; ++column) {
      const float exact = pixels[row / 2 * 2 + column / 2] * taps[row % 2 * 2 + column % 2];
      worst = std::max(worst, std::fabs(output[row * 4 + column] - exact));
    }
  }
  std::cout << "ran on " << y.device().target().name() << " with " << w.bytes().size()
            << " bytes of weights; largest error " << worst << '\n';
  return worst < 0.01F ? EXIT_SUCCESS : EXIT_FAILURE;
}
