#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/formats/case_file.h"
#include "core/input_error.h"
#include "core/operator.h"
#include "core/support/interrupt.h"
#include "properties/gate/gate.h"
#include "properties/gate/judged_share.h"
#include "tools/cli/arguments/profile_source.h"
#include "tools/cli/arguments/subjects.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/output/output.h"
#include "tools/cli/output/progress_line.h"
#include "tools/hosts/board_log.h"

namespace qverify::cli {
namespace {

struct ReplayOptions : RunOptions {
  std::optional<std::string> FailuresFolder() const override { return out; }

  FilesOfRun Files() const override {
    FilesOfRun own = RunOptions::Files();
    own.Reads({log});
    return own;
  }

  std::optional<std::string> log;
};

// Cases are judged in batches, so that threads have work and a file need not fit in memory.
constexpr size_t kBatchCases = 256;
constexpr size_t kBatchElements = size_t{1} << 24;

size_t ElementsOf(const Case& input) {
  size_t elements = ElementCount(input.outputs().front().shape);
  for (const auto& entry : input.data().inputs) elements += entry.second.size();
  return elements;
}

// A recorded suite names its cases by their ids.
std::string NameOf(const CaseRecord& record) {
  const auto id = record.extra.find("id");
  if (!record.name.empty() || id == record.extra.end()) return record.name;
  return id->second.starts_with('"') ? id->second.substr(1, id->second.size() - 2) : id->second;
}

class Replay {
 public:
  Replay(const ReplayOptions& options, const config::Entry& entry)
      : options_(options),
        subject_(config::MakeSubject(entry)),
        profiles_(options.profile, subject_.profiles),
        gate_(subject_, {.jobs = options.jobs, .investigation = LimitsOf(options)}) {
    if (options.log) log_.emplace(*options.log, options.data_root);
  }

  void AddFile(const std::filesystem::path& path) {
    CaseReader reader(path, options_.data_root);
    for (auto record = reader.Next(); record && !Interrupted(); record = reader.Next()) {
      std::optional<Reply> recorded = RecordedReply(*record);
      if (!options_.ops.empty() && std::ranges::count(options_.ops, record->op) == 0) continue;
      Within(record->where, [&] {
        if (record->invalid) return AddInvalid(*record, path.parent_path());
        Add(*record, std::move(recorded), path.parent_path());
      });
      if (batch_.size() < kBatchCases && batch_elements_ < kBatchElements) continue;
      line_.Show("replaying " + record->where);
      RunBatch();
    }
  }

  void CheckLogBelongs() const {
    if (log_ && !Interrupted()) log_->CheckBelongs();
  }

  // Whether a case that was read so far fails. The log of another suite would fail them all.
  bool HasFailure() {
    if (log_) return false;
    RunBatch();
    return gate_.HasSeenFailure();
  }

  Report Finish() && {
    RunBatch();
    Report report = std::move(gate_).Finish();
    report.command = "replay";
    report.required_ops = options_.ops;
    const bool has_kernel = !subject_.implementations.empty();
    WeighGivenCases(report, /*of_each_operator=*/log_ || (has_kernel && subject_.is_outside()));
    if (not_run_ > 0)
      report.unjudged = {fmt::format("the board did not run {} of the cases", not_run_)};
    if (!has_kernel && !log_) report.scope.emplace_back("the outputs are those that were recorded");
    subject_.Finish(report);
    return report;
  }

 private:
  std::optional<Reply> RecordedReply(const CaseRecord& record) {
    if (log_ && !record.invalid) {
      const auto id = record.extra.find("id");
      return log_->ReplyTo(id != record.extra.end() ? id->second : JsonString(record.name),
                           record.input->outputs());
    }
    return record.outputs ? std::optional(Reply::Outputs(*record.outputs)) : std::nullopt;
  }

  // A program gets the case itself. Where no kernel is judged, it is qverify that must refuse it.
  void AddInvalid(const CaseRecord& record, const std::filesystem::path& folder) {
    RunBatch();  // Failures are listed in the order of the file.
    const auto count = [&](CaseVerdict verdict, std::string_view reason) {
      gate_.Count(record.op, "", verdict, record.where, std::string(reason), NameOf(record));
    };
    if (record.input)
      return count(CaseVerdict::kFailed, "the case is marked invalid, but was accepted");
    if (!options_.impl && !log_) return count(CaseVerdict::kPassed, "");
    const bool was_sent = subject_.is_outside() && !log_ && record.unchecked &&
                          gate_.RunInvalid(*record.unchecked, record.refusal,
                                           *profiles_.For(record.op, record.profile, folder),
                                           record.where, NameOf(record));
    if (!was_sent) count(CaseVerdict::kSkipped, kInvalidIsNotSent);
  }

