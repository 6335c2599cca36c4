// Quantize, dequantize and choose_qparams, on values whose right answer is known.
#include "optimized/kernels/quantize.h"

#include "optimized/kernels/choose_qparams.h"
#include "optimized/kernels/dequantize.h"
#include "optimized/kernels/internal/testing.h"

namespace qverify::kernels::internal {
namespace {

using Q = QuantizeArithmetic;
using Form = DequantizeArithmetic::Form;
using std::vector;

template <class T = int8_t>
vector<T> Quantize(const vector<float>& x, float scale, int32_t zero_point, const Q& arithmetic,
                   std::optional<IntRange> range = {}) {
  const QuantizeSpec spec = {.layout = Layout::PerTensor(x.size()),
                             .output = DTypeOf<T>(),
                             .range = range,
                             .scales = {&scale, 1},
                             .zero_points = {&zero_point, 1},
                             .arithmetic = arithmetic};
  return RunEverywhere<Quantizer, T>(spec, spec.input, x, spec.output);
}

template <class Out = float, class T>
vector<Out> Dequantize(const vector<T>& x, float scale, int32_t zero_point,
                       const DequantizeArithmetic& arithmetic, DType output = DType::kFloat32) {
  const DequantizeSpec spec = {
      Layout::PerTensor(x.size()), DTypeOf<T>(), output, {&scale, 1}, {&zero_point, 1}, arithmetic};
  return RunEverywhere<Dequantizer, Out>(spec, spec.input, x, output);
}

TEST(Quantize, BreaksTiesByTheRuleInEveryPrecision) {
  const vector<float> x = {-2.5F, -1.5F, -0.5F, -0.49999997F, 0.49999997F, 0.5F, 1.5F, 2.5F};
  for (const Q::Precision precision :
       {Q::Precision::kFloat32, Q::Precision::kFloat64, Q::Precision::kExact}) {
    const auto by = [&](Rounding rounding) {
      return Quantize(x, 1, 0, {.precision = precision, .rounding = rounding});
    };
    EXPECT_EQ(by(Rounding::kEven), (vector<int8_t>{-2, -2, 0, 0, 0, 0, 2, 2}));
    EXPECT_EQ(by(Rounding::kAway), (vector<int8_t>{-3, -2, -1, 0, 0, 1, 2, 3}));
    EXPECT_EQ(by(Rounding::kTruncate), (vector<int8_t>{-2, -1, 0, 0, 0, 0, 1, 2}));
    EXPECT_EQ(by(Rounding::kUp), (vector<int8_t>{-2, -1, 0, 0, 0, 1, 2, 3}));
  }
}

TEST(Quantize, TellsDivisionFromTheReciprocal) {
  EXPECT_EQ(Quantize({1.55F}, 0.1F, 0, {})[0], 15);
  EXPECT_EQ(Quantize({1.55F}, 0.1F, 0, {.scaling = Q::Scaling::kReciprocal})[0], 16);
}

TEST(Quantize, AddsTheZeroPointWhereItIsAskedTo) {
  Q arithmetic = {.rounding = Rounding::kAway};
  EXPECT_EQ(Quantize({0.49999997F}, 1, 1, arithmetic)[0], 1);
  arithmetic.zero_point = Q::ZeroPoint::kBefore;
  EXPECT_EQ(Quantize({0.49999997F}, 1, 1, arithmetic)[0], 2);

  // A double cannot tell 5 - 2^-100 from 5.
  const Q exact = {.precision = Q::Precision::kExact,
                   .rounding = Rounding::kTruncate,
                   .zero_point = Q::ZeroPoint::kBefore};
  EXPECT_EQ(Quantize({-0x1p-100F, 0, 0x1p-100F}, 1, 5, exact), (vector<int8_t>{4, 5, 5}));
}

TEST(Quantize, SaturatesAndPlacesNan) {
  const vector<float> x = {-kInfinity, -3e9F, kNan, 3e9F, kInfinity};
  for (const Q::Precision precision : {Q::Precision::kFloat32, Q::Precision::kExact}) {
    EXPECT_EQ(Quantize<uint8_t>(x, 1, 128, {.precision = precision, .nan = Q::Nan::kLowest}),
              (vector<uint8_t>{0, 0, 0, 255, 255}));
    EXPECT_EQ(Quantize<uint16_t>(x, -1, 9, {.precision = precision, .nan = Q::Nan::kHighest},
                                 IntRange{7, 60000}),
              (vector<uint16_t>{60000, 60000, 60000, 7, 7}));
  }
}

TEST(Quantize, IsExactToTheEndsOfInt64) {
  EXPECT_EQ(Quantize<int64_t>({0x1p63F, 0x1p64F, -0x1p63F}, 1, -5, {}),
            (vector<int64_t>{kInt64Max - 4, kInt64Max, kInt64Min}));
  EXPECT_EQ(Quantize<int64_t>({0x1p63F}, 3, 0, {.precision = Q::Precision::kExact})[0],
            3074457345618258603);
}

TEST(Quantize, FlushesSubnormalsOnlyIfAsked) {
  EXPECT_EQ(Quantize({0x1.8p-127F}, 0x1p-126F, 0, {})[0], 1);
  EXPECT_EQ(Quantize({0x1.8p-127F}, 0x1p-126F, 0, {.subnormals = Q::Subnormals::kFlush})[0], 0);
}

TEST(Quantize, RefusesABadSpec) {
  const vector<float> one = {1};
  const vector<float> two = {1, 1};
  const vector<float> infinite = {kInfinity};
  const vector<int32_t> large = {128};
  const auto create = [](const QuantizeSpec& spec) { return Quantizer::Create(spec).status(); };
  EXPECT_TRUE(create({.scales = one}).ok());
  EXPECT_TRUE(IsInvalid(create({}), "number of scales"));
  EXPECT_TRUE(IsInvalid(create({.scales = two}), "number of scales"));
  EXPECT_TRUE(IsInvalid(create({.scales = infinite}), "finite"));
  EXPECT_TRUE(IsInvalid(create({.scales = one, .zero_points = large}), "outside its type"));
  EXPECT_TRUE(IsInvalid(create({.input = DType::kInt8, .scales = one}), "float type"));
  EXPECT_TRUE(IsInvalid(create({.output = DType::kFloat16, .scales = one}), "integer type"));
  EXPECT_TRUE(IsInvalid(create({.range = IntRange{0, 128}, .scales = one}), "range"));
  EXPECT_TRUE(IsInvalid(create({.range = IntRange{1, 0}, .scales = one}), "range"));
  EXPECT_TRUE(IsInvalid(create({.scales = one, .arithmetic = {.zero_point = Q::ZeroPoint::kFused}}),
                        "reciprocal"));
  EXPECT_EQ(create({.scales = one, .arithmetic = {.overflow = Q::Overflow::kX86Wrap}}).code(),
            Status::Code::kUnsupported);
  EXPECT_EQ(create({.scales = one, .arithmetic = {.range = Q::Range::kInt8}}).code(),
            Status::Code::kUnsupported);
}

TEST(Quantize, RefusesBadBuffers) {
  const vector<float> scale = {1};
  const auto quantizer = Quantizer::Create({.layout = Layout::PerTensor(4), .scales = scale});
  ASSERT_TRUE(quantizer.ok());
  vector<float> x(4);
  vector<int8_t> y(4);
  EXPECT_TRUE(quantizer->Run(ViewOf(x), MutableViewOf(y)).ok());
  EXPECT_TRUE(IsInvalid(quantizer->Run(ViewOf(scale), MutableViewOf(y)), "x has"));
  EXPECT_TRUE(IsInvalid(quantizer->Run(ViewOf(vector<int32_t>(4)), MutableViewOf(y)), "x has"));
  EXPECT_TRUE(IsInvalid(quantizer->Run(ViewOf(x), MutableViewOf(vector<int8_t>(5))), "output"));
  const MutableView inside_x = {DType::kInt8, MutableViewOf(x).bytes.last(4)};
  EXPECT_TRUE(IsInvalid(quantizer->Run(ViewOf(x), inside_x), "overlaps"));
}

TEST(Dequantize, TellsTheFormsApart) {
  const vector<int8_t> x = {3, 4};
  EXPECT_EQ(Dequantize(x, 0.1F, 3, {}), (vector<float>{0, 0.1F}));
  EXPECT_EQ(Dequantize(x, 0.1F, 3, {Form::kDistributed}), (vector<float>{0, 0.099999994F}));
  EXPECT_EQ(Dequantize(x, 0.1F, 3, {Form::kDistributedFused})[0], -0x1p-27F);

  const vector<int32_t> wide = {16777217};
  EXPECT_EQ(Dequantize(wide, 1, 1, {})[0], 16777216);
  EXPECT_EQ(Dequantize(wide, 1, 1, {Form::kFloatDifference})[0], 16777215);
}

TEST(Dequantize, KeepsTheSignOfAZeroProduct) {
  EXPECT_EQ(BitsOf(Dequantize(vector<uint8_t>{200}, -1, 200, {})), BitsOf({-0.0F}));
  EXPECT_EQ(BitsOf(Dequantize(vector<int64_t>{7}, -1, 7, {Form::kExact})), BitsOf({-0.0F}));
}

TEST(Dequantize, RoundsOnceIfExact) {
  // Each is just above a tie, by less than the next wider type can hold.
  const int64_t above_float32_tie = (int64_t{1} << 62) + (int64_t{1} << 38) + 1;
  EXPECT_EQ(Dequantize(vector{above_float32_tie}, 1, 0, {Form::kExact})[0], 0x1.000002p62F);
  const vector<int32_t> above_bfloat16_tie = {(1 << 30) + (1 << 22) + 1};
  EXPECT_EQ(Dequantize<uint16_t>(above_bfloat16_tie, 1, 0, {Form::kExact}, DType::kBFloat16)[0],
            0x4E81);
  EXPECT_EQ(Dequantize<uint16_t>(above_bfloat16_tie, 1, 0, {}, DType::kBFloat16)[0], 0x4E80);
}

TEST(Dequantize, SaturatesFloat16OnlyIfAsked) {
  const vector<int8_t> x = {-100, 100};
  EXPECT_EQ(Dequantize<uint16_t>(x, 1000, 0, {}, DType::kFloat16),
            (vector<uint16_t>{0xFC00, 0x7C00}));
  EXPECT_EQ(Dequantize<uint16_t>(x, 1000, 0, {.float16 = DequantizeArithmetic::Float16::kSaturate},
                                 DType::kFloat16),
            (vector<uint16_t>{0xFBFF, 0x7BFF}));
}

TEST(Dequantize, RefusesABadSpec) {
  const vector<float> one = {1};
  const vector<int32_t> negative = {-1};
  const auto create = [](const DequantizeSpec& spec) { return Dequantizer::Create(spec).status(); };
  EXPECT_TRUE(IsInvalid(create({.input = DType::kFloat32, .scales = one}), "integer type"));
  EXPECT_TRUE(IsInvalid(create({.output = DType::kInt8, .scales = one}), "float type"));
  EXPECT_TRUE(IsInvalid(create({.input = DType::kUInt4, .scales = one, .zero_points = negative}),
                        "outside its type"));
}

TEST(ChooseQParams, FollowsTheArithmetic) {
  using A = QParamsArithmetic;
  const auto choose = [](float min, float max, const A& arithmetic) {
    const Result<QParams> chosen = ChooseQParams(min, max, {.arithmetic = arithmetic});
    return chosen.ok() ? *chosen : QParams{-1, -1};
  };
  EXPECT_EQ(choose(-1.8F, 0.5F, {}).zero_point, 72);
  EXPECT_EQ(choose(-1.8F, 0.5F, {.rounding = Rounding::kTruncate}).zero_point, 71);
  EXPECT_EQ(choose(-255, 1, {.span = A::Span::kPeakOverHalf, .zero_point = A::ZeroPoint::kMiddle}),
            (QParams{2, 0}));
  EXPECT_EQ(choose(0, 0, {.degenerate = A::Degenerate::kUnitSpan}), (QParams{1 / 255.0F, -128}));
  EXPECT_EQ(choose(0, 0, {.degenerate = A::Degenerate::kAtLeastEpsilon}).scale, 0x1p-23F);
}

TEST(ChooseQParams, KeepsEveryBitOfADistantLowestCode) {
  const QParamsSpec spec = {
      .dtype = DType::kInt64,
      .range = IntRange{-(int64_t{1} << 57) - 5, 0},
      .arithmetic = {.zero_point = QParamsArithmetic::ZeroPoint::kRoundThenOffset}};
  EXPECT_EQ(*ChooseQParams(-1, 0, spec), (QParams{0x1p-57F, -5}));
}

TEST(ChooseQParams, RefusesWhatIsUndefined) {
  EXPECT_TRUE(IsInvalid(ChooseQParams(1, 0, {}).status(), "in order"));
  EXPECT_TRUE(IsInvalid(ChooseQParams(kNan, 0, {}).status(), "finite"));
  EXPECT_TRUE(IsInvalid(ChooseQParams(0, 0, {}).status(), "zero point"));
  EXPECT_TRUE(IsInvalid(ChooseQParams(0, 1, {.dtype = DType::kInt64}).status(), "zero point"));
  EXPECT_TRUE(IsInvalid(ChooseQParams(0, 1, {.range = IntRange{3, 3}}).status(), "two codes"));
}

}  // namespace
}  // namespace qverify::kernels::internal
