#include "properties/gate/check.h"

#include <fmt/format.h>

#include <filesystem>

#include "bench/bench.h"
#include "core/input_error.h"
#include "core/support/interrupt.h"
#include "core/support/text.h"
#include "tools/cli/arguments/profile_source.h"
#include "tools/cli/arguments/shards.h"
#include "tools/cli/arguments/subjects.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/output/files.h"
#include "tools/cli/output/output.h"
#include "tools/cli/output/progress_line.h"
#include "tools/config/draft.h"

namespace qverify::cli {
namespace {

struct CheckOptions : RunOptions {
  FilesOfRun Files() const override {
    FilesOfRun own = RunOptions::Files();
    if (draft) own.outputs.emplace_back("--draft", *draft);
    own.may_replace_configuration = draft.has_value();
    return own;
  }

  std::optional<size_t> min_cases;
  bool invalid = false;
  std::optional<std::string> draft;
  bool force = false;
};

// Leaves the entries that can run. With no file and no --impl, the kernels are checked.
void KeepRunnable(config::Selection& selection, Report& report) {
  if (selection.entries.front().host.name.empty()) selection.entries = {selection.EntryToRun()};
  std::erase_if(selection.entries, [&](const config::Entry& entry) {
    if (!entry.run.empty()) return false;
    report.notes.push_back(
        fmt::format("{} has no `run`, so check it by `qverify record` and `qverify replay --log`.",
                    Quoted(entry.host.name)));
    return true;
  });
  if (selection.entries.empty()) throw InputError(selection.config_path, report.notes.front());
}

std::vector<RequirementRow> AllRequirements(const config::Entry& entry, const CheckOptions& options,
                                            bool is_one_of_several) {
  using enum RequirementRow::Lapses;
  std::vector<RequirementRow> rows = RequirementsOf(entry, options);
  // --min-cases holds for each operator that was checked at all. --op sees to the others.
  for (const Operator& op : AllOperators()) {
    if (options.min_cases.value_or(0) == 0) break;
    rows.push_back(
        {"--min-cases", std::string(op.name), {}, *options.min_cases, 0, kIfOpWasNotChecked});
  }
  // One implementation's cases must not hide that another had none.
  if (is_one_of_several)
    rows.push_back({"implementation " + Quoted(entry.host.name),
                    "any operator",
                    {},
                    1,
                    0,
                    kIfAnythingWasChecked});
  return rows;
}

// Returns what each operator was judged by.
ProfilesByOp CheckEntry(const config::Entry& entry, const CheckOptions& options,
                        bool is_one_of_several, saved::Share& share) {
  const CheckPlan plan = {
      .ops = options.ops,
      .profile = GivenProfile(options.profile),
      .seed = options.seed,
      .cases = options.cases,
      .seconds = options.seconds,
      .jobs = options.jobs,
      .invalid = options.invalid,
      .requirements = AllRequirements(entry, options, is_one_of_several),
      .investigation = LimitsOf(options),
  };
  const Subject subject = config::MakeSubject(entry);
  RequireProfile(subject, plan.profile);
  const ProgressLine line;
  line.Show("starting");
  const auto show = [&](double done) {
    line.Show(done < 1 ? fmt::format("checking: {:.0f}%", 100 * done) : "looking for causes");
  };
  if (options.shard) {
    AddFactsOf(entry, subject, share.run);
    share.checks.push_back(CheckShard(plan, subject, share.shard, show));
  } else {
    share.checks.push_back({{.is_whole = true, .report = Check(plan, subject, show)}});
  }
  subject.Finish(share.frame);
  return plan.profile ? ForEveryOperator(plan.profile) : subject.profiles;
}

// One shard has too few cases to meet a requirement, or to show that a waiver is stale.
void LeaveVerdictsToMerge(Report& report) {
  if (!report.requirements.empty() || !report.waivers.empty())
    report.notes.emplace_back("Requirements and stale waivers are judged by `qverify merge`.");
  report.requirements.clear();
  for (WaiverRow& row : report.waivers) row.stale = false;
}

// An existing configuration stays as it is; the draft then holds only the waivers to add to it.
void WriteDraft(const CheckOptions& options, const config::Selection& selection,
                const ProfilesByOp& profiles, Report& report) {
  const std::filesystem::path path = *options.draft;
  std::vector<std::string> names;
  names.reserve(selection.entries.size());
  for (const config::Entry& entry : selection.entries) names.push_back(entry.host.name);
  const bool is_whole = selection.config_path.empty();
  try {
    WriteOutput(path, is_whole ? config::DraftConfig(report, selection.entries[0].run,
                                                     std::filesystem::absolute(path).parent_path(),
                                                     profiles)
                               : config::DraftWaivers(report, names));
    const auto waived = std::ranges::count_if(report.counterexamples, config::CanBeWaived);
    std::string note = "Drafted " + path.string();
    if (waived > 0 && !is_whole) note += ", with waivers to add to " + selection.config_path;
    note += waived > 0 ? ". Review each waiver before you keep it." : ", with no waiver.";
    if (waived < std::ssize(report.counterexamples))
      note += fmt::format(
          " No condition is known for {} of the failures above, so no waiver covers that.",
          std::ssize(report.counterexamples) - waived);
    report.notes.push_back(std::move(note));
  } catch (const InputError& error) {
    ReportLostOutput(fmt::format("the draft was not saved: {}", error.what()));
  }
}

void CheckDraftDestination(const CheckOptions& options) {
  if (options.shard)
    throw InputError("--draft", "needs a whole run, so it cannot be used with --shard");
  if (!options.force) RefuseToOverwrite(*options.draft);
}

int RunCheck(const CheckOptions& options) {
  saved::Share share = StartShare("check", options);
  share.run["--min-cases"] = options.min_cases ? std::to_string(*options.min_cases) : "";
  share.run["--invalid"] = options.invalid ? "given" : "";
  share.frame.seed = options.seed;
  config::Selection selection = Select(options, /*by_default=*/true);
  share.replay_arguments = ReplayArguments(selection, options);
  KeepRunnable(selection, share.frame);
  if (options.draft) CheckDraftDestination(options);
  CatchInterrupts();
  ProfilesByOp profiles;
  for (const config::Entry& entry : selection.entries) {
    if (Interrupted()) break;
    try {
      profiles = CheckEntry(entry, options, selection.entries.size() > 1, share);
    } catch (const InputError& error) {
      // One that cannot start must not cost the failures of those before it.
      if (options.shard || saved::Join({share}).verdict() != Verdict::kFail) throw;
      share.frame.unjudged.emplace_back(error.what());
    }
  }
  share.frame.interrupted = Interrupted();
  Report report = saved::Join({share});
  if (options.shard) {
    LeaveVerdictsToMerge(report);
    Attach(share, report);
  } else if (!options.impl && selection.config_path.empty() && report.verdict() == Verdict::kPass) {
    const ProgressLine line;
    line.Show("timing the kernels");
    report.Own<Benchmarks>() = bench::RunBenchmarks(
        {.ops = options.ops, .profile = GivenProfile(options.profile), .quick = true});
  }
  if (options.draft) WriteDraft(options, selection, profiles, report);
  return Conclude(options, std::move(report), share.replay_arguments);
}

}  // namespace

void DeclareCheck(CommandLine& line) {
  auto [options, flags] = line.Add(
      "check", "Give a kernel generated cases, and hold each answer to the reference", RunCheck);
  flags
      .Impl(
          "cmd:PROGRAM, lib:PATH, adapter:NAME, a name in qverify.toml, fault:NAME, reference, or "
          "highway[:TARGET|:all][@PROFILE] "
          "(default: those of qverify.toml, or else highway:all)")
      .Profile("The arithmetic to judge by: a name or a .toml file")
      .Ops()
      .Seed()
      .Count("--cases", options.cases,
             fmt::format("Cases to judge for each operator (default: {})", kDefaultCases))
      .Time("Stop after this long; without --cases, go on until then")
      .Count("--min-cases", options.min_cases, "Exit with 3 if an operator had fewer checked cases")
      .Switch("--invalid", options.invalid, "Also send invalid cases, which must be refused")
      .Out("Where counterexamples are saved (default: qverify-failures)")
      .Text("--draft", "FILE", options.draft, "Draft a qverify.toml, with waivers, from this run")
      .Force(options.force)
      .Shard("Only the I-th of N shares of the cases, for `qverify merge`")
      .Hosting()
      .Shrinking()
      .Jobs()
      .Verbose("A row for each profile, every skip, and coverage")
      .Baseline()
      .Renderings()
      .Examples(R"(
  qverify check    # the kernel that qverify.toml names, or else qverify's own
  qverify check --impl 'cmd:python3 kernel.py' --profile onnx --op quantize
  qverify check --impl lib:./libkernel.so --profile tflite --time 1m
  qverify check --impl fault:ties-away    # what a failure looks like
  qverify check --impl highway@xnnpack --profile tflite    # where do these two differ?)");
}

}  // namespace qverify::cli
