#include <fmt/format.h>

#include <filesystem>
#include <iostream>
#include <set>
#include <utility>

#include "core/formats/case_file.h"
#include "core/formats/npy_writer.h"
#include "core/input_error.h"
#include "core/support/text.h"
#include "properties/gate/suite.h"
#include "properties/judge/knob_change.h"
#include "properties/model/share.h"
#include "reports/plural.h"
#include "tools/cli/arguments/model_source.h"
#include "tools/cli/arguments/profile_source.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/output/files.h"
#include "tools/hosts/board_budget.h"
#include "tools/hosts/question.h"

namespace qverify::cli {
namespace {

namespace fs = std::filesystem;

struct RecordOptions : RunOptions {
  FilesOfRun Files() const override {
    FilesOfRun own = RunOptions::Files();
    own.out_is_a_file = out && Lowercase(*out).ends_with(".jsonl");
    return own;
  }

  hosts::BoardBudget Budget() const {
    const auto bytes = [](const char* flag,
                          const std::optional<std::string>& text) -> std::optional<size_t> {
      if (!text) return std::nullopt;
      return Within(flag, [&] { return hosts::ParseBytes(*text); });
    };
    return {bytes("--flash", flash), bytes("--ram", ram)};
  }

  std::optional<std::string> format;
  std::optional<std::string> flash;
  std::optional<std::string> ram;
  bool force = false;
};

class Recording {
 public:
  // `source` gives the outputs, or if it is null, the reference does.
  Recording(const RecordOptions& options, const Implementation* source)
      : options_(options), source_(source) {
    const fs::path out = options.out.value_or("qverify-suite");
    const bool names_file = out == "-" || Lowercase(out.extension().string()) == ".jsonl";
    path_ = names_file ? out : out / "cases.jsonl";
  }

  // Returns the case's name.
  std::string Add(const Trial& trial, const std::string& prefix = "") {
    std::string name = fmt::format("{}{}-{:08x}", prefix, trial.input.op().name,
                                   static_cast<uint32_t>(Digest(trial.input.data())));
    if (!names_.insert(name).second) return name;
    Question question = hosts::Pose(trial.input, *trial.profile);
    question.id = JsonString(name);
    if (NamesProfileFile(question.profile)) {
      question.profile =
          ("." / fs::proximate(question.profile, fs::absolute(path_).parent_path())).string();
    }
    if (!AddOutputs(trial, question)) return name;
    if (options_.format == "npy") AddNpyFiles(name, question);
    questions_.push_back(std::move(question));
    return name;
  }

  // A case may have been declined, or in Write() found too large for the board.
  bool Has(const std::string& name) const {
    return std::ranges::count(questions_, JsonString(name), &Question::id) > 0;
  }

  int Write(const Subject& subject) {
    Report ending;
    subject.Finish(ending);
    for (const BadExit& exit : ending.exits) {
      ++failures_;
      std::cerr << "qverify: " << Printable(exit.implementation + ": " + exit.reason) << "\n";
    }
    if (questions_.empty()) {
      std::cerr << "qverify: there is no case to record\n";
      return kExitNothingChecked;
    }
    const std::string needs = options_.format == "c" ? AddBoardFiles() : "";
    std::string lines;
    for (const Question& question : questions_) lines += RequestJson(question) + "\n";
    if (path_ == "-") {
      WriteOutput(path_, lines);
    } else {
      files_[path_] = std::move(lines);
      WriteFiles(files_, options_.force);
      std::cout << Printable(fmt::format("Wrote {} to {}",
                                         reports::Plural(questions_.size(), "case"),
                                         path_.string()))
                << "\n"
                << needs;
    }
    if (failures_ > 0) return kExitFail;
    if (declined_ <= questions_.size()) return kExitPass;
    std::cerr << fmt::format("qverify: the implementation declined {} of {} cases\n", declined_,
                             declined_ + questions_.size());
    return kExitNothingChecked;
  }

