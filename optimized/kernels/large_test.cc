// Tensors that are cut into pieces, shared among threads, and written past the caches. No generated
// case is so large, so these are checked against formulas.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "optimized/kernels/dequantize.h"
#include "optimized/kernels/fake_quant_min_max.h"
#include "optimized/kernels/internal/testing.h"
#include "optimized/kernels/quantize.h"

namespace qverify::kernels::internal {
namespace {

// A caller's own pool, which runs the tasks one after another, the last first.
class Backwards final : public Threads {
 public:
  size_t count() const override { return 5; }
  void Run(size_t tasks, const Task& task) override {
    while (tasks > 0) task(--tasks);
  }
};

std::vector<std::shared_ptr<Threads>> Pools() {
  return {nullptr, *MakeThreadPool(2), *MakeThreadPool(7), std::make_shared<Backwards>()};
}

// A layout, and the parameter of each element.
struct Arrangement {
  Layout layout;
  std::function<size_t(size_t)> parameter;
};

Arrangement PerAxis(int64_t outer, int64_t extent, int64_t inner) {
  return {*Layout::PerAxis(std::vector{outer, extent, inner}, 1),
          [=](size_t i) { return i / inner % extent; }};
}

Arrangement InBlocks(int64_t rows, int64_t length, size_t block) {
  const size_t blocks = (length + block - 1) / block;
  return {*Layout::PerBlock(std::vector{rows, length}, 1, block),
          [=](size_t i) { return i / length * blocks + i % length / block; }};
}

std::vector<Arrangement> Arrangements() {
  return {PerAxis(1, 1, 400'001), PerAxis(6001, 67, 1),   PerAxis(300, 2, 700),
          PerAxis(1, 2, 270'001), InBlocks(9001, 48, 16), InBlocks(1, 400'001, 32),
          InBlocks(4001, 100, 64)};
}

// Neighbours differ, and so do values that lie any power of two apart.
template <class T, class Map>
std::vector<T> Varied(size_t count, const Map& map) {
  std::vector<T> values(count);
  for (size_t i = 0; i < count; ++i)
    values[i] = static_cast<T>(map(static_cast<int>(i * 37 % 251) - 125));
  return values;
}

TEST(LargeTensors, EachElementMeetsItsOwnParameters) {
  for (const auto& [layout, parameter] : Arrangements()) {
    const auto codes = Varied<int8_t>(layout.elements(), std::identity());
    const auto scales = Varied<float>(layout.parameters(), [](int k) { return 200 + k; });
    const auto zero_points = Varied<int32_t>(layout.parameters(), [](int k) { return k / 8; });
    std::vector<float> reals(codes.size());
    for (size_t i = 0; i < codes.size(); ++i) {
      reals[i] = static_cast<float>(codes[i] - zero_points[parameter(i)]) * scales[parameter(i)];
    }
    const auto down =
        Quantizer::Create({.layout = layout, .scales = scales, .zero_points = zero_points});
    const auto up =
        Dequantizer::Create({.layout = layout, .scales = scales, .zero_points = zero_points});
    for (const std::shared_ptr<Threads>& pool : Pools()) {
      std::vector<int8_t> got_codes(codes.size());
      std::vector<float> got_reals(codes.size());
      ASSERT_TRUE(down->Run(ViewOf(reals), MutableViewOf(got_codes), pool.get()).ok());
      ASSERT_TRUE(up->Run(ViewOf(codes), MutableViewOf(got_reals), pool.get()).ok());
      EXPECT_TRUE(got_codes == codes && got_reals == reals) << layout.elements();
    }
  }
}

std::vector<float> SumsOfMinMax(const Layout& layout, const std::vector<float>& gradients,
                                const std::vector<float>& x, Target target, Threads* threads) {
  const std::vector<float> min = {-50};
  const std::vector<float> max = {50};
  std::vector<float> dx(x.size());
  std::vector<float> sums(2 * layout.parameters());
  const auto kernel =
      MinMaxFakeQuantizer::Create({.layout = layout, .min = min, .max = max}, target);
  const std::span<float> both = sums;
  EXPECT_TRUE(kernel
                  ->RunBackward(ViewOf(gradients), ViewOf(x), MutableViewOf(dx),
                                MutableViewOf(both.first(layout.parameters())),
                                MutableViewOf(both.last(layout.parameters())), threads)
                  .ok());
  return sums;
}

TEST(LargeTensors, SumsHaveEveryTermOnce) {
  for (const auto& [layout, parameter] : Arrangements()) {
    const auto x = Varied<float>(layout.elements(), [](int k) { return k % 3 * 100; });
    const auto gradients = Varied<float>(layout.elements(), [](int k) { return k % 7; });
    std::vector<float> wanted(2 * layout.parameters());
    for (size_t i = 0; i < x.size(); ++i) {
      if (x[i] != 0) wanted[parameter(i) + (x[i] > 0 ? layout.parameters() : 0)] += gradients[i];
    }
    for (const std::shared_ptr<Threads>& pool : Pools()) {
      EXPECT_TRUE(SumsOfMinMax(layout, gradients, x, Target::Best(), pool.get()) == wanted);
    }
  }
}

// Each huge gradient is cancelled half a tensor later, so the small ones that survive depend on the
// order of the sum.
TEST(LargeTensors, SumsHaveTheSameBitsOnEveryTargetAndAnyThreads) {
  for (const Layout& layout : {PerAxis(1, 1, 1'200'000).layout, PerAxis(20'000, 60, 1).layout}) {
    const std::vector<float> x(layout.elements(), 100);
    auto gradients = Varied<float>(x.size(), [](int k) { return std::ldexp(k, k / 2); });
    const size_t half = x.size() / 2;
    for (size_t i = 0; i < half; ++i) gradients[half + i] = gradients[i] > 1 ? -gradients[i] : 1;
    const auto first = BitsOf(SumsOfMinMax(layout, gradients, x, Target::Best(), nullptr));
    ForEachTarget([&](Target target) {
      for (const std::shared_ptr<Threads>& pool : Pools()) {
        EXPECT_EQ(BitsOf(SumsOfMinMax(layout, gradients, x, target, pool.get())), first);
      }
    });
  }
}

TEST(LargeTensors, StreamedOutputsAreRightAtAnyAlignment) {
  const size_t count = 5'100'001;
  const auto codes = Varied<int8_t>(count, std::identity());
  const std::vector<float> reals(codes.begin(), codes.end());
  const std::vector<float> one = {1};
  const Layout layout = Layout::PerTensor(count);
  std::vector<std::byte> memory(4 * count + 128);
  const auto holds = [&](ConstView wanted, size_t misalignment, const auto& run) {
    const size_t start = 64 - reinterpret_cast<uintptr_t>(memory.data()) % 64 + misalignment;
    const MutableView y = {wanted.dtype, std::span(memory).subspan(start, wanted.bytes.size())};
    std::memset(memory.data(), 0x55, memory.size());
    return run(y).ok() && std::memcmp(y.bytes.data(), wanted.bytes.data(), y.bytes.size()) == 0;
  };
  ForEachTarget([&](Target target) {
    const auto down = Quantizer::Create({.layout = layout, .scales = one}, target);
    const auto up = Dequantizer::Create({.layout = layout, .scales = one}, target);
    for (const size_t misalignment : {0, 16}) {
      EXPECT_TRUE(holds(ViewOf(codes), misalignment,
                        [&](MutableView y) { return down->Run(ViewOf(reals), y); }));
      EXPECT_TRUE(holds(ViewOf(reals), misalignment,
                        [&](MutableView y) { return up->Run(ViewOf(codes), y); }));
    }
  });
}

TEST(ThreadPool, RunsEachTaskOnceAndServesSeveralCallers) {
  EXPECT_TRUE(IsInvalid(MakeThreadPool(0).status(), "at least one"));
  const std::shared_ptr<Threads> pool = *MakeThreadPool(3);
  ASSERT_EQ(pool->count(), 3);
  std::vector<int> calls(3);
  const auto call_often = [&] {
    for (int i = 0; i < 100; ++i) pool->Run(3, [&](size_t task) { ++calls[task]; });
  };
  std::thread other(call_often);
  call_often();
  other.join();
  EXPECT_EQ(calls, std::vector<int>(3, 200));
}

}  // namespace
}  // namespace qverify::kernels::internal
