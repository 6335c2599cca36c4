#include "tools/cli/arguments/live_runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <tuple>

#include "core/input_error.h"
#include "core/support/interrupt.h"
#include "properties/gate/parallel.h"
#include "properties/model/divergence.h"
#include "properties/model/inputs.h"
#include "properties/model/judge_dumps.h"
#include "properties/model/output_changes.h"
#include "reference/reference.h"
#include "tools/cli/arguments/model_runner.h"
#include "tools/cli/arguments/model_source.h"
#include "tools/cli/arguments/profile_source.h"
#include "tools/config/impl_spec.h"
#include "tools/hosts/files.h"

namespace qverify::cli {
namespace {

// Switching every layer costs about half a run for each.
constexpr double kMultiplyAddsForSwitches = 1e10;

// One input's dumps, and what they show.
struct JudgedInput {
  size_t index = 0;
  std::unique_ptr<hosts::TemporaryFolder> folder = std::make_unique<hosts::TemporaryFolder>();
  std::vector<model::DumpedRun> runs;
  Report report;
};

// Greater for the input that a reader should see.
auto WeightOf(const Report& report) {
  const ModelFindings& findings = report.Own<ModelFindings>();
  const bool has_misfit = std::ranges::any_of(findings.layers, [](const LayerRow& row) {
    return std::ranges::any_of(row.dumps, model::IsMisfit);
  });
  const OutputChanges changes = findings.outputs.value_or(OutputChanges());
  return std::tuple(has_misfit, report.verdict() == Verdict::kFail,
                    report.verdict() != Verdict::kPass, changes.labels_differ,
                    changes.outputs_differ);
}

class LiveRuns {
 public:
  explicit LiveRuns(const LiveOptions& options)
      : options_(options),
        model_(OpenModel(options.files.front())),
        plan_(PlanFor(model_, options, GivenProfile(options.profile))) {
    if (!options.dumps.empty())
      recorded_ = model::OpenRun(model_, options.dumps.front(), *reference::MakeImplementation());
    const bool takes_its_input = recorded_ && options.inputs.empty();
    inputs_ = takes_its_input
                  ? std::vector{model::InputsOf(*recorded_)}
                  : InputsFor(model_, options.inputs, options.seed, options.cases.value_or(1));
    if (recorded_ && inputs_.size() > 1)
      throw InputError("--input", "gives several inputs, but a --dump is of one");
    for (const std::string& name : options.runs)
      runners_.push_back(Within("--run", [&] {
        return std::make_unique<ModelRunner>(name, model_, options, GivenProfile(options.profile));
      }));
  }

  Report Run() {
    const bool are_profiles =
        runners_.size() == 2 && runners_[0]->is_reference() && runners_[1]->is_reference();
    JudgedInput shown = are_profiles && inputs_.size() > 1 && !plan_.has_chosen_profiles
                            ? JudgeOneOfAll()
                            : JudgeEach();
    Report& report = shown.report;
    ModelFindings& findings = report.Own<ModelFindings>();
    if (findings.outputs) findings.outputs = changes_;
    if (inputs_.size() > 1) {
      findings.conclusion.push_back(
          fmt::format("What follows is for input {}, which shows the most.", shown.index + 1));
      if (changes_.outputs_differ > 0) {
        std::erase_if(report.scope,
                      [](const std::string& part) { return part.starts_with("the outputs "); });
        report.scope.push_back(fmt::format("the outputs differ on {} of {} inputs",
                                           changes_.outputs_differ, changes_.inputs));
      }
      report.scope.push_back(
          fmt::format("the layers are those of input {} of {}", shown.index + 1, inputs_.size()));
    }
    line_.Show("finding the cause");
    model::AddAnswer(shown.runs, plan_, report);
    if (are_profiles && changes_.outputs_differ > 0 && !Interrupted()) AddSwitches(findings);
    if (options_.inputs.empty() && !recorded_) report.seed = options_.seed;
    for (const auto& runner : runners_) runner->Finish(report);
    return std::move(report);
  }

 private:
  JudgedInput Judge(size_t index) const {
    JudgedInput judged = {index};
    std::vector<DumpRemarks> remarks;
    for (const auto& runner : runners_) {
      const std::filesystem::path path =
          judged.folder->path() / fmt::format("{}.npz", judged.runs.size());
      remarks.push_back(runner->Dump(inputs_[index], path, line_));
      model::DumpedRun& run =
          judged.runs.emplace_back(model::OpenRun(model_, path, *reference::MakeImplementation()));
      run.dump.name = runner->name();
      run.profile = runner->profile();
      run.version = runner->version();
    }
    if (recorded_)
      judged.runs.insert(DumpComesFirst() ? judged.runs.begin() : judged.runs.end(), *recorded_);
    judged.report = model::JudgeDumps(judged.runs, plan_, [&](size_t done) {
      line_.Show(fmt::format("input {} of {}: judged {} of {} layers", index + 1, inputs_.size(),
                             done, model_.layers.size()));
    });
    for (const DumpRemarks& own : remarks) {
      std::ranges::copy(own.notes, std::back_inserter(judged.report.notes));
      if (!own.undefined.empty()) judged.report.unjudged.push_back(own.undefined);
    }
    return judged;
  }