 private:
  // Keeps the cases that fit the board, and returns what they need of it.
  std::string AddBoardFiles() {
    hosts::BoardSuite suite = hosts::FitToBoard(questions_, options_.Budget());
    const auto op_of = [](const Question& question) { return question.input.op; };
    for (const Question& question : questions_) {
      if (std::ranges::count(suite.questions, op_of(question), op_of) == 0)
        throw InputError(
            fmt::format("no case of {} fits; raise --flash or --ram, or choose operators by --op",
                        op_of(question)));
    }
    files_.merge(TemplatesOf("board", path_.parent_path()));
    files_[path_.parent_path() / "cases.c"] = suite.cases.Text(suite.scratch_bytes);
    const size_t left_out = questions_.size() - suite.questions.size();
    questions_ = suite.questions;
    return suite.NeedsText() + ".\n" +
           (left_out > 0 ? reports::Plural(left_out, "more case") + " did not fit the budget.\n"
                         : "");
  }

  // Returns whether the case belongs in the suite.
  bool AddOutputs(const Trial& trial, Question& question) {
    question.source = source_ == nullptr ? "qverify reference" : source_->name();
    if (source_ != nullptr && !source_->introduction().version.empty())
      question.source += ", " + source_->introduction().version;
    Reply reply = source_ == nullptr ? Reply::Outputs(trial.expectation->Values())
                                     : AskForOneAnswer(*source_, trial.input, *trial.profile);
    question.outputs = std::move(reply.outputs);
    if (reply.kind > Reply::Kind::kUnsupported) {
      ++failures_;
      std::cerr << Printable(fmt::format("qverify: {} is recorded without outputs: {}", question.id,
                                         Judge({}, reply).reason))
                << "\n";
    }
    declined_ += reply.kind == Reply::Kind::kUnsupported ? 1 : 0;
    return reply.kind != Reply::Kind::kUnsupported;
  }

  void AddNpyFiles(const std::string& name, Question& question) {
    question.npy_folder = name;
    // The names of outputs may come from the implementation, and must not become paths.
    const std::vector<OutputSpec> wanted = Case(question.input).outputs();
    std::erase_if(question.outputs, [&](const auto& output) {
      return std::ranges::count(wanted, output.first, &OutputSpec::name) == 0;
    });
    for (const Tensors* tensors : {&question.input.inputs, &question.derived, &question.outputs}) {
      for (const auto& [key, tensor] : *tensors)
        files_[path_.parent_path() / name / (key + ".npy")] = NpyBytes(tensor);
    }
  }

