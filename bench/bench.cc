#include "bench/bench.h"

#include <algorithm>
#include <memory>
#include <span>
#include <utility>
#include <variant>

#include "bench/buffer.h"
#include "bench/check.h"
#include "bench/limits.h"
#include "bench/race.h"
#include "bench/suite.h"
#include "core/input_error.h"
#include "core/operator.h"
#include "core/support/text.h"
#include "core/support/timing.h"
#include "optimized/implementation.h"
#include "optimized/kernels/conv2d_transpose.h"

namespace qverify::bench {
namespace {

using internal::Workload;

// For each contender of each workload, unless the caller sets a budget.
constexpr double kFullSeconds = 0.3;
constexpr double kQuickSeconds = 0.04;

std::vector<Workload> ChooseWorkloads(const BenchPlan& options) {
  std::vector<std::string_view> ops;
  ops.reserve(options.ops.size());
  for (const std::string& op : options.ops) ops.push_back(OperatorNamed(op).name);

  std::vector<Workload> offered =
      options.random_layers == 0
          ? internal::Suite()
          : internal::RandomLayerWorkloads(options.random_layers, options.seed);
  std::erase_if(offered, [&](const Workload& workload) {
    const bool wanted = ops.empty() || std::ranges::find(ops, workload.op) != ops.end();
    return !wanted || (options.quick && !workload.quick);
  });
  std::vector<Workload> chosen = offered;
  std::erase_if(chosen, [&](const Workload& workload) {
    return workload.name.find(options.filter) == std::string::npos;
  });
  if (chosen.empty() && !offered.empty()) {
    throw InputError(UnknownChoice("benchmark", options.filter, NamesOf(offered)));
  }
  return chosen;
}

// One workload's kernel, with buffers of its own.
class Runner {
 public:
  Runner(const optimized::PreparedCall& call, kernels::Threads* threads)
      : call_(call),
        buffers_(call.MakeBuffers(
            [this](size_t size) { return std::span(memory_.emplace_back(size).data(), size); },
            threads)) {}

  const optimized::Buffers& buffers() const { return buffers_; }
  kernels::Status Run() const { return call_.Run(buffers_); }
  Tensors Outputs() const { return call_.Outputs(buffers_); }

  // Needs a Run that has succeeded.
  Contender Timer() const {
    return Local([this] { static_cast<void>(Run()); });
  }

 private:
  const optimized::PreparedCall& call_;
  std::vector<Buffer> memory_;
  optimized::Buffers buffers_;
};

// `threaded` may be null.
Judgement Check(const Workload& workload, const Profile& profile, const Runner& runner,
                const Runner* threaded) {
  for (const Runner* each : {&runner, threaded}) {
    const kernels::Status status = each == nullptr ? kernels::Status() : each->Run();
    if (!status.ok()) return {CaseVerdict::kFailed, std::string(status.message())};
  }
  const Tensors outputs = runner.Outputs();
  if (threaded != nullptr && threaded->Outputs() != outputs) {
    return {CaseVerdict::kFailed, "the outputs depend on the number of threads"};
  }
  return internal::CheckOutputs(workload, profile, outputs);
}

Benchmark NotTimed(Benchmark result, bool failed, std::string why) {
  result.status = failed ? Benchmark::Status::kFailed : Benchmark::Status::kSkipped;
  result.message = std::move(why);
  return result;
}

class Bench {
 public:
  explicit Bench(const BenchPlan& options)
      : options_(options), target_(ChooseTarget(options.target)) {
    if (options.threads > 1) pool_ = *kernels::MakeThreadPool(options.threads);
  }

  // `seconds` is for all of its contenders together.
  Benchmark Run(const Workload& workload, std::optional<double> seconds) const {
    const ProfilePtr profile =
        options_.profile ? options_.profile : BuiltinProfile(workload.profile);
    Benchmark result = Describe(workload, *profile);
    const Case input(workload.timed());
    const auto prepared = optimized::Prepare(input, *profile, target_);
    if (const auto* declined = std::get_if<Reply>(&prepared)) {
      return NotTimed(result, declined->kind == Reply::Kind::kError, declined->message);
    }
    const auto& call = std::get<optimized::PreparedCall>(prepared);
    result.scratch_bytes = call.scratch_bytes();
    result.strategy = call.strategy();
    const Runner runner(call, nullptr);
    const auto threaded = pool_ ? std::make_unique<Runner>(call, pool_.get()) : nullptr;
    const Judgement judgement = Check(workload, *profile, runner, threaded.get());
    if (judgement.verdict != CaseVerdict::kPassed) {
      return NotTimed(result, judgement.verdict == CaseVerdict::kFailed, judgement.reason);
    }

    internal::Race race(workload, result, runner.Timer());
    if (threaded) race.AddThreads(pool_->count(), threaded->Timer());
    if (!options_.quick && workload.token) AddRivals(workload, input, runner, race);
    const double usual = options_.quick ? kQuickSeconds : kFullSeconds;
    race.Run(seconds ? *seconds / static_cast<double>(race.entrants()) : usual);
    return result;
  }

 private:
  Benchmark Describe(const Workload& workload, const Profile& profile) const {
    Benchmark result = {.name = workload.name,
                        .op = std::string(workload.op),
                        .profile = profile.name,
                        .target = target_.name(),
                        .unit = std::string(workload.unit),
                        .shape = workload.shape};
    if (OperatorNamed(workload.op).Has(Role::kWeights)) {
      result.dot_product = kernels::Conv2dTranspose::HasDotProduct(target_);
    }
    return result;
  }

  void AddRivals(const Workload& workload, const Case& input, const Runner& runner,
                 internal::Race& race) const {
    if (input.op().Has(Role::kWeights)) {
      race.AddLimit("dot-product peak", internal::DotProductPeak(workload.work, target_));
    } else {
      race.AddLimit("memory", internal::MemoryBound(runner.buffers(), target_));
    }
    if (options_.peers.empty() && workload.plain_loop) {
      if (Contender loop = workload.plain_loop(input)) race.AddPlainLoop(std::move(loop));
    }
    const Tensor ours = runner.Outputs().at(std::string(input.outputs().front().name));
    for (Peer* peer : options_.peers) race.AddPeer(*peer, input, ours);
  }

  const BenchPlan& options_;
  kernels::Target target_;
  std::shared_ptr<kernels::Threads> pool_;
};

}  // namespace

kernels::Target ChooseTarget(const std::string& name) {
  if (name.empty()) return kernels::Target::Best();
  if (const std::optional<kernels::Target> target = kernels::Target::Named(name)) return *target;
  std::vector<std::string> names;
  for (const kernels::Target target : kernels::Target::Supported()) names.push_back(target.name());
  throw InputError(UnknownChoice("target", name, {names.begin(), names.end()}));
}

std::optional<Case> TypicalCase(std::string_view op) {
  for (const internal::Workload& workload : internal::Suite()) {
    if (workload.quick && workload.op == op) return Case(workload.timed());
  }
  return std::nullopt;
}

std::vector<Benchmark> RunBenchmarks(const BenchPlan& options, const Progress& progress) {
  const Bench bench(options);
  const std::vector<Workload> workloads = ChooseWorkloads(options);
  std::optional<double> seconds = options.seconds;
  if (seconds) *seconds /= static_cast<double>(workloads.size());
  std::vector<Benchmark> results;
  for (const Workload& workload : workloads) {
    if (progress) progress(results.size(), workloads.size(), workload.name);
    results.push_back(bench.Run(workload, seconds));
  }
  return results;
}

}  // namespace qverify::bench
