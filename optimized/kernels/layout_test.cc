// Every element must meet its own parameters, however the layout falls across tiles.
#include "optimized/kernels/layout.h"

#include <numeric>
#include <string>

#include "optimized/kernels/dequantize.h"
#include "optimized/kernels/fake_quant.h"
#include "optimized/kernels/internal/testing.h"

namespace qverify::kernels::internal {
namespace {

using std::vector;

// Rows and runs on both sides of a granule and of a tile.
vector<Layout> Layouts() {
  const vector<vector<int64_t>> shapes = {{1, 1, 1},   {300, 5, 1}, {19, 64, 1},  {3, 96, 1},
                                          {2, 511, 1}, {2, 513, 1}, {2, 1100, 1}, {7, 9, 7},
                                          {2, 23, 49}, {2, 3, 256}, {2, 3, 257},  {2, 2, 600},
                                          {40, 1, 30}, {0, 3, 2},   {3, 0, 2}};
  vector<Layout> layouts;
  for (const vector<int64_t>& shape : shapes) {
    layouts.push_back(*Layout::PerAxis(shape, 1));
    for (const size_t block_size : {1, 2, 32, 550, 5000}) {
      layouts.push_back(*Layout::PerBlock(shape, 1, block_size));
    }
  }
  return layouts;
}

std::string Describe(const Layout& layout) {
  return testing::PrintToString(
      vector{layout.outer(), layout.extent(), layout.inner(), layout.block_size()});
}

size_t ParameterOf(const Layout& layout, size_t element) {
  const size_t along = element / layout.inner() % layout.extent();
  if (layout.block_size() == 0) return along;
  const size_t outer = element / layout.inner() / layout.extent();
  const size_t block = outer * layout.blocks() + along / layout.block_size();
  return block * layout.inner() + element % layout.inner();
}

template <class T>
void ExpectOwnScales(const Layout& layout) {
  vector<float> scales(layout.parameters());
  std::iota(scales.begin(), scales.end(), 1.0F);
  vector<T> x;
  vector<float> wanted;
  for (size_t i = 0; i < layout.elements(); ++i) {
    x.push_back(static_cast<T>(i % 101 + 1));
    wanted.push_back(static_cast<float>(x.back()) * scales[ParameterOf(layout, i)]);
  }
  const DequantizeSpec spec = {.layout = layout, .input = DTypeOf<T>(), .scales = scales};
  EXPECT_EQ((RunEverywhere<Dequantizer, float>(spec, spec.input, x, spec.output)), wanted);
}

TEST(Layout, GivesEachElementItsParameter) {
  for (const Layout& layout : Layouts()) {
    SCOPED_TRACE(Describe(layout));
    ExpectOwnScales<int8_t>(layout);   // In fused stages.
    ExpectOwnScales<int32_t>(layout);  // In general ones.
  }
}

TEST(Layout, SumsEachParametersOwnElementsInPlace) {
  const vector<float> scale = {1};
  for (const Layout& layout : Layouts()) {
    SCOPED_TRACE(Describe(layout));
    // Every x is clamped, so dzero_point sums -g.
    const vector<float> x(layout.elements(), 1000);
    vector<float> gradients;
    vector<float> wanted(layout.parameters());
    for (size_t i = 0; i < x.size(); ++i) {
      gradients.push_back(static_cast<float>(i % 101 + 1));
      wanted[ParameterOf(layout, i)] -= gradients.back();
    }
    ForEachTarget([&](Target target) {
      vector<float> g = gradients;
      vector<float> dscale(wanted.size(), 99);
      vector<float> dzero_point = dscale;
      const auto kernel = FakeQuantizer::Create({.layout = layout, .scales = scale}, target);
      const LearnableGradients sums = {MutableViewOf(dscale), MutableViewOf(dzero_point)};
      ASSERT_TRUE(kernel->RunBackward(ViewOf(g), ViewOf(x), MutableViewOf(g), sums).ok());
      EXPECT_EQ(dzero_point, wanted);
      EXPECT_EQ(g, vector<float>(g.size(), 0));
    });
  }
}

TEST(Layout, CountsElementsAndParameters) {
  const vector<int64_t> shape = {2, 3, 7, 5};
  EXPECT_EQ(Layout::PerAxis(shape, 2)->elements(), 210);
  EXPECT_EQ(Layout::PerAxis(shape, 2)->parameters(), 7);
  EXPECT_EQ(Layout::PerBlock(shape, 2, 4)->parameters(), 60);
  EXPECT_EQ(Layout::PerTensor(9).parameters(), 1);
}

TEST(Layout, RefusesABadShape) {
  const vector<int64_t> shape = {2, 3};
  EXPECT_TRUE(IsInvalid(Layout::PerAxis(shape, 2).status(), "rank"));
  EXPECT_TRUE(IsInvalid(Layout::PerBlock(shape, 0, 0).status(), "block size"));
  EXPECT_TRUE(IsInvalid(Layout::PerAxis(vector<int64_t>{2, -3}, 0).status(), "negative"));
  EXPECT_TRUE(IsInvalid(Layout::PerAxis(vector{kInt64Max, kInt64Max}, 0).status(), "too many"));
}

}  // namespace
}  // namespace qverify::kernels::internal
