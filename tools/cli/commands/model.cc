#include <fmt/format.h>

#include <algorithm>

#include "core/formats/case_file.h"
#include "core/input_error.h"
#include "core/support/interrupt.h"
#include "core/support/text.h"
#include "properties/judge/knob_change.h"
#include "properties/model/check_layers.h"
#include "properties/model/divergence.h"
#include "properties/model/export.h"
#include "properties/model/judge_dumps.h"
#include "tools/cli/arguments/live_runs.h"
#include "tools/cli/arguments/model_source.h"
#include "tools/cli/arguments/profile_source.h"
#include "tools/cli/arguments/settings.h"
#include "tools/cli/arguments/subjects.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/output/output.h"
#include "tools/cli/output/progress_line.h"
#include "tools/cli/output/provenance.h"
#include "tools/saved/counterexample_file.h"

namespace qverify::cli {
namespace {

struct ModelOptions : LiveOptions {
  std::optional<std::string> FailuresFolder() const override {
    return out.value_or(export_layer ? "qverify-export" : kFailuresFolder);
  }

  std::optional<std::string> export_layer;
};

const Layer& LayerNamed(const Model& model, const std::string& name) {
  auto found = std::ranges::find(model.layers, name, &Layer::name);
  const auto has_number = [&](const Layer& layer) { return std::to_string(layer.node) == name; };
  if (found == model.layers.end()) found = std::ranges::find_if(model.layers, has_number);
  if (found == model.layers.end())
    throw InputError("--export",
                     fmt::format("there is no layer {}; `qverify model` lists them", Quoted(name)));
  if (!found->is_covered())
    throw InputError("--export", fmt::format("{} ({}) is not covered, since {}", found->name,
                                             found->kind, found->not_covered));
  return *found;
}

// Returns the path of the file.
std::string SaveSmallTwin(const Layer& layer, const model::ModelPlan& plan,
                          const std::filesystem::path& folder) {
  const ProfilePtr& profile = plan.ProfileOf(layer);
  CaseRecord record = {.input = model::SmallTwin(layer, plan),
                       .profile = saved::ProfileSeenFrom(folder, profile->Spelling())};
  if (const std::optional<Expectation> expectation = TryExpect(*record.input, *profile)) {
    record.source = "qverify reference";
    record.outputs = expectation->Values();
  }
  return SaveByContent(folder, layer.op, ".json", CaseJson(record) + "\n");
}

Report Export(const Model& model, const Subject& subject, const model::ModelPlan& plan,
              const ModelOptions& options) {
  const Layer& layer = LayerNamed(model, *options.export_layer);
  Report report = model::CheckTwins(model, layer, subject, plan);
  report.seed = plan.seed;
  if (report.counterexamples.empty()) {
    report.notes.push_back(fmt::format("No twin of the layer failed. A small one is saved as {}",
                                       SaveSmallTwin(layer, plan, *options.FailuresFolder())));
  }
  report.notes.emplace_back(
      "The case has the layer's attributes, and may have its scales and zero points. Its "
      "weights, bias and data were drawn at random.");
  return report;
}

config::Entry EntryToCheck(const config::Selection& selection) {
  const config::Entry& entry = selection.OnlyEntry();
  if (entry.run.empty() && !entry.host.name.empty())
    throw InputError(Quoted(entry.host.name),
                     "has no `run`; give it the layers by `qverify record MODEL`");
  return selection.EntryToRun("highway");
}

Report JudgeDumps(const DumpedModel& opened, const ModelOptions& options) {
  CatchInterrupts();
  const ProgressLine line;
  const model::ModelPlan plan = PlanFor(opened.model, options, GivenProfile(options.profile));
  Report report = model::JudgeDumps(opened.runs, plan, [&](size_t done) {
    line.Show(fmt::format("judged {} of {} layers", done, opened.model.layers.size()));
  });
  line.Show("finding the cause");
  model::AddAnswer(opened.runs, plan, report);
  return report;
}

Report CheckModel(const Model& model, const config::Selection& selection,
                  const ModelOptions& options) {
  const Subject subject = config::MakeSubject(EntryToCheck(selection));
  const model::ModelPlan plan =
      PlanFor(model, options, GivenProfile(options.profile), subject.profiles);
  CatchInterrupts();
  const ProgressLine line;
  const auto show = [&](const Layer& layer) { line.Show("checking " + layer.name); };
  Report report = options.export_layer ? Export(model, subject, plan, options)
                                       : model::CheckLayers(model, subject, plan, show);
  subject.Finish(report);
  return report;
}

Report ReportOn(const config::Selection& selection, const ModelOptions& options) {
  if (!options.runs.empty()) return JudgeLiveRuns(options);
  if (options.cases || options.switches) throw InputError("--cases and --switches need --run");
  const DumpedModel opened = OpenDumpedModel(options);
  return opened.runs.empty() ? CheckModel(opened.model, selection, options)
                             : JudgeDumps(opened, options);
}

int RunModel(const ModelOptions& options) {
  if (options.JudgesDumps() && (options.impl || options.export_layer))
    throw InputError(options.impl ? "--impl" : "--export",
                     "cannot be used with dumps or --run, which give the outputs to judge");
  if (!options.runs.empty() && !(options.outputs.empty() && SettingsOf(options).empty()))
    throw InputError("--run", "is for a model, not for a single operator");
  const config::Selection selection = Select(options, /*by_default=*/!options.JudgesDumps());
  Report report = ReportOn(selection, options);
  if (report.Has<ModelFindings>()) AddProvenance(report.Own<ModelFindings>());
  report.command = "model";
  report.required_ops = options.ops;
  return Conclude(options, std::move(report), ReplayArguments(selection, options));
}

}  // namespace

void DeclareModel(CommandLine& line) {
  auto [options, flags] = line.Add(
      "model", "Say why two runs of a model differ, or check a kernel on each of its layers",
      RunModel);
  flags.Words("FILE", options.files, "A .tflite or .onnx file", Arity::kAtMostOne)
      .Impl("As for check (default: that of qverify.toml, or else highway)")
      .Profile("The arithmetic to judge by (default: tflite or onnxruntime, by the format)")
      .Ops()
      .Repeated("--run", "RUN", options.runs,
                "Run the model on an implementation, or under a profile; give two, or one and a "
                "--dump, to compare them")
      .Dumps(options, "; give two to compare them",
             "With --run, inputs of the model: .npy or .npz (default: noise). Or the x of a single "
             "--op")
      .Count("--cases", options.cases, "With --run, so many inputs of noise (default: 1)")
      .Count("--switches", options.switches,
             "With two profiles, the inputs on which each layer is switched by itself (default: a "
             "few seconds' worth, and at least 1)")
      .Text("--export", "LAYER", options.export_layer,
            "Save this layer as a small case, without its weights")
      .Seed()
      .Out("Where cases are saved (default: qverify-failures, or qverify-export)")
      .Hosting()
      .Shrinking()
      .Jobs()
      .Verbose("Every layer of a large model")
      .Renderings()
      .Examples(R"(
  qverify model net.tflite --run litert --run xnnpack    # why do these two runtimes differ?
  qverify model net.tflite --run adapter:litert --run adapter:litert-xnnpack    # the same, live
  qverify model net.tflite --run xnnpack --run tflite-micro --input images.npy    # on your data
  qverify model net.tflite --dump cpu.npz --dump npu.npz    # two runs that you recorded
  qverify model net.tflite --impl lib:./libkernel.so    # check a kernel on each layer)");
}

}  // namespace qverify::cli
