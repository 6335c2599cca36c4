#include "properties/identify/identify.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <memory>

#include "core/formats/case_file.h"
#include "core/formats/model/model_file.h"
#include "core/input_error.h"
#include "core/profile_file/write.h"
#include "core/support/interrupt.h"
#include "core/support/text.h"
#include "properties/model/dumped_layer.h"
#include "properties/model/fit_profile.h"
#include "properties/model/judge_layer.h"
#include "properties/model/share.h"
#include "reports/plural.h"
#include "tools/cli/arguments/model_source.h"
#include "tools/cli/arguments/subjects.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/output/files.h"
#include "tools/cli/output/output.h"
#include "tools/cli/output/progress_line.h"

namespace qverify::cli {
namespace {

using identify::Sample;

struct IdentifyOptions : DumpOptions {
  std::optional<std::string> FailuresFolder() const override {
    return out.value_or("qverify-identified");
  }
};

std::string SaveProfile(const std::filesystem::path& folder, const std::string& toml) {
  return SaveByContent(folder, "identified", ".toml",
                       "description = \"Fits what `qverify identify` observed\"\n" + toml);
}

identify::IdentifyPlan PlanOf(const IdentifyOptions& options) {
  return {options.ops, options.seed, options.cases.value_or(identify::kDefaultAnswers),
          options.jobs, LimitsOf(options)};
}

// What an implementation is given in place of a profile. A program is told nothing. A library has
// no way to derive a multiplier, so it gets the usual one.
ProfilePtr Blindfold(const config::Entry& entry, const Subject& subject) {
  auto profile = std::make_shared<Profile>();
  if (entry.run.starts_with("lib:")) profile->parent = BuiltinProfile("tflite");
  if (subject.is_outside()) return profile;
  if (subject.profiles.empty())
    throw InputError("--impl",
                     fmt::format("{0} follows any profile; name one, as in {0}@tflite", entry.run));
  for (const auto& [op, own] : subject.profiles) {
    for (const Rule* rule : own->RulesFor(op)) profile->rules.push_back(*rule);
  }
  return profile;
}

Report IdentifyImplementation(const config::Selection& selection, const IdentifyOptions& options) {
  const config::Entry& entry = selection.OnlyEntry();
  if (entry.run.empty())
    throw InputError("give --impl; or case files with outputs; or --op, --input and --output");
  Subject subject = config::MakeSubject(entry);
  if (subject.implementations.size() > 1)
    throw InputError("--impl", "identify needs one target, not all");
  subject.waivers.clear();
  const ProfilePtr blindfold = Blindfold(entry, subject);
  std::unique_ptr<Implementation>& box = subject.implementations.front();
  const std::string name = box->name();
  box = HeldTo(std::move(box), blindfold, name);

  CatchInterrupts();
  const ProgressLine line;
  Report report = identify::IdentifyBox(PlanOf(options), subject, [&](std::string_view op) {
    line.Show(fmt::format("probing {}", op));
  });
  subject.Finish(report);
  return report;
}

void AddCases(const std::string& file, const IdentifyOptions& options,
              std::vector<Sample>& samples) {
  CaseReader reader(file, options.data_root);
  while (std::optional<CaseRecord> record = reader.Next()) {
    if (record->invalid) continue;
    if (!record->outputs) throw InputError(record->where, "the case has no outputs to identify");
    samples.push_back({*record->input, Reply::Outputs(*record->outputs), record->where});
  }
}

std::vector<std::string> LayerNames(const Model& model, const std::vector<size_t>& places) {
  std::vector<std::string> names;
  names.reserve(places.size());
  for (const size_t place : places) names.push_back(model.layers[place].name);
  return names;
}

// Saves a profile under which `run` gives the dump, or names the layers for which there is none.
void AddFittedProfile(const model::DumpedRun& run, const std::vector<size_t>& places,
                      const IdentifyOptions& options, Report& report) {
  const model::FittedProfile fitted =
      model::FitProfile(run, places, PlanFor(run.model, options, nullptr));
  Identifications& found = report.Own<Identifications>();
  std::vector<size_t> misfits = fitted.misfits;
  for (size_t place = 0; options.ops.empty() && place < run.model.layers.size(); ++place) {
    const DumpFinding moved = model::JudgedMove(run, place);
    if (moved.status != DumpFinding::Status::kDiverges || !report.bad_dumps.empty()) continue;
    misfits.insert(std::ranges::lower_bound(misfits, place), place);
    const Layer& layer = run.model.layers[place];
    report.Row(layer.kind, "").cases.Add(CaseVerdict::kFailed);
    report.failures.push_back({run.model.PlaceOf(layer), layer.kind, "", {}, moved.detail});
  }
  found.misfits = LayerNames(run.model, misfits);
  if (!fitted.unsure.empty()) {
    report.notes.push_back(
        fmt::format("These layers match a profile, but a run need not give their very codes: {}.",
                    fmt::join(LayerNames(run.model, fitted.unsure), ", ")));
  }
  if (!fitted.foreign.empty()) {
    report.unjudged.push_back(
        fmt::format("each of these layers matches a profile, but no one profile was found that "
                    "gives them with the others: {}",
                    fmt::join(LayerNames(run.model, fitted.foreign), ", ")));
    return;
  }
  if (!found.misfits.empty() || Interrupted() || (!fitted.builtin && fitted.rules.empty())) return;
  try {
    found.profile_file =
        SaveProfile(*options.FailuresFolder(),
                    fitted.builtin ? fmt::format("extends = \"{}\"\n", fitted.builtin->name)
                                   : ProfileToml(fitted.rules));
  } catch (const InputError& error) {
    ReportLostOutput(fmt::format("the profile was not saved: {}", error.what()));
  }
}

// Returns what the report must say about the dump: its faults, the share of the model, and its
// profile.
Report AddLayers(const IdentifyOptions& options, std::vector<Sample>& samples) {
  const DumpedModel opened = OpenDumpedModel(options);
  if (opened.runs.size() != 1)
    throw InputError("identify needs one --dump or --output; `qverify model` compares two");
  const Model& model = opened.runs.front().model;
  const Dump& dump = opened.runs.front().dump;
  const model::ModelPlan plan = PlanFor(model, options, nullptr);
  Report report;
  model::LayersDone share = {"examined", options.ops, std::vector(model.layers.size(), false),
                             "in " + dump.name};
  size_t rounded_biases = 0;
  std::vector<size_t> sound;
  const ProgressLine line;
  CatchInterrupts();
  for (size_t place = 0; place < model.layers.size(); ++place) {
    const Layer& layer = model.layers[place];
    if (!plan.Takes(layer) || Interrupted()) continue;
    line.Show(fmt::format("examining layer {} of {}", place + 1, model.layers.size()));
    const auto dumped = model::Examine(opened.runs.front(), place, plan.profiles.at(layer.op));
    if (!dumped) continue;
    share.is_done[place] = !dumped->is_unrelated;
    if (!dumped->is_unrelated) samples.push_back(dumped->sample);
    if (dumped->faults.empty() && layer.part_of.empty()) sound.push_back(place);
    if (!dumped->form.rewrite.inputs.empty()) ++rounded_biases;
    for (const std::string& fault : dumped->faults)
      report.bad_dumps.push_back(fmt::format("In {}, {}", dump.name, fault));
  }
  if (rounded_biases > 0) report.notes.push_back(model::RoundedBiasNote(dump, rounded_biases));
  if (model.path.empty()) return report;
  AddShare(model, share, report);
  line.Show("fitting a profile");
  if (!sound.empty()) AddFittedProfile(opened.runs.front(), sound, options, report);
  return report;
}

Report IdentifyFiles(const IdentifyOptions& options) {
  if (options.impl) throw InputError("--impl", "cannot be used with recorded outputs");
  std::vector<Sample> samples;
  Report of_dump;
  if (DescribesOperator(options) || !options.dumps.empty() ||
      std::ranges::any_of(options.files, NamesModel)) {
    of_dump = AddLayers(options, samples);
  } else {
    for (const std::string& file : options.files) AddCases(file, options, samples);
  }
  CatchInterrupts();
  Report report = identify::IdentifyRecorded(PlanOf(options), samples);
  report.Add(of_dump);
  report.bad_dumps = of_dump.bad_dumps;
  report.Own<Identifications>().misfits = of_dump.Own<Identifications>().misfits;
  report.Own<Identifications>().profile_file = of_dump.Own<Identifications>().profile_file;
  return report;
}

// The file also holds the operators that a built-in profile fits, so that it serves for them all.
// A model has had its own, which must give every layer.
void SaveFindings(const std::filesystem::path& folder, bool is_of_model, Report& report) {
  std::vector<Rule> rules;
  for (Identification& found : report.Own<Identifications>().operators) {
    rules.insert(rules.end(), found.rules.begin(), found.rules.end());
    for (Separator& separator : found.separators) {
      const CaseRecord record = {.unchecked = separator.input, .op = found.op};
      separator.file = SaveByContent(folder, found.op, ".json", CaseJson(record) + "\n");
    }
  }
  const bool all_fit = std::ranges::all_of(
      report.Own<Identifications>().operators,
      [](const Identification& found) { return found.fits() || found.observations == 0; });
  if (is_of_model || rules.empty() || !all_fit ||
      !CommonMatches(report.Own<Identifications>().operators).empty())
    return;
  report.Own<Identifications>().profile_file = SaveProfile(folder, ProfileToml(rules));
}

void AddCaveat(const IdentifyOptions& options, const std::string& arguments, Report& report) {
  const std::vector<std::string> common = CommonMatches(report.Own<Identifications>().operators);
  if (common.empty() && report.Own<Identifications>().profile_file.empty()) return;
  report.notes.push_back(
      fmt::format("This names an arithmetic from {}. It is no proof, and a fault in what was "
                  "not probed would not show.",
                  reports::Plural(report.Cases().checked(), "case")));
  if (report.implementations.empty()) return;
  std::string command = fmt::format(
      "qverify check --impl {} --profile {}{}",
      ShellWord(options.impl.value_or(report.implementations[0].name)),
      ShellWord(common.empty() ? report.Own<Identifications>().profile_file : common.front()),
      arguments);
  // The profile was fitted to these alone.
  for (const std::string& op : options.ops) command += " --op " + op;
  report.notes.push_back("To look for faults: " + command);
}

int RunIdentify(const IdentifyOptions& options) {
  const bool is_recorded =
      !options.files.empty() || !options.dumps.empty() || DescribesOperator(options);
  const config::Selection selection = Select(options, /*by_default=*/!is_recorded);
  Report report = is_recorded ? IdentifyFiles(options) : IdentifyImplementation(selection, options);
  // The findings matter more than the files, and the report holds them as well.
  try {
    SaveFindings(*options.FailuresFolder(), std::ranges::any_of(options.files, NamesModel), report);
  } catch (const InputError& error) {
    ReportLostOutput(fmt::format("the findings were not saved: {}", error.what()));
  }
  AddCaveat(options, ReplayArguments(selection, options), report);
  return Conclude(options, std::move(report), ReplayArguments(selection, options));
}

}  // namespace

void DeclareIdentify(CommandLine& line) {
  auto [options, flags] = line.Add(
      "identify", "Find which arithmetic a kernel, or a recorded output, follows", RunIdentify);
  flags.Words("FILE", options.files, "Cases with outputs, or with --dump a model")
      .Impl("A black box to question, as for check")
      .Ops()
      .Dumps(options, "", "The x of a single --op")
      .Seed()
      .Count("--cases", options.cases,
             fmt::format("The most answers for each operator (default: {})",
                         identify::kDefaultAnswers))
      .Out("Where a profile and telling inputs are saved (default: qverify-identified)")
      .DataRoot(options.data_root)
      .Hosting()
      .Shrinking()
      .Jobs()
      .Verbose("Every telling input, and all that was probed")
      .Renderings()
      .Examples(R"(
  qverify identify --impl 'cmd:python3 kernel.py'
  qverify identify recorded.jsonl
  qverify identify --op quantize --input x.npy --output y.npy --scale 0.1 --zero-point 3)");
}

}  // namespace qverify::cli
