#include "bench/bench.h"

#include <algorithm>
#include <span>
#include <utility>
#include <variant>

#include "bench/check.h"
#include "bench/plain_conv.h"
#include "bench/suite.h"
#include "bench/timing.h"
#include "core/input_error.h"
#include "core/operator.h"
#include "core/text.h"
#include "optimized/implementation.h"
#include "optimized/kernels/conv2d_transpose.h"

namespace qverify::bench {
namespace {

using internal::PlainConv;
using internal::Workload;

// For each workload, unless the caller sets a budget.
constexpr double kFullSeconds = 0.5;
constexpr double kQuickSeconds = 0.04;

kernels::Target ChooseTarget(const std::string& name) {
  if (name.empty()) return kernels::Target::Best();
  if (const std::optional<kernels::Target> target = kernels::Target::Named(name)) return *target;
  std::vector<std::string> names;
  for (const kernels::Target target : kernels::Target::Supported()) names.push_back(target.name());
  throw InputError(UnknownChoice("target", name, {names.begin(), names.end()}));
}

std::vector<Workload> ChooseWorkloads(const Options& options) {
  std::vector<std::string_view> ops;
  ops.reserve(options.ops.size());
  for (const std::string& op : options.ops) ops.push_back(OperatorNamed(op).name);

  std::vector<Workload> offered = internal::Suite();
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

// The reference is slow on the millions of outputs of a large layer. The plain loop, which is
// tested against it, stands in under the one arithmetic that it has.
bool AgreesWithPlainLoop(const Choice& choice, const Tensors& outputs, PlainConv& plain) {
  if (choice.body || choice.arithmetic != Arithmetic(PlainConv::kArithmetic)) return false;
  plain.Run();
  return std::ranges::equal(outputs.at("y").bytes(), std::as_bytes(plain.output()));
}

Benchmark NotTimed(Benchmark result, bool failed, std::string why) {
  result.outcome = failed ? Benchmark::Outcome::kFailed : Benchmark::Outcome::kSkipped;
  result.message = std::move(why);
  return result;
}

// `plain` may be null.
Benchmark Timed(Benchmark result, const Workload& workload, optimized::PreparedCall& call,
                PlainConv* plain, double seconds) {
  // The same call has already succeeded.
  std::vector<std::function<void()>> contenders = {[&] { static_cast<void>(call.Run()); }};
  if (plain != nullptr) contenders.emplace_back([&] { plain->Run(); });
  const std::vector<internal::Timing> timings = internal::TimeInterleaved(contenders, seconds);

  const auto work = static_cast<double>(workload.work);
  result.rate = work / timings[0].fastest;
  result.spread = timings[0].median / timings[0].fastest - 1;
  if (plain != nullptr) {
    result.peers["plain loop"] = work / timings[1].fastest;
    result.ratio = timings[1].fastest / timings[0].fastest;
  }
  return result;
}

Benchmark RunWorkload(const Workload& workload, const Options& options, kernels::Target target,
                      double seconds) {
  const ProfilePtr profile = options.profile ? options.profile : BuiltinProfile(workload.profile);
  Benchmark result = {.name = workload.name,
                      .op = std::string(workload.op),
                      .profile = profile->name,
                      .target = target.name(),
                      .unit = std::string(workload.unit)};
  const Case input = workload.MakeCase();
  std::optional<PlainConv> plain;
  if (const auto* conv = std::get_if<ConvOp>(&input.operation())) {
    result.dot_product = kernels::Conv2dTranspose::HasDotProduct(target);
    plain.emplace(*conv);
  }

  auto prepared = optimized::Prepare(input, *profile, target);
  if (const auto* declined = std::get_if<Reply>(&prepared)) {
    return NotTimed(result, declined->kind == Reply::Kind::kError, declined->message);
  }
  auto& call = std::get<optimized::PreparedCall>(prepared);
  if (const kernels::Status status = call.Run(); !status.ok()) {
    return NotTimed(result, /*failed=*/true, std::string(status.message()));
  }

  const Tensors outputs = call.Outputs();
  if (!plain || !AgreesWithPlainLoop(*profile->Choose(input), outputs, *plain)) {
    const Judgement judgement = internal::CheckOutputs(workload, *profile, outputs);
    if (judgement.verdict != CaseVerdict::kPassed) {
      return NotTimed(result, judgement.verdict == CaseVerdict::kFailed, judgement.reason);
    }
  }
  return Timed(result, workload, call, plain && !options.quick ? &*plain : nullptr, seconds);
}

}  // namespace

std::vector<Benchmark> RunBenchmarks(const Options& options, const Progress& progress) {
  const kernels::Target target = ChooseTarget(options.target);
  const std::vector<Workload> workloads = ChooseWorkloads(options);
  std::vector<Benchmark> results;
  for (const Workload& workload : workloads) {
    if (progress) progress(results.size(), workloads.size(), workload.name);
    double seconds = options.quick ? kQuickSeconds : kFullSeconds;
    if (options.seconds) seconds = *options.seconds / static_cast<double>(workloads.size());
    results.push_back(RunWorkload(workload, options, target, seconds));
  }
  return results;
}

}  // namespace qverify::bench