  void Count(size_t index, const OutputChanges& changes) {
    model::Accumulate(changes, changes_);
    if (changes.outputs_differ > 0) differing_.push_back(inputs_[index]);
  }

  bool DumpComesFirst() const {
    const auto first = std::ranges::find_if(options_.arguments, [](const std::string& word) {
      return word.starts_with("--dump") || word.starts_with("--run");
    });
    return first->starts_with("--dump");
  }

  JudgedInput JudgeEach() {
    std::optional<JudgedInput> shown;
    for (size_t index = 0; index < inputs_.size() && (index == 0 || !Interrupted()); ++index) {
      JudgedInput judged = Judge(index);
      if (const auto& changes = judged.report.Own<ModelFindings>().outputs) Count(index, *changes);
      if (!shown || WeightOf(judged.report) > WeightOf(shown->report)) shown = std::move(judged);
    }
    shown->report.interrupted = Interrupted();
    return *std::move(shown);
  }

  // The reference has no faults to look for, so it is enough to compare the two runs of each input.
  JudgedInput JudgeOneOfAll() {
    std::vector<OutputChanges> changes(inputs_.size());
    std::vector<std::tuple<std::optional<size_t>, size_t, bool, bool>> weights(inputs_.size());
    std::mutex mutex;
    ParallelFor(inputs_.size(), options_.jobs, [&](size_t index) {
      Tensors all;
      bool any_differs = false;
      model::Execution first = runners_[0]->MakeExecution();
      first.sink = [&](const std::string& name, const Tensor& tensor) {
        all.emplace(name, tensor);
      };
      model::Execution second = runners_[1]->MakeExecution();
      second.sink = [&](const std::string& name, const Tensor& tensor) {
        any_differs = any_differs || tensor != all.at(name);
      };
      const model::Executed one = model::Execute(model_, inputs_[index], first);
      const model::Executed other = model::Execute(model_, inputs_[index], second);
      changes[index] = model::ChangesBetween(model_, one.outputs, other.outputs);
      weights[index] = {changes[index].labels_differ, changes[index].outputs_differ, any_differs,
                        one.undefined.elements + other.undefined.elements > 0};
      const std::scoped_lock lock(mutex);
      line_.Show(fmt::format("ran input {} of {}", index + 1, inputs_.size()));
    });

    for (size_t index = 0; index < inputs_.size(); ++index) Count(index, changes[index]);
    return Judge(std::ranges::max_element(weights) - weights.begin());
  }

  void AddSwitches(ModelFindings& findings) const {
    double work = 0;
    for (const Layer& layer : model_.layers) work += layer.multiply_adds.value_or(0);
    // An element costs about as much as this many multiply-adds.
    constexpr double kWorkOfAnElement = 100;
    for (const LayerRow& row : findings.layers)
      work +=
          row.is_part ? 0 : kWorkOfAnElement * static_cast<double>(ElementCount(row.output_shape));
    const auto layers = static_cast<double>(std::ranges::count_if(model_.layers, model::IsRun));
    const auto affordable = static_cast<size_t>(kMultiplyAddsForSwitches / (work * layers / 2 + 1));
    const size_t count =
        std::min(options_.switches.value_or(std::max<size_t>(affordable, 1)), differing_.size());
    findings.switches = model::SwitchEachLayer(
        model_, {differing_.begin(), differing_.begin() + static_cast<ptrdiff_t>(count)},
        runners_[0]->plan(), runners_[1]->plan(), [&](size_t done, size_t all) {
          line_.Show(fmt::format("switching one layer at a time: {} of {}", done, all));
        });
  }

  const LiveOptions& options_;
  Model model_;
  model::ModelPlan plan_;
  std::optional<model::DumpedRun> recorded_;
  std::vector<Tensors> inputs_;
  std::vector<std::unique_ptr<ModelRunner>> runners_;
  OutputChanges changes_;
  std::vector<Tensors> differing_;  // The inputs on which the outputs differ.
  ProgressLine line_;
};

}  // namespace

FilesOfRun LiveOptions::Files() const {
  FilesOfRun own = DumpOptions::Files();
  own.ReadsAll(runs);
  for (const std::string& run : runs) config::NoteFilesOf(run, {});
  return own;
}

Report JudgeLiveRuns(const LiveOptions& options) {
  if (options.files.size() != 1) throw InputError("--run", "needs a .tflite or .onnx file");
  if (options.runs.size() + options.dumps.size() > kMostDumps)
    throw InputError("give at most two of --run and --dump");
  if (options.cases == 0U || (options.cases && !(options.inputs.empty() && options.dumps.empty())))
    throw InputError("--cases",
                     "counts inputs of noise: at least one, and without --input or --dump");
  LiveRuns runs(options);
  CatchInterrupts();
  return runs.Run();
}

}  // namespace qverify::cli
