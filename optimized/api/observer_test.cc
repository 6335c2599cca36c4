#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "optimized/api/internal/test_support.h"

namespace qverify::api::internal {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Values = std::vector<float>;

constexpr std::array kHistogramKinds = {ObserverKind::kHistogram, ObserverKind::kPercentile,
                                        ObserverKind::kKLDivergence, ObserverKind::kEntropy};

// Evenly spaced quantiles, which have a distribution's shape without its sampling noise.
Values Quantiles(double (*inverse_distribution)(double)) {
  Values values(20000);
  for (size_t i = 0; i < values.size(); ++i) {
    const double p = (static_cast<double>(i) + 0.5) / static_cast<double>(values.size());
    values[i] = static_cast<float>(inverse_distribution(p));
  }
  return values;
}

double Uniform(double p) { return 2 * p - 1; }
double Exponential(double p) { return -std::log(1 - p); }
double Normal(double p) {
  double x = 0;
  for (int halvings = -2; halvings < 24; ++halvings) {
    x += std::ldexp(std::erfc(-x / std::numbers::sqrt2) / 2 < p ? 1 : -1, -halvings);
  }
  return x;
}

Range Observed(const std::vector<Values>& batches, const Scheme& scheme,
               const ObserverOptions& options) {
  Observer observer = Must(Observer::Create(scheme, options));
  for (const Values& batch : batches) Must(observer.Observe(Floats(batch)));
  return Must(observer.Ranges()).front();
}

double SquaredError(const Values& values, const Scheme& scheme, Range range) {
  const QParams params = Must(ChooseParams(Floats({range.min, range.max}), scheme));
  const Tensor back =
      Must(Must(QuantizedTensor::Quantize(Floats(values), scheme, params)).Dequantize());
  double sum = 0;
  for (size_t i = 0; i < values.size(); ++i) sum += std::pow(back.FloatAt(i) - values[i], 2);
  return sum;
}

TEST(Observer, FindsExtremesAndFaultsAtEveryPosition) {
  for (const Target target : Target::Supported()) {
    for (size_t size = 1; size < 70; size += 3) {
      for (size_t place = 0; place < size; ++place) {
        Values values(size, 2);
        const Device device(target);
        Observer whole = Must(Observer::Create(kInt8, {}, device));
        Observer columns = Must(Observer::Create(kInt8.PerChannel(0), {}, device));
        for (const float value : {1.0F, 3.0F, NAN, -INFINITY}) {
          values[place] = value;
          ASSERT_EQ(whole.Observe(Floats(values)).ok(), std::isfinite(value));
          ASSERT_EQ(columns.Observe(Floats(values)).ok(), std::isfinite(value));
        }
        std::vector<Range> expected(size, {2, 2});
        expected[place] = {1, 3};
        ASSERT_THAT(Must(whole.Ranges()), ElementsAre(Range{1, 3}));
        ASSERT_EQ(Must(columns.Ranges()), expected);
      }
    }
  }
}

TEST(Observer, AveragesTheExtremesOfBatches) {
  EXPECT_EQ(Observed({{-4, 8}, {0, 16}, {}, {1, 2}}, kInt8, {ObserverKind::kMovingAverage, 0.25F}),
            (Range{-2, 8}));
}

TEST(Observer, FindsPercentilesDespiteAnOutlier) {
  const Range normal = Observed({Quantiles(Normal), {1e6F}}, kInt8,
                                {.kind = ObserverKind::kPercentile, .percentile = 97.5});
  EXPECT_NEAR(normal.min, -1.96, 0.002);
  EXPECT_NEAR(normal.max, 1.96, 0.002);
  // With as many zeros, the 95th percentile is the exponential's 90th.
  const Range sparse = Observed({Quantiles(Exponential), Values(20000, 0)}, kInt8,
                                {.kind = ObserverKind::kPercentile, .percentile = 95});
  EXPECT_EQ(sparse.min, 0);
  EXPECT_NEAR(sparse.max, std::numbers::ln10, 0.002);
  EXPECT_EQ(
      Observed({{-1.01F, 7.03F}}, kInt8, {.kind = ObserverKind::kPercentile, .percentile = 100}),
      (Range{-1.01F, 7.03F}));
}

TEST(Observer, FindsTheRangeOfLeastError) {
  const ObserverOptions options = {ObserverKind::kHistogram};
  // The best 16 even levels for a normal variable are 0.3352 apart; for a uniform one, 1/8.
  const Scheme sixteen = {.dtype = DType::kInt4, .mode = Mode::kSymmetric};
  EXPECT_NEAR(Observed({Quantiles(Normal)}, sixteen, options).max, 7.5 * 0.3352, 0.05);
  EXPECT_NEAR(Observed({Quantiles(Uniform)}, sixteen, options).min, -7.5 / 8, 0.02);

  const Values values = Quantiles(Exponential);
  const Scheme affine = Scheme::Affine(DType::kUInt4);
  const double error = SquaredError(values, affine, Observed({values}, affine, options));
  for (int quarters = 12; quarters <= 44; ++quarters) {
    EXPECT_LT(error, 1.02 * SquaredError(values, affine, {0, static_cast<float>(quarters) / 4}));
  }
}

TEST(Observer, FindsTheRangeOfMostEntropy) {
  // Three codes are equally likely if they part at the terciles, -0.4307 and 0.4307.
  const Range normal =
      Observed({Quantiles(Normal)}, Scheme::Symmetric(DType::kInt2), {ObserverKind::kEntropy});
  EXPECT_NEAR(normal.max, 2 * 0.4307, 0.01);
  // Four codes share -1 to 3 evenly if they lie at -0.5, 0.5, 1.5 and 2.5.
  const Range uniform = Observed({Quantiles([](double p) { return 4 * p - 1; })},
                                 Scheme::Affine(DType::kUInt2), {ObserverKind::kEntropy});
  EXPECT_NEAR(uniform.min, -0.5, 0.1);
  EXPECT_NEAR(uniform.max, 2.5, 0.1);
}

TEST(Observer, DivergenceCutsOutliersAndNothingElse) {
  const ObserverOptions options = {ObserverKind::kKLDivergence};
  const Scheme scheme = Scheme::Symmetric(DType::kInt8);
  const Range uniform = Observed({Quantiles(Uniform)}, scheme, options);
  EXPECT_NEAR(uniform.min, -1, 0.001);
  EXPECT_NEAR(uniform.max, 1, 0.001);
  // Eight bits resolve a normal variable well, so the cut belongs past its tail, near 4.
  const Range normal = Observed({Quantiles(Normal), {-40, 50}}, scheme, options);
  EXPECT_GT(normal.max, 3.5);
  EXPECT_LT(normal.max, 8);
  // Keeping one of two clusters would lose half of the values.
  EXPECT_EQ(Observed({Values(50, 1), Values(50, 9)}, scheme, options), (Range{1, 9}));
}

TEST(Observer, HistogramsDoNotDependOnBatching) {
  Values values = Quantiles(Normal);
  values.insert(values.end(), {0, 1e-30F, -1e-20F, 9});
  std::ranges::sort(values, {}, [](float value) { return std::fabs(value); });
  std::vector<Values> growing;
  for (int64_t begin = 0; begin < std::ssize(values); begin = 2 * begin + 1) {
    const int64_t end = std::min<int64_t>(2 * begin + 1, std::ssize(values));
    growing.emplace_back(values.begin() + begin, values.begin() + end);
  }
  for (const ObserverKind kind : kHistogramKinds) {
    const Scheme scheme = Scheme::Affine(DType::kInt4);
    EXPECT_EQ(Observed(growing, scheme, {kind}), Observed({values}, scheme, {kind}));
  }
}

TEST(Observer, HistogramsStayWithinExtremeData) {
  using Limits = std::numeric_limits<float>;
  for (const ObserverKind kind : kHistogramKinds) {
    for (const float value : {0.0F, 0.3F, -5.0F, Limits::denorm_min(), Limits::lowest()}) {
      EXPECT_EQ(Observed({{value}, {value}}, kInt8, {kind}), (Range{value, value}));
    }
    const Range all =
        Observed({{Limits::denorm_min()}, {Limits::lowest()}, {1}, {Limits::max()}}, kInt8, {kind});
    EXPECT_TRUE(std::isfinite(all.min) && std::isfinite(all.max) && all.min < all.max);
  }
}

TEST(Observer, KeepsAHistogramForEachSlice) {
  const Values first = Quantiles(Normal);
  const Values second = Quantiles(Exponential);
  Values interleaved;
  for (size_t i = 0; i < first.size(); ++i)
    interleaved.insert(interleaved.end(), {first[i], second[i]});
  for (const ObserverKind kind : kHistogramKinds) {
    Observer observer = Must(Observer::Create(kInt8.PerChannel(1), {kind}));
    Must(observer.Observe(Floats(interleaved, {std::ssize(first), 2})));
    EXPECT_THAT(Must(observer.Ranges()),
                ElementsAre(Observed({first}, kInt8, {kind}), Observed({second}, kInt8, {kind})));
  }
}

TEST(Observer, RefusesWhatItCannotUse) {
  Observer observer = Must(Observer::Create(kInt8.PerChannel(0), {ObserverKind::kEntropy}));
  EXPECT_THAT(ErrorOf(observer.Params()), HasSubstr("no values"));
  EXPECT_EQ(observer.Observe(Floats(Values(40000))).code(), Status::Code::kUnsupported);
  EXPECT_FALSE(observer.Observe(Tensor::OfInts(DType::kInt8, {1}, {1})).ok());
  Must(observer.Observe(Floats({1, 2})));
  EXPECT_THAT(observer.Observe(Floats({1, 2, 3})).message(), HasSubstr("other channels"));
  EXPECT_FALSE(Observer::Create(kInt8, {.percentile = 50}).ok());
}

}  // namespace
}  // namespace qverify::api::internal
