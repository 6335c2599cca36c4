#include "bench/models.h"

#include <algorithm>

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
    double work = 0;
    for (const Layer& layer : model.layers) work += layer.multiply_adds.value_or(0);
    workload_.work = std::max<int64_t>(static_cast<int64_t>(work), 1);
  }

  Benchmark Row(const std::string& suffix) const {
    return {.name = fs::path(model_.path).stem().string() + suffix,
            .op = "model",
            .profile = plan_.profile ? plan_.profile->name : model_.profile,
            .target = "the reference",
            .unit = "MAC/s"};
  }

  // Under `profile`, or else that of the plan.
  Tensors Run(const ProfilePtr& profile, NpzWriter* dump) const {
    model::Execution execution = {.profile_of = [&](size_t place) {
      return profile ? profile : layers_.ProfileOf(model_.layers[place]);
    }};
    if (dump != nullptr) execution.sink = std::bind_front(&NpzWriter::Add, dump);
    return model::Execute(model_, inputs_, execution).outputs;
  }

  Tensors Dump(const ProfilePtr& profile, const fs::path& path) const {
    NpzWriter writer(path);
    Tensors outputs = Run(profile, &writer);
    writer.Finish();
    return outputs;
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

  Benchmark Raced(Benchmark row, Contender ours, const Tensor& output) const {
    internal::Race race(workload_, row, std::move(ours));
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

}  // namespace

std::vector<Benchmark> TimeReference(const Model& model, const model::ModelPlan& layers,
                                     const BenchPlan& plan, const fs::path& folder) {
  if (model.outputs.empty()) throw InputError(model.path, "has no output");
  const ModelBench bench(model, layers, plan);
  try {
    const std::vector<fs::path> dumps = {folder / "first.npz", folder / "second.npz"};
    const Tensor output = bench.Dump(nullptr, dumps[0]).at(model.outputs.at(0).name);
    bench.Dump(BuiltinProfile(model.format == "onnx" ? "onnxruntime-avx2" : "xnnpack"), dumps[1]);
    return {
        bench.Raced(bench.Row(""), Local([&] { bench.Run(nullptr, nullptr); }), output),
        bench.Raced(bench.Row(", judging two dumps"), Local([&] { bench.Judge(dumps); }), output)};
  } catch (const model::Stopped& stop) {
    Benchmark row = bench.Row("");
    row.status = Benchmark::Status::kSkipped;
    row.message = stop.what();
    return {row};
  }
}

}  // namespace qverify::bench
