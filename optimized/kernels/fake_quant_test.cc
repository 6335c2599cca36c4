// Both fake-quant families, on values whose right answer is known.
#include "optimized/kernels/fake_quant.h"

#include <cmath>
#include <random>

#include "optimized/kernels/fake_quant_min_max.h"
#include "optimized/kernels/internal/testing.h"

namespace qverify::kernels::internal {
namespace {

using Q = QuantizeArithmetic;
using Scaling = MinMaxArithmetic::Scaling;
using std::vector;

constexpr Q kFusedLevel = {.scaling = Q::Scaling::kReciprocal, .zero_point = Q::ZeroPoint::kFused};

vector<float> FakeQuant(const vector<float>& x, float scale, float zero_point, const Q& level) {
  const FakeQuantSpec spec = {.layout = Layout::PerTensor(x.size()),
                              .levels = {0, 255},
                              .scales = {&scale, 1},
                              .zero_points = {&zero_point, 1},
                              .arithmetic = {level}};
  return RunEverywhere<FakeQuantizer, float>(spec, spec.dtype, x, spec.dtype);
}

vector<float> MinMax(const vector<float>& x, float min, float max, Scaling scaling = {}) {
  const MinMaxSpec spec = {Layout::PerTensor(x.size()), {0, 255}, {&min, 1}, {&max, 1}, {scaling}};
  return RunEverywhere<MinMaxFakeQuantizer, float>(spec, DType::kFloat32, x, DType::kFloat32);
}

// dx, and the sums for the two parameters.
struct Gradients {
  vector<float> dx;
  vector<float> first;
  vector<float> second;

