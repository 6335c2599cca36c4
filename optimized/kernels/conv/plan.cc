#include "optimized/kernels/conv/plan.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "optimized/kernels/conv/validate.h"

namespace qverify::kernels::internal::conv {
namespace {

// A run of fewer cycles stays on one thread, since waking another takes about that long.
constexpr double kFewestSharedCycles = 100'000;
// So that the worker that ends last is alone for only a small part of the run.
constexpr size_t kJobsPerWorker = 24;

std::vector<Proposal> CheapestFirst(const Setup& setup) {
  std::vector<Proposal> proposals;
  for (const auto propose : {ProposeChannelLanes, ProposeDepthwise, ProposePixelLanes}) {
    if (std::optional<Proposal> proposal = propose(setup))
      proposals.push_back(*std::move(proposal));
  }
  std::ranges::stable_sort(proposals, {}, &Proposal::cycles);
  return proposals;
}

}  // namespace

Result<Conv2dTranspose> Plan::Prepare(const ConvParams& params, Target target, size_t rank) {
  if (const Status status = Validate(params); !status.ok()) return status;
  const CenteredWeights weights(params);
  Result<Epilogue> epilogue = ChooseEpilogue(params, weights);
  if (!epilogue.ok()) return epilogue.status();
  Setup setup(params, weights, *std::move(epilogue), target);
  const std::vector<Proposal> proposals = CheapestFirst(setup);
  if (rank >= proposals.size()) return Status::Unsupported("no other strategy runs this layer");
  return Conv2dTranspose(
      std::make_shared<Plan>(params, std::move(setup), weights, proposals[rank]));
}

Plan::Plan(const ConvParams& params, Setup setup, const CenteredWeights& weights,
           const Proposal& proposal)
    : input_dtype_(params.input_dtype),
      setup_(std::move(setup)),
      strategy_name_(proposal.name),
      cycles_(proposal.cycles),
      strategy_(proposal.pack(setup_, weights)),
      scratch_bytes_(strategy_->ScratchBytes() + kCacheLine) {}

Status Plan::Run(ConstView x, MutableView y, std::span<std::byte> scratch, Threads* threads) const {
  const auto& [batch, input_channels, output_channels, groups, height, width] = setup_.geometry;
  const int64_t inputs = batch * height.input * width.input * input_channels;
  const int64_t outputs = batch * height.output() * width.output() * output_channels;
  if (!x.Holds(input_dtype_, static_cast<size_t>(inputs))) {
    return Status::Invalid("x does not have the prepared type and size");
  }
  if (!y.Holds(setup_.epilogue.dtype, static_cast<size_t>(outputs))) {
    return Status::Invalid("y does not have the prepared type and size");
  }
  if (scratch.size() / CountOf(threads) < scratch_bytes_) {
    return Status::Invalid("the scratch is too small");
  }

  if (cycles_ < kFewestSharedCycles) threads = nullptr;
  const size_t wanted = CountOf(threads) == 1 ? 1 : CountOf(threads) * kJobsPerWorker;
  Share(threads, strategy_->CountJobs(wanted), [&](size_t worker, Jobs& jobs) {
    void* own = scratch.data() + worker * scratch_bytes_;
    size_t room = scratch_bytes_;
    auto* const aligned = static_cast<std::byte*>(std::align(kCacheLine, 1, own, room));
    strategy_->Work({x.bytes.data(), y.bytes.data()}, Scratch(aligned), jobs);
  });
  return {};
}

}  // namespace qverify::kernels::internal::conv
