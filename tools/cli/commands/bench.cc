#include "bench/bench.h"

#include <fmt/format.h>

#include "bench/models.h"
#include "core/input_error.h"
#include "core/support/text.h"
#include "optimized/kernels/target.h"
#include "tools/cli/arguments/model_source.h"
#include "tools/cli/arguments/profile_source.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/output/output.h"
#include "tools/cli/output/progress_line.h"
#include "tools/config/impl_spec.h"
#include "tools/hosts/files.h"
#include "tools/peers/programs.h"

namespace qverify::cli {
namespace {

struct BenchOptions : RunOptions {
  std::optional<std::string> filter;
  bool peers = false;
  std::vector<std::string> peer_names;
  std::optional<std::string> python;
  size_t threads = 1;
  size_t random_layers = 0;
};

peers::Started StartPeers(const BenchOptions& options, const std::string& target,
                          peers::Selection choice) {
  if (!options.peers && options.peer_names.empty()) return {};
  const bool is_best = target.empty() || kernels::Target::Named(target) == kernels::Target::Best();
  choice.names = options.peer_names;
  choice.python = options.python.value_or("python3");
  choice.target = is_best ? "" : Lowercase(target);
  return Within("--peers", [&] { return peers::Start(choice); });
}

config::ImplSpec OneTarget(const BenchOptions& options) {
  config::ImplSpec spec =
      Within("--impl", [&] { return config::ImplSpec::Parse(options.impl.value_or("highway")); });
  if (spec.kind != "highway" || spec.argument == "all") {
    throw InputError("--impl",
                     "bench times one Highway target, such as highway or highway:avx2, or a model "
                     "on the reference");
  }
  return spec;
}

peers::Selection RuntimesOf(const std::vector<Model>& models, bool on_reference) {
  peers::Selection choice = {.usual = {}};
  for (const Model& model : models) {
    if (model.format == "onnx") {
      choice.usual.emplace_back("onnxruntime");
    } else if (on_reference) {
      choice.usual.emplace_back("litert-reference");
    } else {
      choice.usual.insert(choice.usual.end(), {"xnnpack", "litert"});
    }
  }
  return choice;
}

Report BenchModels(const BenchOptions& options) {
  const bool on_reference = options.impl == "reference";
  const config::ImplSpec spec = on_reference ? config::ImplSpec() : OneTarget(options);
  if (options.filter || options.random_layers > 0 || !options.ops.empty())
    throw InputError("--filter, --op and --random are for the suite, not for a model");
  if (on_reference && options.threads > 1)
    throw InputError("--threads", "the reference is timed on one");
  std::vector<Model> models;
  models.reserve(options.files.size());
  for (const std::string& file : options.files) models.push_back(OpenModel(file));
  std::optional<OneCore> one_core;
  if (options.threads == 1) one_core.emplace();
  const peers::Started started =
      StartPeers(options, spec.argument, RuntimesOf(models, on_reference));
  const ProfilePtr given = spec.own_profile ? spec.own_profile : GivenProfile(options.profile);
  bench::BenchPlan plan = {.target = spec.argument,
                           .profile = given,
                           .seconds = options.seconds,
                           .threads = options.threads,
                           .seed = options.seed};
  if (plan.seconds) *plan.seconds /= static_cast<double>(models.size() * (on_reference ? 2 : 1));
  for (const auto& peer : started.peers) plan.peers.push_back(peer.get());
  const ProgressLine line;
  const hosts::TemporaryFolder folder;
  std::vector<Benchmark> rows;
  for (const Model& model : models) {
    line.Show("timing " + model.path);
    // The kernels take the arithmetic of the fastest peer, so that the two give the same numbers.
    if (!given && !on_reference)
      plan.profile = BuiltinProfile(model.format == "onnx" ? "onnxruntime" : "xnnpack");
    const model::ModelPlan layers = PlanFor(model, options, plan.profile);
    if (on_reference) {
      std::ranges::move(bench::TimeReference(model, layers, plan, folder.path()),
                        std::back_inserter(rows));
    } else {
      rows.push_back(bench::TimeKernels(model, layers, plan));
    }
  }
  Report report = {.command = "bench", .part = std::move(rows)};
  report.notes = started.notes;
  return report;
}

Report BenchWithProgress(const BenchOptions& options) {
  const config::ImplSpec spec = OneTarget(options);
  std::optional<OneCore> one_core;
  if (options.threads == 1) one_core.emplace();
  const peers::Started started = StartPeers(options, spec.argument, {});
  bench::BenchPlan plan = {
      .ops = options.ops,
      .target = spec.argument,
      .profile = spec.own_profile ? spec.own_profile : GivenProfile(options.profile),
      .filter = options.filter.value_or(""),
      .seconds = options.seconds,
      .threads = options.threads,
      .random_layers = options.random_layers,
      .seed = options.seed,
  };
  for (const auto& peer : started.peers) plan.peers.push_back(peer.get());
  const ProgressLine line;
  const auto show = [&](size_t done, size_t total, std::string_view name) {
    line.Show(fmt::format("timing {} of {}: {}", done + 1, total, name));
  };
  Report report = {
      .command = "bench", .required_ops = options.ops, .part = bench::RunBenchmarks(plan, show)};
  report.notes = started.notes;
  return report;
}

int RunBench(const BenchOptions& options) {
  return Publish(options,
                 options.files.empty() ? BenchWithProgress(options) : BenchModels(options));
}

}  // namespace

void DeclareBench(CommandLine& line) {
  auto [options, flags] =
      line.Add("bench", "Time the kernels, or whole models, beside their peers", RunBench);
  flags
      .Words("MODEL", options.files, "Time these .tflite or .onnx files, instead of the suite",
             Arity::kAny)
      .Text("--filter", "TEXT", options.filter, "Only benchmarks whose names contain this")
      .Number("--threads", options.threads, 1, 1024, "Also time ours on this many threads")
      .Number("--random", options.random_layers, 1, 10000,
              "Time this many random layers instead of the suite")
      .Seed()
      .Switch("--peers", options.peers, "Time oneDNN too, and the frameworks that are installed")
      .Repeated("--peer", "NAME", options.peer_names, "Only this peer; may be repeated")
      .Text("--python", "PATH", options.python,
            "The one that has the frameworks (default: python3)")
      .Impl("highway (the default) or highway:TARGET; for a model, also reference")
      .Profile(
          "The arithmetic (default: each benchmark's own; for a model, xnnpack or onnxruntime)")
      .Ops()
      .Time("The time to spend on timing, over all benchmarks")
      .Baseline()
      .Renderings()
      .Examples(R"(
  qverify bench --op conv2d --peers
  qverify bench net.tflite --peers
  qverify bench --peer onednn --random 30 --threads 2
  qverify bench --impl highway:avx2 --profile xnnpack --filter 16k)");
}

}  // namespace qverify::cli