  const RecordOptions& options_;
  const Implementation* source_;
  fs::path path_;  // Of the cases as JSON Lines, which every format has.
  std::set<std::string> names_;
  std::vector<Question> questions_;
  Files files_;
  size_t failures_ = 0;
  size_t declined_ = 0;
};

// A board gets only cases whose every output is defined.
int RecordLayers(const RecordOptions& options, const Subject& subject, Recording& recording) {
  const Model model = OpenModel(options.files.front());
  const model::ModelPlan plan =
      PlanFor(model, options, GivenProfile(options.profile), subject.profiles);
  std::vector<std::string> names;
  for (const Layer& layer : model.layers) {
    names.emplace_back();
    if (!plan.Takes(layer)) continue;
    Trial trial = model::TrialsOf(model, layer, plan).front();
    trial.expectation = TryExpect(trial.input, *trial.profile);
    if (trial.expectation && IsWhollyDefined(*trial.expectation) && subject.Declares(trial.input)) {
      names.back() = recording.Add(trial, fmt::format("node{}-", layer.node));
    } else {
      std::cerr << Printable(fmt::format(
                       "qverify: {} is left out: it is not declared, or {} does not define it",
                       trial.where, trial.profile->name))
                << "\n";
    }
  }
  SayWhatIsNotCovered(model);
  const int status = recording.Write(subject);
  model::LayersDone share = {.verb = "recorded", .ops = options.ops, .whose = "of " + model.path};
  for (const std::string& name : names) share.is_done.push_back(recording.Has(name));
  Report report;
  AddShare(model, share, report);
  std::cerr << Printable("qverify: " + report.scope.front()) << "\n";
  return status;
}

void CheckFormat(const RecordOptions& options) {
  const std::vector<std::string_view> formats = {"jsonl", "npy", "c"};
  const std::string format = options.format.value_or("jsonl");
  if (std::ranges::count(formats, format) == 0)
    throw InputError("--format", UnknownChoice("format", format, formats));
  const hosts::BoardBudget budget = options.Budget();
  if ((budget.flash || budget.ram) && format != "c")
    throw InputError("--flash and --ram are for --format c");
  if (options.out == "-" && format != "jsonl")
    throw InputError("--out", "this format is several files, and needs a folder");
}

// Many small cases find more than a few large ones.
void KeepToSmallCases(const hosts::BoardBudget& budget, Stream& stream) {
  constexpr size_t kFewestBytesAllowed = 256;
  if (!budget.flash && !budget.ram) return;
  const size_t most =
      std::min(budget.flash.value_or(SIZE_MAX) / 64, budget.ram.value_or(SIZE_MAX) / 2);
  Stream narrowed = stream;
  narrowed.declared.required.push_back(
      {"bytes",
       Guard::Numbers{{.max = static_cast<int64_t>(std::max(most, kFewestBytesAllowed))}}});
  if (narrowed.TrialAt(0, 0)) stream = narrowed;
}

int RunRecord(const RecordOptions& options) {
  CheckFormat(options);
  config::Selection selection = Select(options, /*by_default=*/true);
  const Subject subject = config::MakeSubject(selection.OnlyEntry());
  if (subject.implementations.size() > 1)
    throw InputError("--impl", "record needs one target, not all");
  const bool records_own_outputs = options.impl && !subject.implementations.empty();
  Recording recording(options,
                      records_own_outputs ? subject.implementations.front().get() : nullptr);
  if (!options.files.empty()) return RecordLayers(options, subject, recording);

  const ProfilePtr profile = GivenProfile(options.profile);
  if (!profile && subject.profiles.empty())
    throw InputError("record needs --profile, or [profiles] in qverify.toml");

  std::vector<Stream> streams = Streams(options.ops, profile, subject);
  Gate gate(subject, {.may_give_up = true});
  OpenStreams(streams, subject, gate, [] { return true; });
  for (const std::string& op : options.ops) {
    if (std::ranges::count(streams, op, [](const Stream& stream) { return stream.op->name; }) > 0)
      continue;
    std::cerr << "qverify: there is no case of " << op
              << " that the profile defines and the implementation takes\n";
    return kExitNothingChecked;
  }
  for (Stream& stream : streams) {
    KeepToSmallCases(options.Budget(), stream);
    for (const Trial& trial : ChooseSuite(stream, options.seed,
                                          options.cases.value_or(kDefaultSuiteCases), options.jobs))
      recording.Add(trial);
  }
  return recording.Write(subject);
}

}  // namespace

void DeclareRecord(CommandLine& line) {
  auto [options, flags] =
      line.Add("record", "Write a short suite of cases, as files or as C for a board", RunRecord);
  flags
      .Words("MODEL", options.files, "Record the layers of a .tflite or .onnx file instead",
             Arity::kAtMostOne)
      .Text("--format", "FORMAT", options.format, "jsonl (the default), npy, or c for a board")
      .Text("--flash", "SIZE", options.flash, "Keep to so much of a board's flash, such as 64K")
      .Text("--ram", "SIZE", options.ram, "Keep to so much of its RAM, with the scratch")
      .Impl("Keep to what this takes, and record its outputs instead of the reference's")
      .Profile("The arithmetic: a name or a .toml file")
      .Ops()
      .Seed()
      .Count("--cases", options.cases,
             fmt::format("Cases for each operator (default: {})", kDefaultSuiteCases))
      .Out("A folder (default: qverify-suite), a .jsonl file, or - for standard output")
      .Force(options.force)
      .Hosting()
      .Jobs()
      .Examples(R"(
  qverify record --format c --out board    # with the subset and the profiles of qverify.toml
  qverify record --profile tflite --op requantize --out suite.jsonl)");
}

}  // namespace qverify::cli