  void Add(const CaseRecord& record, std::optional<Reply> recorded,
           const std::filesystem::path& folder) {
    ProfilePtr profile = profiles_.For(record.op, record.profile, folder);
    if (log_ && !recorded) {
      ++not_run_;
      return gate_.Count(record.op, profile->name, CaseVerdict::kSkipped, record.where,
                         "the board did not run it");
    }
    if (subject_.implementations.empty() && !recorded) {
      throw InputError("outputs", "the case has none to judge; use --impl to run it");
    }
    if (!subject_.implementations.empty() && !subject_.Declares(*record.input)) {
      gate_.Count(record.op, profile->name, CaseVerdict::kSkipped, record.where,
                  std::string(kUndeclared));
      return;
    }
    Trial trial = {*record.input, std::move(profile), record.where, std::move(recorded), {},
                   NameOf(record)};
    for (const CaseRecord& call : record.earlier_calls)
      trial.earlier.push_back(std::make_shared<PriorCall>(
          PriorCall{*call.input, profiles_.For(call.op, call.profile, folder)}));
    if (!trial.earlier.empty()) {
      // What other cases have left behind could hide the fault.
      RunBatch();
      for (const auto& implementation : subject_.implementations) implementation->Restart();
    }
    batch_elements_ += ElementsOf(*record.input);
    batch_.push_back(std::move(trial));
  }

  void RunBatch() {
    gate_.Run(batch_.size(), [&](size_t index) { return batch_[index]; });
    batch_.clear();
    batch_elements_ = 0;
  }

  const ReplayOptions& options_;
  Subject subject_;
  std::optional<hosts::BoardLog> log_;
  ProfileSource profiles_;
  Gate gate_;
  ProgressLine line_;
  std::vector<Trial> batch_;
  size_t batch_elements_ = 0;
  size_t not_run_ = 0;  // By the board whose log is judged.
};

// Recorded outputs and logs take only the waivers and the profiles of an entry.
config::Entry EntryToReplay(const ReplayOptions& options, const config::Selection& selection) {
  config::Entry entry = selection.OnlyEntry();
  if (options.log && entry.host.name.empty() && options.impl) {
    throw InputError(
        "--log", "holds the outputs, so --impl can only name an implementation of qverify.toml");
  }
  if (!options.impl || options.log) entry.run.clear();
  if (options.impl && !options.log && entry.run.empty()) {
    throw InputError("--impl", "this implementation has no `run`; give its output with --log");
  }
  return entry;
}

Report ReplayFiles(const ReplayOptions& options, const config::Entry& entry) {
  Replay replay(options, entry);
  // Reading a terminal could not be interrupted otherwise.
  if (std::ranges::count(options.files, "-") == 0) CatchInterrupts();
  try {
    for (const std::string& file : options.files) replay.AddFile(file);
    replay.CheckLogBelongs();
  } catch (const InputError& error) {
    // A bad case must not cost the failures before it.
    if (!replay.HasFailure()) throw;
    Report report = std::move(replay).Finish();
    report.unjudged.push_back(std::string("the run stopped at ") + error.what());
    return report;
  }
  return std::move(replay).Finish();
}

int RunReplay(const ReplayOptions& options) {
  const config::Selection selection = Select(options, /*by_default=*/false);
  return Conclude(options, ReplayFiles(options, EntryToReplay(options, selection)),
                  ReplayArguments(selection, options));
}

}  // namespace

void DeclareReplay(CommandLine& line) {
  auto [options, flags] =
      line.Add("replay", "Judge recorded outputs, or run a kernel on saved cases", RunReplay);
  flags.Words("FILE", options.files, "Cases, as .jsonl or .json; - is standard input", Arity::kSome)
      .Impl("Judge this implementation on the inputs, instead of the recorded outputs")
      .Profile("Judge by this profile, instead of each case's own")
      .Ops()
      .Text("--log", "FILE", options.log,
            "Judge the replies that a board printed, instead of the recorded outputs")
      .Out("Save counterexamples here")
      .DataRoot(options.data_root)
      .Hosting()
      .Shrinking()
      .Jobs()
      .Verbose("A row for each profile, every skip, and coverage")
      .Baseline()
      .Renderings()
      .Examples(R"(
  qverify replay qverify-failures/*.json --impl lib:./libkernel.so    # is it fixed?
  qverify replay recorded.jsonl --profile tflite
  qverify replay board/cases.jsonl --log serial.txt)");
}

}  // namespace qverify::cli
