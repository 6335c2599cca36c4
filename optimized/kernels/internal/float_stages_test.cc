// Every float16 and bfloat16, and both sides of every tie between two of them, on every target.
#include "optimized/kernels/internal/float_stages.h"

#include <cmath>
#include <numeric>

#include "optimized/kernels/internal/testing.h"
#include "optimized/kernels/internal/wide_stages.h"

namespace qverify::kernels::internal {
namespace {

using std::vector;

constexpr uint16_t kSign = 0x8000;

class HalfFormat : public testing::TestWithParam<DType> {
 protected:
  static int FractionBits() { return FormatOf(GetParam()).mantissa_bits; }
  static int InfinityBits() { return (kSign - 1) >> FractionBits() << FractionBits(); }

  // Continues past the largest finite value as if the exponent had no end.
  static double Magnitude(int bits) {
    const int bias = (InfinityBits() >> FractionBits()) / 2;
    const int exponent = bits >> FractionBits();
    const int fraction = bits - (exponent << FractionBits());
    if (exponent == 0) return std::ldexp(fraction, 1 - bias - FractionBits());
    return std::ldexp(fraction + (1 << FractionBits()), exponent - bias - FractionBits());
  }

  static vector<uint16_t> Narrow(vector<float> values, Target target) {
    const size_t count = values.size();
    values.resize(PaddedLanes(count));
    vector<uint16_t> bits(values.size());
    FloatStagesFor(target).narrow(values.data(), count, GetParam(),
                                  MutableViewOf(bits).bytes.data());
    bits.resize(count);
    return bits;
  }
};

TEST_P(HalfFormat, WidensExactly) {
  vector<uint16_t> all(1 << 16);
  std::iota(all.begin(), all.end(), 0);
  vector<float> wanted;
  for (const uint16_t bits : all) {
    const int magnitude = bits & ~kSign;
    const float beyond = magnitude == InfinityBits() ? kInfinity : kNan;
    const float value =
        magnitude < InfinityBits() ? static_cast<float>(Magnitude(magnitude)) : beyond;
    wanted.push_back(bits < kSign || std::isnan(value) ? value : -value);
  }
  ForEachTarget([&](Target target) {
    vector<float> values(all.size());
    FloatStagesFor(target).widen(ViewOf(all).bytes.data(), GetParam(), all.size(), values.data());
    for (float& value : values) value = std::isnan(value) ? kNan : value;
    EXPECT_EQ(BitsOf(values), BitsOf(wanted));
  });
}

TEST_P(HalfFormat, NarrowsToNearestEven) {
  vector<float> values;
  vector<uint16_t> wanted;
  const auto add = [&](float value, int bits) {
    values.insert(values.end(), {value, -value});
    wanted.insert(wanted.end(), {static_cast<uint16_t>(bits), static_cast<uint16_t>(bits | kSign)});
  };
  for (int bits = 0; bits < InfinityBits(); ++bits) {
    const auto tie = static_cast<float>((Magnitude(bits) + Magnitude(bits + 1)) / 2);
    add(static_cast<float>(Magnitude(bits)), bits);
    add(std::nextafter(tie, 0.0F), bits);
    add(tie, bits + bits % 2);
    add(std::nextafter(tie, kInfinity), bits + 1);
  }
  add(std::numeric_limits<float>::denorm_min(), 0);
  add(std::numeric_limits<float>::max(), InfinityBits());
  add(kInfinity, InfinityBits());
  ForEachTarget([&](Target target) { EXPECT_EQ(Narrow(values, target), wanted); });
}

TEST_P(HalfFormat, KeepsNanWhateverItsPayload) {
  const vector<float> nans = {kNan, std::bit_cast<float>(0x7F800001U),
                              std::bit_cast<float>(0xFFFFFFFFU)};
  ForEachTarget([&](Target target) {
    for (const uint16_t bits : Narrow(nans, target)) EXPECT_GT(bits & ~kSign, InfinityBits());
  });
}

INSTANTIATE_TEST_SUITE_P(Both, HalfFormat, testing::Values(DType::kFloat16, DType::kBFloat16),
                         [](const auto& info) { return std::string(Name(info.param)); });

}  // namespace
}  // namespace qverify::kernels::internal
