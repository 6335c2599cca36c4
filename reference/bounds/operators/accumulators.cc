#include <fmt/format.h>

#include <map>

#include "reference/bounds/operators/conv_inputs.h"
#include "reference/bounds/operators/convolution.h"
#include "reference/operators/output_stage.h"

namespace qverify::reference {
namespace {

int SignedBits(const Real& value) {
  const Real magnitude = value < 0 ? -value - 1 : value;
  return magnitude.is_zero() ? 1 : magnitude.Log2() + 2;
}

AccumulatorRange RangeText(const Real& min, const Real& max) {
  return {DecimalText(min), DecimalText(max), std::max(SignedBits(min), SignedBits(max))};
}

ChannelAccumulators OfChannel(const ConvSurvey& survey, size_t channel, LayerBounds& layer) {
  const ConvOp& op = survey.terms.op();
  std::map<std::pair<int64_t, int64_t>, std::vector<Reachable>> phases;
  for (const Reachable& reachable : survey.terms.RangesOf(channel)) {
    const ConvPlace& place = reachable.place;
    phases[op.is_forward() ? std::pair<int64_t, int64_t>()
                           : std::pair(place.row->output % op.height.stride,
                                       place.column->output % op.width.stride)]
        .push_back(reachable);
  }

  const Real bias = survey.IntegerBias(channel);
  const auto with_bias = [&](IntRange range) {
    return RangeText(bias + range.min, bias + range.max);
  };
  ChannelAccumulators result = {with_bias(survey.channels[channel].range())};
  std::vector<GroupImage> images;
  for (const auto& [phase, ranges] : phases) {
    const Extremes extremes(ranges);
    result.phases.push_back({phase.first, phase.second, with_bias(extremes.range())});
    images.push_back(ImageOfLeast(survey.terms, extremes.least.place));
    images.push_back(ImageOfGreatest(survey.terms, extremes.greatest.place));
  }
  result.witness = AddWitness(fmt::format("channel_{}", channel),
                              ChannelAlone(survey.small, survey.terms, channel, images),
                              *BuiltinProfile("exact"), /*shows_defect=*/false, layer);
  return result;
}

}  // namespace

ConvSurvey::ConvSurvey(const Case& layer)
    : given(layer), small(OnFewestPixels(layer)), terms(small) {
  for (int64_t channel = 0; channel < terms.op().output_channels; ++channel) {
    channels.emplace_back(terms.RangesOf(channel));
  }
}

Real ConvSurvey::IntegerBias(size_t channel) const {
  return HasRealBias(terms.op()) ? Real() : Bias(terms.op(), channel);
}

void AddAccumulators(const ConvSurvey& survey, const Profile& profile, LayerBounds& layer) {
  const auto least_of = [&](size_t channel) {
    return survey.IntegerBias(channel) + survey.channels[channel].range().min;
  };
  const auto greatest_of = [&](size_t channel) {
    return survey.IntegerBias(channel) + survey.channels[channel].range().max;
  };
  size_t lowest = 0;
  size_t highest = 0;
  for (size_t channel = 0; channel < survey.channels.size(); ++channel) {
    layer.channels.push_back(OfChannel(survey, channel, layer));
    if (least_of(channel) < least_of(lowest)) lowest = channel;
    if (greatest_of(channel) > greatest_of(highest)) highest = channel;
  }
  layer.accumulator = RangeText(least_of(lowest), greatest_of(highest));

  BestBounds best;
  const auto offer = [&](const char* name, size_t channel, const Real& value, Worst worst,
                         const GroupImage& image) {
    best.Offer({name, value, "sums", Certainty::kAttained, worst,
                fmt::format("channel {}", channel),
                [&survey, image] { return WithImage(survey.small, image); }});
  };
  offer("accumulator_min", lowest, least_of(lowest), Worst::kLeast,
        ImageOfLeast(survey.terms, survey.channels[lowest].least.place));
  offer("accumulator_max", highest, greatest_of(highest), Worst::kGreatest,
        ImageOfGreatest(survey.terms, survey.channels[highest].greatest.place));
  if (HasRealBias(survey.terms.op()))
    best.Note("The bias is a float32, and is no part of the accumulators.");
  best.WriteTo(profile, layer);

  // Where the layer's own output is undefined there, its channel's raw sums still show the bound.
  for (const auto& [bound, channel] :
       {std::pair(layer.bounds.end() - 2, lowest), std::pair(layer.bounds.end() - 1, highest)}) {
    if (!bound->witness.empty() || layer.channels[channel].witness.empty()) continue;
    bound->witness = layer.channels[channel].witness;
    bound->certainty = Certainty::kAttained;
  }
}

}  // namespace qverify::reference
