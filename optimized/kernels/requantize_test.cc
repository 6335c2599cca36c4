#include "optimized/kernels/requantize.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "optimized/kernels/internal/byte_map.h"
#include "optimized/kernels/internal/multiplier.h"
#include "optimized/kernels/internal/testing.h"

namespace qverify::kernels::internal {
namespace {

using A = RequantizeArithmetic;
using std::vector;

constexpr A kSingle = {};
constexpr A kNearest = {.rounding = Rounding::kAway};
constexpr A kDouble = {.steps = A::Steps::kDouble, .rounding = Rounding::kAway};
constexpr A kDoubleUp = {.steps = A::Steps::kDouble};
constexpr A kRndnu = {.ratio = A::Ratio::kFloat32, .multiplier = A::Multiplier::kRatio};
constexpr A kFloat32 = {.ratio = A::Ratio::kFloat32,
                        .multiplier = A::Multiplier::kRatio,
                        .steps = A::Steps::kFloat32,
                        .rounding = Rounding::kEven};
constexpr A kExact = {.ratio = A::Ratio::kExact,
                      .multiplier = A::Multiplier::kRatio,
                      .rounding = Rounding::kEven,
                      .input_limit = A::InputLimit::kNone};

template <class Out, class In>
vector<Out> Requantize(const vector<In>& x, float input_scale, float output_scale,
                       const A& arithmetic, int32_t input_zero_point = 0) {
  const RequantizeSpec spec = {.layout = Layout::PerTensor(x.size()),
                               .input = DTypeOf<In>(),
                               .output = DTypeOf<Out>(),
                               .input_scales = {&input_scale, 1},
                               .output_scales = {&output_scale, 1},
                               .input_zero_points = {&input_zero_point, 1},
                               .arithmetic = arithmetic};
  return RunEverywhere<Requantizer, Out>(spec, spec.input, x, spec.output);
}

// The results of single, nearest, double and rndnu rounding.
template <class Out, class In>
vector<int> FourWays(In x, float input_scale, float output_scale) {
  vector<int> results;
  for (const A& arithmetic : {kSingle, kNearest, kDouble, kRndnu}) {
    results.push_back(Requantize<Out>(vector{x}, input_scale, output_scale, arithmetic)[0]);
  }
  return results;
}

template <class Out, class In>
void ExpectWitnesses() {
  EXPECT_EQ((FourWays<Out, In>(1, 0.25F, 1)), (vector{0, 0, 1, 0}));
  EXPECT_EQ((FourWays<Out, In>(-1, 0.5F, 1)), (vector{0, -1, 0, 0}));
  EXPECT_EQ((FourWays<Out, In>(-2, 0.25F, 1)), (vector{0, -1, -1, 0}));
  EXPECT_EQ((FourWays<Out, In>(3, 1, 6)), (vector{0, 0, 1, 1}));
  EXPECT_EQ((FourWays<Out, In>(-3, 1, 6)), (vector{0, 0, -1, -1}));
}

TEST(Requantize, TellsTheRoundingsApartOnEveryPath) {
  ExpectWitnesses<int8_t, int8_t>();
  ExpectWitnesses<int8_t, int32_t>();
  ExpectWitnesses<int32_t, int32_t>();
}

TEST(Requantize, KeepsEightFractionBitsUnderQ8) {
  const A q8 = {.ratio = A::Ratio::kFloat32, .multiplier = A::Multiplier::kQ8};
  EXPECT_EQ(Requantize<int8_t>(vector<int8_t>{94}, 1, 10, q8)[0], 10);
  EXPECT_EQ(Requantize<int8_t>(vector<int8_t>{94}, 1, 10, kDouble)[0], 9);

  // 2^70 / 3 has more bits than a double.
  const A exact_q8 = {.ratio = A::Ratio::kExact, .multiplier = A::Multiplier::kQ8};
  EXPECT_EQ(Requantize<int64_t>(vector<int8_t>{1}, 0x1p62F, 3, exact_q8)[0], 1537228672809129301);
}

TEST(Requantize, IsExactBeyondDoublesAndInt64) {
  const vector<int64_t> x = {kInt64Max, kInt64Max - 1, kInt64Max - 2, kInt64Min};
  const int64_t half = int64_t{1} << 62;
  // x + 2 is 2^63 + 1, 2^63 and 2^63 - 1, so the first and third are ties.
  EXPECT_EQ(Requantize<int64_t>(x, 1, 2, kExact, -2),
            (vector<int64_t>{half, half, half, -half + 1}));
  EXPECT_EQ(Requantize<int64_t>(x, 3, -3, kExact),
            (vector<int64_t>{-kInt64Max, -kInt64Max + 1, -kInt64Max + 2, kInt64Max}));
}

// 16-bit results come from 32-bit lanes where they can, and 64-bit results never do.
TEST(Requantize, GivesTheSameCodesInNarrowAndWideLanes) {
  std::mt19937 random(1);
  for (int exponent = -34; exponent <= 20; ++exponent) {
    // Keeps x * 2^(exponent + 1) within int32, as double rounding needs.
    const int least_shift = std::max(exponent + 1, 0);
    vector<int32_t> x = {INT32_MIN >> least_shift, INT32_MAX >> least_shift};
    for (int i = 0; i < 126; ++i) {
      x.push_back(static_cast<int32_t>(random()) >> std::max(least_shift, i % 32));
    }
    const float fraction = exponent % 3 == 0 ? 0 : static_cast<float>(random() >> 9) * 0x1p-23F;
    const float ratio = std::ldexp(1 + fraction, exponent);
    for (const A& arithmetic : {kSingle, kDouble, kDoubleUp, kRndnu, kFloat32}) {
      vector<int16_t> wanted;
      for (const int64_t code : Requantize<int64_t>(x, ratio, 1, arithmetic)) {
        wanted.push_back(static_cast<int16_t>(std::clamp<int64_t>(code, INT16_MIN, INT16_MAX)));
      }
      ASSERT_EQ(Requantize<int16_t>(x, ratio, 1, arithmetic), wanted) << "ratio " << ratio;
    }
  }
}

TEST(Requantize, MapsEveryByte) {
  vector<uint8_t> x(256);
  std::iota(x.begin(), x.end(), 0);
  vector<int8_t> wanted(256);
  std::iota(wanted.begin(), wanted.end(), -128);
  EXPECT_EQ(Requantize<int8_t>(x, 1, 1, kDouble, 128), wanted);
}

TEST(Requantize, HasA32BitFormOnlyWhereItsClampIsHarmless) {
  const Multiplier tiny = *MultiplierOfScales(0x1p-24, 1, kDouble);
  const IntRange int8 = RangeOf(DType::kInt8);
  EXPECT_FALSE(AsFastFixedPoint(tiny, kDouble, RangeOf(DType::kInt32), int8));
  EXPECT_TRUE(AsFastFixedPoint(tiny, kDouble, {-(1 << 29), (1 << 29) - 1}, int8));
  const Multiplier usual = *MultiplierOfScales(0x1p-12, 1, kDouble);
  EXPECT_TRUE(AsFastFixedPoint(usual, kDouble, RangeOf(DType::kInt32), int8));
}

TEST(Requantize, RefusesABadSpec) {
  const vector<float> one = {1};
  const vector<float> zero = {0};
  const vector<float> negative = {-1};
  const vector<int32_t> small = {1};
  const vector<int32_t> large = {65};
  const auto create = [](const RequantizeSpec& spec) { return Requantizer::Create(spec).status(); };
  EXPECT_TRUE(create({.multipliers = large, .shifts = small}).ok());
  EXPECT_TRUE(IsInvalid(create({.multipliers = small, .shifts = large}), "shift"));
  EXPECT_TRUE(IsInvalid(create({.multipliers = small}), "number of"));
  EXPECT_TRUE(IsInvalid(create({.input_scales = one}), "number of"));
  EXPECT_TRUE(IsInvalid(create({.input_scales = one, .multipliers = small}), "either"));
  for (const RequantizeSpec& spec : vector<RequantizeSpec>{
           {.input_scales = one, .output_scales = zero},
           {.input_scales = negative, .output_scales = one},
           {.multipliers = small, .shifts = small, .arithmetic = kFloat32},
       }) {
    EXPECT_EQ(create(spec).code(), Status::Code::kUnsupported);
  }
}

// Per tensor it is a table or a line, and per channel the general path.
TEST(Requantizer, BytesToBytesAreTheSamePerTensorAsPerChannel) {
  std::vector<uint8_t> x(256);
  std::iota(x.begin(), x.end(), 0);
  const std::array<int64_t, 2> shape = {128, 2};
  for (int trial = 0; trial < 400; ++trial) {
    const DType input = trial % 2 == 0 ? DType::kInt8 : DType::kUInt8;
    const DType output = trial % 3 == 0 ? DType::kInt8 : DType::kUInt8;
    const std::array input_scale = {0.003F * std::pow(1.025F, static_cast<float>(trial))};
    const std::array output_scale = {1.0F};
    const std::array zero_point = {trial % 100};
    RequantizeSpec spec = {.layout = Layout::PerTensor(x.size()),
                           .input = input,
                           .output = output,
                           .input_scales = input_scale,
                           .output_scales = output_scale,
                           .input_zero_points = zero_point,
                           .output_zero_points = zero_point};
    if (trial % 5 == 0) spec.range = IntRange{3, 110};
    if (trial % 7 < 3)
      spec.arithmetic = {.steps = RequantizeArithmetic::Steps::kDouble,
                         .rounding = Rounding::kAway};
    const auto per_tensor = RunEverywhere<Requantizer, uint8_t>(spec, input, x, output);
    spec.layout = *Layout::PerAxis(shape, 1);
    ASSERT_EQ(per_tensor, (RunEverywhere<Requantizer, uint8_t>(spec, input, x, output))) << trial;
  }
}

TEST(FitLine, FindsALineOnlyIfItGivesEveryEntry) {
  ByteTable halves;
  for (int x = 0; x < 256; ++x) halves[x] = static_cast<uint8_t>((x + 1) / 2);
  EXPECT_TRUE(FitLine(halves, 0.5, /*is_x_signed=*/false, /*is_y_signed=*/false));
  ++halves[100];
  EXPECT_FALSE(FitLine(halves, 0.5, /*is_x_signed=*/false, /*is_y_signed=*/false));
}

}  // namespace
}  // namespace qverify::kernels::internal
