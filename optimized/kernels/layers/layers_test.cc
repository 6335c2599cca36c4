// The layers of a network through their own interfaces, on values worked out by hand.
// properties/laws/ compares them with the reference.
#include <gmock/gmock.h>

#include <array>

#include "optimized/kernels/activation.h"
#include "optimized/kernels/binary.h"
#include "optimized/kernels/conv2d.h"
#include "optimized/kernels/internal/testing.h"
#include "optimized/kernels/pool.h"
#include "optimized/kernels/resize.h"
#include "optimized/kernels/softmax.h"

namespace qverify::kernels::internal {
namespace {

using ::testing::ElementsAre;
using Codes = std::vector<int8_t>;
using Extents = std::vector<int64_t>;

template <class Out = int8_t, class Prepared>
std::vector<Out> Outputs(const Result<Prepared>& layer, const Codes& x, size_t count) {
  EXPECT_TRUE(layer.ok()) << layer.status().message();
  if (!layer.ok()) return {};
  std::vector<Out> y(count, 99);
  std::vector<std::byte> scratch(layer->scratch_bytes());
  EXPECT_TRUE(layer->Run(ViewOf(x), MutableViewOf(y), scratch).ok());
  return y;
}

TEST(Conv2d, GathersEachOutputFromItsPaddedWindow) {
  const Codes taps = {1, 10, 100};
  const ConvParams params = {
      .geometry = {.width = {.input = 4, .kernel = 3, .stride = 2, .pad_begin = 1}},
      .input_zero_point = 1,
      .weights = ViewOf(taps)};
  ForEachTarget([&](Target target) {
    EXPECT_THAT(Outputs<int32_t>(Conv2d::Prepare(params, target), {2, 3, 4, 5}, 2),
                ElementsAre(210, 432));
  });
}

TEST(Conv2d, NeverSaturatesAPairOfProducts) {
  for (const int8_t weight : Codes{-128, -127, 127}) {
    const Codes weights(64, weight);
    const ConvParams dense = {.geometry = {.input_channels = 64}, .weights = ViewOf(weights)};
    ForEachTarget([&](Target target) {
      EXPECT_THAT(Outputs<int32_t>(Conv2d::Prepare(dense, target), Codes(64, -128), 1),
                  ElementsAre(64 * -128 * weight));
    });
  }
}

TEST(Conv2d, RefusesABadGeometry) {
  const Codes taps(3);
  const auto status = [&](ConvAxis width) {
    return Conv2d::Prepare({.geometry = {.width = width}, .weights = ViewOf(taps)}).status();
  };
  EXPECT_TRUE(IsInvalid(status({.input = 2, .kernel = 3}), "larger than the padded input"));
  EXPECT_TRUE(IsInvalid(status({.input = 9, .kernel = 3, .stride = 2, .output_padding = 1}),
                        "only a transposed layer"));
}

TEST(Pools, TakeTheirWindowsWithOrWithoutThePadding) {
  const PoolGeometry row = {.width = {.input = 3, .kernel = 2, .stride = 2, .pad_begin = 1}};
  const MeanArithmetic codes = {.form = MeanArithmetic::Form::kCodes, .rounding = Rounding::kAway};
  ForEachTarget([&](Target target) {
    const Codes x = {-9, 4, 7};
    EXPECT_THAT(Outputs(PrepareMaxPool({}, row, target), x, 2), ElementsAre(-9, 7));
    EXPECT_THAT(Outputs(PrepareAveragePool({}, row, /*counts_padding=*/false, codes, target), x, 2),
                ElementsAre(-9, 6));
    EXPECT_THAT(Outputs(PrepareAveragePool({}, row, /*counts_padding=*/true, codes, target), x, 2),
                ElementsAre(-5, 6));
    EXPECT_THAT(
        Outputs(PrepareMean({}, Extents{2, 2}, Extents{1, 2}, codes, target), {1, 10, 2, 30}, 2),
        ElementsAre(2, 20));
  });
}

TEST(Pools, RefuseAWindowOfPaddingAlone) {
  EXPECT_TRUE(IsInvalid(
      PrepareMaxPool({}, {.width = {.input = 3, .kernel = 2, .pad_begin = 2}}).status(), "window"));
  EXPECT_TRUE(IsInvalid(
      PrepareMean({}, Extents{4}, Extents{2}, {.form = MeanArithmetic::Form::kCodes}).status(),
      "kept or becomes 1"));
}

TEST(BinaryLayer, BroadcastsAndSaturates) {
  const Extents column = {2, 1};
  const Extents row = {3};
  const BinaryParams params = {.operands = {{{.shape = column}, {.shape = row}}}};
  const Codes a = {1, 100};
  const Codes b = {-2, 0, 50};
  const auto results = [&](const Result<BinaryLayer>& layer) {
    Codes y(6, 99);
    EXPECT_TRUE(layer.ok() && layer->Run(ViewOf(a), ViewOf(b), MutableViewOf(y)).ok());
    return y;
  };
  ForEachTarget([&](Target target) {
    const AddArithmetic sum = {.form = AddArithmetic::Form::kCommonShift,
                               .rounding = Rounding::kUp};
    EXPECT_THAT(results(BinaryLayer::PrepareAdd(params, sum, target)),
                ElementsAre(-1, 1, 51, 98, 100, 127));
    EXPECT_THAT(results(BinaryLayer::PrepareSub(params, sum, target)),
                ElementsAre(3, 1, -49, 102, 100, 50));
  });
  const Extents other = {2};
  EXPECT_TRUE(IsInvalid(
      BinaryLayer::PrepareAdd({.operands = {{{.shape = other}, {.shape = row}}}}, {}).status(),
      "do not broadcast"));
}

TEST(Softmax, SharesTheRangeAmongEqualCodes) {
  const CodesParams params = {.output = {.scale = 0x1p-8F, .zero_point = -128}};
  const SoftmaxArithmetic arithmetic = {.form = SoftmaxArithmetic::Form::kFloat32};
  ForEachTarget([&](Target target) {
    EXPECT_THAT(Outputs(PrepareSoftmax(params, 2, 2, 1, arithmetic, target), {5, 5, -100, 100}, 4),
                ElementsAre(0, 0, -128, 127));
  });
}

TEST(ArgMax, FindsTheFirstGreatestCodeAtEveryPlaceOfEveryLength) {
  ForEachTarget([](Target target) {
    for (size_t length = 1; length <= 130; ++length) {
      // Row r has the greatest code from place r on.
      Codes x(length * length, -3);
      std::vector<int64_t> places(length);
      for (size_t row = 0; row < length; ++row) {
        std::fill_n(&x[row * length + row], length - row, 7);
        places[row] = static_cast<int64_t>(row);
      }
      ASSERT_EQ(Outputs<int64_t>(PrepareArgMax(DType::kInt8, DType::kInt64, length, length, target),
                                 x, length),
                places);
    }
  });
}

TEST(Resize, InterpolatesBetweenAlignedCorners) {
  const ResizeGeometry geometry = {.width = {.input = 2, .output = 5}, .aligns_corners = true};
  const ResizeArithmetic arithmetic = {.bilinear = ResizeArithmetic::Bilinear::kWeightsQ11,
                                       .nearest = ResizeArithmetic::Nearest::kFloat32,
                                       .result = CodesResult::kAsItIs,
                                       .rounding = Rounding::kUp};
  ForEachTarget([&](Target target) {
    EXPECT_THAT(Outputs(PrepareResize({}, geometry, arithmetic, target), {-40, 40}, 5),
                ElementsAre(-40, -20, 0, 20, 40));
  });
}

TEST(CodesLayer, LooksUpEveryByteAndRefusesBuffersThatDoNotFit) {
  std::array<uint8_t, 256> complements{};
  Codes x(256);
  Codes wanted(256);
  for (size_t byte = 0; byte < 256; ++byte) {
    complements[byte] = ~byte;
    x[byte] = static_cast<int8_t>(byte);
    wanted[byte] = static_cast<int8_t>(~byte);
  }
  ForEachTarget([&](Target target) {
    const auto layer = PrepareLookup(DType::kInt8, DType::kInt8, 256, complements, target);
    EXPECT_EQ(Outputs(layer, x, 256), wanted);
    Codes few(255);
    EXPECT_TRUE(IsInvalid(layer->Run(ViewOf(few), MutableViewOf(x)), "x does not have"));
    EXPECT_TRUE(IsInvalid(layer->Run(ViewOf(x), MutableViewOf(few)), "y does not have"));
  });
}

TEST(CodesLayer, RefusesBadCodesAndDeclinesWideOnes) {
  const auto status = [](Quantization input) {
    return PrepareLogistic({.input = input}, 1, {.form = SigmoidArithmetic::Form::kFloat32})
        .status();
  };
  EXPECT_TRUE(status({}).ok());
  EXPECT_TRUE(IsInvalid(status({.zero_point = 128}), "zero point"));
  EXPECT_TRUE(IsInvalid(status({.scale = kNan}), "finite"));
  EXPECT_TRUE(IsInvalid(status({.dtype = DType::kFloat32}), "integer"));
  EXPECT_EQ(status({.dtype = DType::kInt16}).code(), Status::Code::kUnsupported);
}

}  // namespace
}  // namespace qverify::kernels::internal
