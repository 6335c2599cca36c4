#include "bench/models.h"

#include <fmt/format.h>
#include <algorithm>

#include "bench/model_graph.h"
#include "bench/race.h"
#include "core/formats/model/npz_writer.h"
#include "core/input_error.h"
#include "properties/model/divergence.h"
#include "properties/model/execute.h"
#include "properties/model/inputs.h"
#include "properties/model/judge_dumps.h"
#include "reference/reference.h"

namespace qverify::bench {
namespace {

namespace fs = std::filesystem;

constexpr double kSecondsOfAContender = 1;

class ModelBench {
 public:
  ModelBench(const Model& model, const model::ModelPlan& layers, const BenchPlan& plan)
      : model_(model), layers_(layers), plan_(plan), inputs_(model::NoiseFor(model, plan.seed, 0)) {
    if (model.outputs.empty()) throw InputError(model.path, "has no output");
    // A peer's interpreter takes as long to start a model as to start the least of kernels.
    workload_.token = internal::ElementwiseWorkloads().front().token;
  }

  Benchmark Row(const std::string& suffix, std::string target = "the reference") const {
    return {.name = fs::path(model_.path).stem().string() + suffix,
            .op = "model",
            .profile = plan_.profile ? plan_.profile->name : model_.profile,
            .target = std::move(target),
            .unit = "MAC/s"};
  }

  // Runs it once, for every tensor. That also tells the work, since a file need not state shapes.
  model::Executed Trace(Tensors& trace) {
    model::Executed executed = model::Execute(
        model_, inputs_,
        {.profile_of = [&](size_t place) { return layers_.ProfileOf(model_.layers[place]); },
         .sink = [&](const std::string& name, const Tensor& tensor) { trace[name] = tensor; }});
    int64_t work = 0;
    for (const Layer& layer : model_.layers) {
      if (!layer.is_covered() || !model::IsRun(layer)) continue;
      TensorList inputs;
      for (const ModelTensor& input : layer.inputs) inputs.push_back(trace.at(input.name));
      const Case input = layer.CaseOn(inputs);
      if (input.op().multiply_adds != nullptr) work += input.op().multiply_adds(input);
    }
    workload_.work = std::max<int64_t>(work, 1);
    return executed;
  }

  // Under `profile`, or else that of the plan.
  void Run(const ProfilePtr& profile, NpzWriter* dump) const {
    model::Execution execution = {.profile_of = [&](size_t place) {
      return profile ? profile : layers_.ProfileOf(model_.layers[place]);
    }};
    if (dump != nullptr) execution.sink = std::bind_front(&NpzWriter::Add, dump);
    model::Execute(model_, inputs_, execution);
  }

  void Dump(const ProfilePtr& profile, const fs::path& path) const {
    NpzWriter writer(path);
    Run(profile, &writer);
    writer.Finish();
  }

  // As `model --dump A --dump B` does, which is not told their profiles.
  void Judge(const std::vector<fs::path>& dumps) const {
    model::ModelPlan plan = {.profiles = model::OwnProfiles(model_)};
    std::vector<model::DumpedRun> runs;
    runs.reserve(dumps.size());
    for (const fs::path& dump : dumps)
      runs.push_back(model::OpenRun(model_, dump, *reference::MakeImplementation()));
    Report report = model::JudgeDumps(runs, plan);
    model::AddAnswer(runs, plan, report);
  }

  // The planned network is timed only if each of its tensors is that of the reference.
  Benchmark OnKernels(Benchmark row, kernels::Target target) {
    Tensors trace;
    const model::Executed executed = Trace(trace);
    const ModelGraph planned = GraphOf(model_, layers_, trace, target);
    const std::shared_ptr<kernels::Threads> pool =
        plan_.threads > 1 ? *kernels::MakeThreadPool(plan_.threads) : nullptr;
    const optimized::Network alone(planned.graph, nullptr);
    const optimized::Network threaded(planned.graph, pool.get());
    for (const optimized::Network* network : {&alone, &threaded}) {
      const std::optional<std::string> fault = network->Check();
      if (!fault) continue;
      if (executed.undefined.elements > 0)
        throw model::Stopped(
            fmt::format("{}, which promises nothing in {}", *fault, executed.undefined.first));
      throw model::Stopped(*fault, /*of_failure=*/true);
    }
    row.scratch_bytes = alone.memory_bytes();
    if (planned.unplanned > 0)
      row.strategy = fmt::format("layers prepared in each run: {}", planned.unplanned);
    // They spin from one run to the next, as those of the peers do, but sleep during the peers'
    // turns.
    const Contender on_threads = [&](int64_t calls) {
      pool->KeepAwake(true);
      const double seconds = Local([&] { threaded.Run(); })(calls);
      pool->KeepAwake(false);
      return seconds;
    };
    return Raced(row, Local([&] { alone.Run(); }), executed.outputs.at(model_.outputs.at(0).name),
                 pool ? on_threads : Contender());
  }

  Benchmark Raced(Benchmark row, Contender ours, const Tensor& output,
                  Contender threaded = {}) const {
    internal::Race race(workload_, row, std::move(ours));
    if (threaded) race.AddThreads(plan_.threads, std::move(threaded));
    for (Peer* peer : plan_.peers) race.AddPeer(*peer, model_.path, inputs_, output);
    race.Run(plan_.seconds ? *plan_.seconds / static_cast<double>(race.entrants())
                           : kSecondsOfAContender);
    row.seconds = static_cast<double>(workload_.work) / row.rate;
    return row;
  }

 private:
  const Model& model_;
  const model::ModelPlan& layers_;
  const BenchPlan& plan_;
  Tensors inputs_;
  internal::Workload workload_;
};

Benchmark Stopped(Benchmark row, const model::Stopped& stop) {
  row.status = stop.is_failure ? Benchmark::Status::kFailed : Benchmark::Status::kSkipped;
  row.message = stop.what();
  return row;
}

}  // namespace

std::vector<Benchmark> TimeReference(const Model& model, const model::ModelPlan& layers,
                                     const BenchPlan& plan, const fs::path& folder) {
  ModelBench bench(model, layers, plan);
  try {
    const std::vector<fs::path> dumps = {folder / "first.npz", folder / "second.npz"};
    Tensors trace;
    const Tensor output = bench.Trace(trace).outputs.at(model.outputs.at(0).name);
    bench.Dump(nullptr, dumps[0]);
    bench.Dump(BuiltinProfile(model.format == "onnx" ? "onnxruntime-avx2" : "xnnpack"), dumps[1]);
    return {
        bench.Raced(bench.Row(""), Local([&] { bench.Run(nullptr, nullptr); }), output),
        bench.Raced(bench.Row(", judging two dumps"), Local([&] { bench.Judge(dumps); }), output)};
  } catch (const model::Stopped& stop) {
    return {Stopped(bench.Row(""), stop)};
  }
}

Benchmark TimeKernels(const Model& model, const model::ModelPlan& layers, const BenchPlan& plan) {
  ModelBench bench(model, layers, plan);
  const kernels::Target target = ChooseTarget(plan.target);
  const Benchmark row = bench.Row("", target.name());
  try {
    return bench.OnKernels(row, target);
  } catch (const model::Stopped& stop) {
    return Stopped(row, stop);
  }
}

}  // namespace qverify::bench
