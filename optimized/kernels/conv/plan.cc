#include "optimized/kernels/conv/plan.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "optimized/kernels/conv/validate.h"

namespace qverify::kernels::internal::conv {
namespace {

// A run of fewer cycles stays on one thread, since waking another takes about that long.
constexpr double kFewestSharedCycles = 100'000;
constexpr double kFewestSharedCyclesIfAwake = 8'000;
// So that the worker that ends last is alone for only a small part of the run.
constexpr size_t kJobsPerWorker = 8;

std::vector<Proposal> CheapestFirst(const Setup& setup) {
  std::vector<Proposal> proposals;
  for (const auto propose : {ProposeChannelLanes, ProposeFewPixels, ProposeDepthwise,
                             ProposeDepthwiseQuads, ProposePixelLanes}) {
    if (std::optional<Proposal> proposal = propose(setup))
      proposals.push_back(*std::move(proposal));
  }
  std::ranges::stable_sort(proposals, {}, &Proposal::cycles);
  return proposals;
}

}  // namespace

Result<ConvLayer> Plan::Prepare(const ConvParams& params, Direction direction, Target target,
                                size_t rank) {
  if (const Status status = Validate(params, direction); !status.ok()) return status;
  const CenteredWeights weights(params, direction);
  Result<Epilogue> epilogue = ChooseEpilogue(params, weights);
  if (!epilogue.ok()) return epilogue.status();
  Setup setup(params, direction, weights, *std::move(epilogue), target);
  const std::vector<Proposal> proposals = CheapestFirst(setup);
  if (rank >= proposals.size()) return Status::Unsupported("no other strategy runs this layer");
  setup.StageAs(proposals[rank].words);
  return ConvLayer(std::make_shared<Plan>(std::move(setup), weights, proposals[rank]));
}

Plan::Plan(Setup setup, const CenteredWeights& weights, const Proposal& proposal)
    : setup_(std::move(setup)),
      strategy_name_(proposal.name),
      cycles_(proposal.cycles),
      strategy_(proposal.pack(setup_, weights)),
      scratch_bytes_(strategy_->ScratchBytes() + kCacheLine) {
  const auto& [batch, input_channels, output_channels, groups, height, width] = setup_.geometry;
  inputs_ = batch * height.input * width.input * input_channels;
  outputs_ = batch * OutputOf(height, setup_.direction) * OutputOf(width, setup_.direction) *
             output_channels;
}

Status Plan::Run(ConstView x, MutableView y, std::span<std::byte> scratch, Threads* threads) const {
  if (!x.Holds(setup_.input_dtype, inputs_)) {
    return Status::Invalid("x does not have the prepared type and size");
  }
  if (!y.Holds(setup_.epilogue.dtype, outputs_)) {
    return Status::Invalid("y does not have the prepared type and size");
  }
  if (scratch.size() < CountOf(threads) * scratch_bytes_) {
    return Status::Invalid("the scratch is too small");
  }

  if (threads != nullptr &&
      cycles_ < (threads->is_awake() ? kFewestSharedCyclesIfAwake : kFewestSharedCycles))
    threads = nullptr;
  const size_t wanted = CountOf(threads) == 1 ? 1 : CountOf(threads) * kJobsPerWorker;
  Share(threads, strategy_->CountJobs(wanted), JobOrder::kByShares, [&](size_t worker, Jobs& jobs) {
    void* own = scratch.data() + worker * scratch_bytes_;
    size_t room = scratch_bytes_;
    auto* const aligned = static_cast<std::byte*>(std::align(kCacheLine, 1, own, room));
    strategy_->Work({x.bytes.data(), y.bytes.data()}, Scratch(aligned), jobs);
  });
  return {};
}

}  // namespace qverify::kernels::internal::conv
