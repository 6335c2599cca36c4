#include <gmock/gmock.h>

#include "core/formats/case_file.h"
#include "reference/bounds/test_support.h"
#include "reference/breakpoints/test_support.h"
#include "reference/fast/accumulators.h"
#include "reference/fast/conv_scatter.h"

namespace qverify::reference {
namespace {

constexpr std::string_view kConv = "conv2d_transpose";

Tensor RandomInts(DType dtype, const Shape& shape, IntRange range, Dice& dice) {
  std::vector<int64_t> values(ElementCount(shape));
  for (int64_t& value : values) value = dice.In(range);
  return Tensor::OfInts(dtype, shape, values);
}

// A layer of four int2 inputs, on a batch of all its 256 images. Absent if it is not valid.
std::optional<Case> TinyLayer(Dice& dice) {
  const auto image = dice.OneOf<Shape>({{1, 2, 2}, {2, 1, 2}, {1, 4, 1}, {4, 1, 1}});
  std::vector<int64_t> x(256 * 4);
  for (int i = 0; i < 256 * 4; ++i) x[i] = (i / 4 >> 2 * (i % 4) & 3) - 2;
  const int64_t groups = image[0] > 1 ? dice.Between(1, 2) : 1;
  const auto list = [&](int64_t count, IntRange range) {
    return RandomInts(DType::kInt32, {count}, range, dice).Ints();
  };
  const std::vector<int64_t> kernel = list(2, {1, 3});

  CaseData data = {std::string(kConv), {{"dtype", std::string("int8")}, {"groups", groups}}};
  data.attrs["strides"] = list(2, {1, 3});
  data.attrs["dilation"] = list(2, {1, 2});
  data.attrs["padding"] = list(4, {0, 1});
  data.inputs["x"] = Tensor::OfInts(DType::kInt2, {256, image[0], image[1], image[2]}, x);
  data.inputs["w"] =
      RandomInts(DType::kInt8, {image[0], 2 / groups, kernel[0], kernel[1]}, {-20, 20}, dice);
  data.inputs["input_zero_point"] = RandomInts(DType::kInt32, {}, {-2, 1}, dice);
  data.inputs["kernel_zero_point"] = RandomInts(DType::kInt32, {2}, {-3, 3}, dice);
  data.inputs["bias"] = RandomInts(DType::kInt32, {2}, {-50, 50}, dice);
  data.inputs["input_scale"] = Tensor::Scalar(static_cast<float>(0.05 + dice.Fraction()));
  data.inputs["kernel_scale"] = Tensor::OfFloats(DType::kFloat32, {2}, {0.25, 0.7});
  data.inputs["output_scale"] = Tensor::Scalar(0.5F);
  return Case::IfValid(data);
}

// Of each channel, over the case's own input.
std::vector<IntRange> SeenSums(const Case& input) {
  const auto& op = std::get<TransposedConvOp>(input.operation());
  const std::vector<int64_t> sums = Accumulators(op);
  std::vector<IntRange> ranges(op.output_channels, {INT64_MAX, INT64_MIN});
  for (size_t i = 0; i < sums.size(); ++i) {
    const size_t channel = OutputChannelOf(op, i);
    const bool has_bias = op.bias && !IsFloat(op.bias->dtype());
    const int64_t sum =
        sums[i] + (has_bias ? op.bias->IntAt(op.bias->rank() == 0 ? 0 : channel) : 0);
    ranges[channel] = {std::min(ranges[channel].min, sum), std::max(ranges[channel].max, sum)};
  }
  return ranges;
}

IntRange Parsed(const AccumulatorRange& range) {
  return {std::stoll(range.min), std::stoll(range.max)};
}

// Gives whether it is attained.
bool ExpectSoundAndTight(const Bound* bound, double brute_force) {
  if (bound == nullptr) return false;
  EXPECT_LE(brute_force, bound->value);
  if (bound->certainty != Certainty::kAttained) return false;
  EXPECT_DOUBLE_EQ(brute_force, bound->value);
  return true;
}

TEST(ConvBounds, AreThoseOfBruteForceOnTinyLayers) {
  int attained_errors = 0;
  int attained_differences = 0;
  for (uint64_t index = 0; index < 40; ++index) {
    Dice dice(8, index);
    const std::optional<Case> input = TinyLayer(dice);
    if (!input) continue;
    SCOPED_TRACE(index);
    const Profile profile = RandomProfile(input->op(), dice);
    const Profile& other = *BuiltinProfile("tflite");
    const LayerBounds layer = BoundsOf(*input, profile, &other);
    const std::vector<IntRange> seen = SeenSums(*input);
    for (size_t channel = 0; channel < seen.size(); ++channel) {
      EXPECT_EQ(Parsed(layer.channels.at(channel).range), seen[channel]);
    }
    attained_errors += ExpectSoundAndTight(FindBound(layer, "error"), WorstError(*input, profile));
    attained_differences += ExpectSoundAndTight(FindBound(layer, "difference"),
                                                WorstDifference(*input, profile, other));
  }
  EXPECT_GE(attained_errors, 5);
  EXPECT_GE(attained_differences, 5);
}

void ExpectWitnessOfEachPhase(const LayerBounds& layer, const ChannelAccumulators& channel) {
  const Witness& witness = WitnessNamed(layer, channel.witness);
  const auto& op = std::get<TransposedConvOp>(witness.input.operation());
  const Tensor& y = witness.outputs.at("y");
  const auto extremes = [&](size_t image, const ChannelAccumulators::Phase& phase) {
    IntRange range = {INT64_MAX, INT64_MIN};
    for (int64_t row = phase.row; row < op.height.output; row += op.height.stride) {
      for (int64_t column = phase.column; column < op.width.output; column += op.width.stride) {
        const int64_t sum = y.IntAt((image * op.height.output + row) * op.width.output + column);
        range = {std::min(range.min, sum), std::max(range.max, sum)};
      }
    }
    return range;
  };
  for (size_t i = 0; i < channel.phases.size(); ++i) {
    const ChannelAccumulators::Phase& phase = channel.phases[i];
    EXPECT_EQ((IntRange{extremes(2 * i, phase).min, extremes(2 * i + 1, phase).max}),
              Parsed(phase.range));
  }
}

TEST(ConvBounds, HoldOnGeneratedLayersAndTheirWitnessesAttainThem) {
  const Condition small = {{"output_channels", Guard::Numbers{{.max = 6}}},
                           {"elements", Guard::Numbers{{.max = 2000}}},
                           OneOf("bias", {"none", "int32", "float32"})};
  for (uint64_t index = 0; index < 60; ++index) {
    SCOPED_TRACE(index);
    const Drawn drawn(kConv, index, small);
    const LayerBounds layer = BoundsOf(drawn.input, drawn.profile);
    const std::vector<IntRange> seen = SeenSums(drawn.input);
    for (size_t channel = 0; channel < seen.size(); ++channel) {
      const IntRange range = Parsed(layer.channels.at(channel).range);
      EXPECT_TRUE(range.Contains(seen[channel].min) && range.Contains(seen[channel].max));
      ExpectWitnessOfEachPhase(layer, layer.channels[channel]);
    }
    // On the layer's own pixels, which may be more than its witnesses have.
    EXPECT_EQ(SeenSums(*WithWitnesses(drawn.input, drawn.profile, 0))[0].min,
              Parsed(layer.channels[0].range).min);
    EXPECT_EQ(SeenSums(*WithWitnesses(drawn.input, drawn.profile, 1))[0].max,
              Parsed(layer.channels[0].range).max);
    if (const Bound* error = FindBound(layer, "error")) {
      EXPECT_LE(WorstError(drawn.input, drawn.profile), error->value);
    }
  }
}

// One output, of these weights.
std::vector<std::string> HazardsOf(DType data, const std::vector<int64_t>& weights,
                                   int32_t zero_point = 0, int32_t bias = 0) {
  const int64_t count = std::ssize(weights);
  const Case input({std::string(kConv),
                    {},
                    {{"x", Tensor::OfInts(data, {1, count, 1, 1}, std::vector<int64_t>(count))},
                     {"w", Tensor::OfInts(DType::kInt8, {count, 1, 1, 1}, weights)},
                     {"input_zero_point", Tensor::Scalar(zero_point)},
                     {"bias", Tensor::Scalar(bias)}}});
  std::vector<std::string> possible;
  for (const Hazard& hazard : BoundsOf(input, *BuiltinProfile("tflite")).hazards) {
    if (hazard.possible) possible.push_back(hazard.name);
  }
  return possible;
}

TEST(ConvBounds, EachHazardBeginsExactlyAtItsLimit) {
  using testing::ElementsAre;
  using testing::IsEmpty;
  constexpr DType kBytes = DType::kUInt8;
  EXPECT_THAT(HazardsOf(kBytes, {64, 64, 127, -128}), IsEmpty());
  EXPECT_THAT(HazardsOf(kBytes, {64, 65}), ElementsAre("pair_saturation"));
  EXPECT_THAT(HazardsOf(kBytes, {0, 0, -128, -1}), ElementsAre("pair_saturation"));
  EXPECT_THAT(HazardsOf(DType::kInt16, {1}), IsEmpty());
  EXPECT_THAT(HazardsOf(DType::kInt16, {1}, 1), ElementsAre("int16_difference"));
  EXPECT_THAT(HazardsOf(kBytes, {1}, 0, (1 << 24) - 255), IsEmpty());
  EXPECT_THAT(HazardsOf(kBytes, {1}, 0, (1 << 24) - 254), ElementsAre("inexact_float32"));
  EXPECT_THAT(HazardsOf(kBytes, {-1}, 0, INT32_MIN + 255), ElementsAre("inexact_float32"));
  EXPECT_THAT(HazardsOf(kBytes, {-1}, 0, INT32_MIN + 254),
              ElementsAre("int32_overflow", "inexact_float32"));
}

}  // namespace
}  // namespace qverify::reference
