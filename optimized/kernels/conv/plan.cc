#include "optimized/kernels/conv/plan.h"

#include <utility>

namespace qverify::kernels::internal::conv {
namespace {

// The channel of each slot. Idle lanes take channel 0, as do those that a general stage may read
// past the last panel.
std::vector<size_t> SlotChannels(const Layer& layer, const Blocking& blocking) {
  std::vector<size_t> channels(static_cast<size_t>(blocking.slots) + kMaxLanes);
  for (const Panel& panel : blocking.panels) {
    for (int64_t lane = 0; lane < panel.elements; ++lane) {
      channels[static_cast<size_t>(panel.slot + lane)] =
          static_cast<size_t>((panel.first + lane) % layer.output_channels);
    }
  }
  return channels;
}

// The scratch that each staged input takes.
int64_t InputBytes(const Plan& plan) {
  const auto planes = static_cast<int64_t>(Bytes(plan.input_dtype));
  return plan.blocking.lanewise ? planes * (1 + kQuad) : planes;
}

// The scratch that each block of a band takes, beside its input.
int64_t BlockBytes(const Plan& plan) {
  constexpr int64_t kTableBytes = sizeof(size_t) + sizeof(Destination);
  if (!plan.channels_first_output) return kTableBytes;
  return kTableBytes + plan.blocking.elements * static_cast<int64_t>(Bytes(plan.epilogue.dtype));
}

// sum((x - z) * w) = sum(x * w) - z * sum(w). That holds at the borders too, where x is z.
RowPhase MakePhase(const Plan& plan, const CenteredWeights& weights, std::span<const Tap> taps) {
  RowPhase phase = {Pack(plan.layer, plan.blocking, plan.staging, weights, taps,
                         plan.routines.machine.lanes, plan.single_pass)};
  const bool includes_bias = plan.epilogue.finish != Finish::kGeneral;
  for (size_t slot = 0; slot < phase.program.weight_sums.size(); ++slot) {
    int64_t start = -plan.staging.zero_point * phase.program.weight_sums[slot];
    if (includes_bias) start += static_cast<int32_t>(plan.epilogue.bias[slot]);
    if (plan.single_pass) {
      phase.wrapped_start.push_back(static_cast<int32_t>(start));
    } else {
      phase.start.push_back(start);
    }
  }
  return phase;
}

}  // namespace

Plan::Plan(const ConvParams& params, const CenteredWeights& weights, Epilogue chosen, Target target)
    : routines(RoutinesFor(target)),
      wide_stages(&WideStagesFor(target)),
      input_dtype(params.input_dtype),
      epilogue(std::move(chosen)),
      layer(params.geometry),
      channels_first_output(params.output_layout == ImageLayout::kNchw &&
                            layer.output_channels > 1),
      single_pass(Bytes(input_dtype) == 1 && weights.peak <= kLargestRepeatedWeight &&
                  epilogue.finish != Finish::kGeneral),
      blocking(ChooseBlocking(layer, routines.machine)),
      band(ChooseBand(layer, blocking, InputBytes(*this), BlockBytes(*this))),
      staging(params, layer, blocking, band) {
  epilogue.Spread(SlotChannels(layer, blocking));
  for (const Tap& tap : layer.rows.taps()) {
    if (phases.contains(tap.phase)) continue;
    phases.emplace(tap.phase, MakePhase(*this, weights, layer.rows.TapsOf(tap.phase)));
  }
  if (std::ssize(phases) < layer.rows.phases()) phase_without_taps = MakePhase(*this, weights, {});
}

const RowPhase& Plan::Phase(int64_t phase) const {
  const auto found = phases.find(phase);
  return found == phases.end() ? phase_without_taps : found->second;
}

}  // namespace qverify::kernels::internal::conv