  explicit Gradients(const Layout& layout)
      : dx(layout.elements(), 99), first(layout.parameters(), 99), second(first) {}
};

Gradients Backward(const FakeQuantSpec& spec, const vector<float>& g, const vector<float>& x,
                   Target target) {
  Gradients out(spec.layout);
  const LearnableGradients learnable = {MutableViewOf(out.first), MutableViewOf(out.second), 2};
  EXPECT_TRUE(FakeQuantizer::Create(spec, target)
                  ->RunBackward(ViewOf(g), ViewOf(x), MutableViewOf(out.dx), learnable)
                  .ok());
  return out;
}

Gradients Backward(const MinMaxSpec& spec, const vector<float>& g, const vector<float>& x,
                   Target target) {
  Gradients out(spec.layout);
  EXPECT_TRUE(MinMaxFakeQuantizer::Create(spec, target)
                  ->RunBackward(ViewOf(g), ViewOf(x), MutableViewOf(out.dx),
                                MutableViewOf(out.first), MutableViewOf(out.second))
                  .ok());
  return out;
}

TEST(FakeQuant, ClampsAndNeverHasALevelOfMinusZero) {
  EXPECT_EQ(
      BitsOf(FakeQuant({-0.3F, -kInfinity, kNan, 2.5F, 1e9F}, 1, 0, {.nan = Q::Nan::kLowest})),
      BitsOf({0, 0, 0, 2, 255}));
}

TEST(FakeQuant, FusesOnEveryTarget) {
  EXPECT_EQ(FakeQuant({0.5F}, 1, 1, {})[0], 0);
  EXPECT_EQ(FakeQuant({0.5F}, 1, 1, kFusedLevel)[0], 1);
  // x * f(1 / 3) is 2^25 + 1, which a separate product would round to 2^25.
  const vector<float> scale = {3};
  const vector<float> zero_point = {-0x1p25F};
  const FakeQuantSpec spec = {Layout::PerTensor(1), DType::kFloat32, {1, 255}, scale,
                              zero_point,           {kFusedLevel}};
  ForEachTarget(
      [&](Target target) { EXPECT_EQ(Backward(spec, {1}, {0x1.8p26F}, target).dx[0], 1); });
}

TEST(FakeQuant, MultipliesByTheMaskAndSumsTheTerms) {
  const vector<float> scale = {0.5F};
  const vector<float> zero_point = {1};
  const FakeQuantSpec spec = {Layout::PerTensor(3), DType::kFloat32, {0, 7}, scale, zero_point};
  ForEachTarget([&](Target target) {
    const Gradients out = Backward(spec, {-1, 4, 8}, {-5, 1.125F, 100}, target);
    EXPECT_EQ(BitsOf(out.dx), BitsOf({-0.0F, 4, 0}));
    EXPECT_EQ(out.first[0], 2 * (-1 * -1 + 4 * -0.25F + 8 * 6));
    EXPECT_EQ(out.second[0], 2 * (0.5F - 4));
  });
}

TEST(FakeQuant, ComparesLevelsWithBoundsThatFloat32CannotHold) {
  const vector<float> scale = {1};
  const FakeQuantSpec spec = {Layout::PerTensor(2), DType::kFloat32, {0, INT32_MAX}, scale};
  ForEachTarget([&](Target target) {
    EXPECT_EQ(Backward(spec, {1, 1}, {0x1.fffffep30F, 0x1p31F}, target).dx, (vector<float>{1, 0}));
  });
}

TEST(FakeQuant, SumsInTheSameOrderOnEveryTarget) {
  // Huge terms that cancel make even a sum in doubles depend on its order.
  std::mt19937 random(2);
  vector<float> g;
  g.reserve(3000);
  for (int i = 0; i < 1500; ++i) g.push_back(std::ldexp(1.0F, static_cast<int>(random() % 100)));
  for (int i = 0; i < 1500; ++i) g.push_back(-g[i]);
  const vector<float> x(g.size(), 1000);
  const vector<float> scale = {1};
  const vector<int64_t> shape = {1000, 3};
  for (const Layout& layout : {Layout::PerTensor(3000), *Layout::PerAxis(shape, 1)}) {
    const FakeQuantSpec spec = {.layout = layout, .scales = scale};
    const vector<uint32_t> best = BitsOf(Backward(spec, g, x, Target::Best()).first);
    ForEachTarget(
        [&](Target target) { EXPECT_EQ(BitsOf(Backward(spec, g, x, target).first), best); });
  }
}

TEST(FakeQuant, RefusesBadArguments) {
  const vector<float> one = {1};
  const vector<float> nan = {kNan};
  const auto create = [](const FakeQuantSpec& spec) { return FakeQuantizer::Create(spec); };
  EXPECT_TRUE(IsInvalid(create({.dtype = DType::kInt8, .scales = one}).status(), "float type"));
  EXPECT_TRUE(IsInvalid(create({.levels = {1, 0}, .scales = one}).status(), "levels"));
  EXPECT_TRUE(IsInvalid(create({.scales = one, .zero_points = nan}).status(), "finite"));

  const auto kernel = create({.layout = Layout::PerTensor(1), .scales = one});
  vector<float> dx(1);
  EXPECT_TRUE(IsInvalid(kernel->RunBackward({}, ViewOf(one), MutableViewOf(dx)), "gradients"));
  EXPECT_TRUE(IsInvalid(
      kernel->RunBackward(ViewOf(one), ViewOf(one), MutableViewOf(dx), LearnableGradients()),
      "one float32"));
}

TEST(MinMax, TellsTheScalingsApart) {
  EXPECT_EQ(MinMax({0.5F}, 0, 1)[0], 0.5019608F);
  EXPECT_EQ(MinMax({0.5F}, 0, 1, Scaling::kDivide)[0], 0.49803925F);
  EXPECT_EQ(MinMax({2}, -6, 6)[0], 2.0235295F);
  EXPECT_EQ(MinMax({2}, -6, 6, Scaling::kReciprocalFused)[0], 1.9764706F);
}

TEST(MinMax, RoundsTiesUpAndClamps) {
  EXPECT_EQ(BitsOf(MinMax({0.5F, -0.5F, -1.5F, kInfinity}, -128, 127)), BitsOf({1, 0, -1, 127}));
  EXPECT_EQ(BitsOf(MinMax({-1, kNan}, 0, 0)), BitsOf({0, 0}));
}

TEST(MinMax, MasksByTheNudgedRangeUnlessBothBoundsAreZero) {
  const vector<float> min = {-1, 0};
  const vector<float> max = {1, 0};
  const vector<int64_t> shape = {3, 2};
  const MinMaxSpec spec = {.layout = *Layout::PerAxis(shape, 1), .min = min, .max = max};
  ForEachTarget([&](Target target) {
    const Gradients out =
        Backward(spec, {-2, 3, 0x1p-140F, 0x1p-140F, 5, 7}, {-1, -1, 1, 1, 2, 2}, target);
    EXPECT_EQ(BitsOf(out.dx), BitsOf({-0.0F, 3, 0, 0x1p-140F, 0, 7}));
    EXPECT_EQ(BitsOf(out.first), BitsOf({-2, 0}));
    EXPECT_EQ(BitsOf(out.second), BitsOf({5, 0}));
  });
}

TEST(MinMax, GivesZeroSumsForNoElements) {
  const vector<float> bound = {0};
  const Gradients out = Backward(MinMaxSpec{.min = bound, .max = bound}, {}, {}, Target::Best());
  EXPECT_EQ(BitsOf(out.first), BitsOf({0}));
  EXPECT_EQ(BitsOf(out.second), BitsOf({0}));
}

TEST(MinMax, RefusesABadSpec) {
  const vector<float> bound = {0};
  EXPECT_TRUE(IsInvalid(MinMaxFakeQuantizer::Create({.min = bound}).status(), "number of bounds"));
  EXPECT_TRUE(IsInvalid(
      MinMaxFakeQuantizer::Create({.levels = {1, 1}, .min = bound, .max = bound}).status(),
      "two levels"));
}

}  // namespace
}  // namespace qverify::kernels::internal
