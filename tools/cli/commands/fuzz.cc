#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iostream>

#include "core/input_error.h"
#include "core/support/interrupt.h"
#include "core/support/text.h"
#include "properties/gate/stream.h"
#include "tools/campaign/supervisor.h"
#include "tools/campaign/upkeep.h"
#include "tools/cli/arguments/profile_source.h"
#include "tools/cli/arguments/shards.h"
#include "tools/cli/arguments/subjects.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/output/output.h"
#include "tools/cli/output/progress_line.h"
#include "tools/config/impl_spec.h"
#include "tools/hosts/fuzzer.h"

namespace qverify::cli {
namespace {

using campaign::Folder;

struct FuzzOptions : RunOptions {
  FilesOfRun Files() const override {
    FilesOfRun own = RunOptions::Files();
    own.ReadsAll(reruns);
    own.campaigns = absorbed;
    own.campaigns.push_back(out.value_or(kCampaignFolder));
    return own;
  }

  std::vector<std::string> targets;
  std::vector<std::string> absorbed;
  std::vector<std::string> reruns;
  std::optional<std::string> promote;
  bool minimize = false;
  bool summary = false;
};

// --op and --target together.
std::vector<std::string> NamedTargets(const FuzzOptions& options) {
  std::vector<std::string_view> known = NamesOf(AllOperators());
  known.insert(known.end(), campaign::kLibraryTargets.begin(), campaign::kLibraryTargets.end());
  std::vector<std::string> named;
  for (const std::string& target : options.targets) {
    if (std::ranges::count(known, target) == 0)
      throw InputError("--target", UnknownChoice("target", target, known));
  }
  for (const std::string_view target : known) {
    if (std::ranges::count(options.ops, target) + std::ranges::count(options.targets, target) > 0)
      named.emplace_back(target);
  }
  return named;
}

bool HasCoverage(const config::Entry& entry) {
  const config::ImplSpec spec = config::ImplSpec::Parse(entry.run, entry.host.folder);
  if (spec.kind == "lib") return hosts::IsInstrumented(entry.host.folder / spec.argument);
  return (spec.kind == "highway" || spec.kind == "fault") && hosts::FindFuzzer();
}

std::string BuildOf(const config::Entry& entry) {
  std::vector<std::filesystem::path> files =
      config::ImplSpec::Parse(entry.run, entry.host.folder).Files(entry.host.folder);
  if (const auto fuzzer = hosts::FindFuzzer()) files.push_back(*fuzzer);
  std::string times;
  for (const std::filesystem::path& file : files)
    times += fmt::format("{} ", std::filesystem::last_write_time(file).time_since_epoch().count());
  return times;
}

// qverify's own library and parsers are fuzzed by default only along with its own kernels.
campaign::CampaignPlan PlanCampaign(const FuzzOptions& options, const config::Entry& entry,
                                    const Subject& subject) {
  campaign::CampaignPlan plan = {
      .job = {.folder = std::filesystem::current_path(),
              .wanted = options,
              .profile = options.profile,
              .investigation = LimitsOf(options),
              .build = BuildOf(entry)},
      .targets = NamedTargets(options),
      .required = NamedTargets(options),
      .is_guided = HasCoverage(entry),
      .profile = GivenProfile(options.profile),
      .seed = fmt::format("{} {}", options.seed, options.shard.value_or("")),
      .limits = {options.seconds, options.cases, options.jobs}};
  RequireProfile(subject, plan.profile);
  if (!plan.targets.empty()) return plan;
  for (const auto& declared : entry.supports.value_or(Supports()))
    plan.required.push_back(declared.first);
  for (const Stream& stream : Streams({}, plan.profile, subject))
    plan.targets.emplace_back(stream.op->name);
  if (!options.impl && entry.host.name.empty() && plan.is_guided)
    plan.targets.insert(plan.targets.end(), campaign::kLibraryTargets.begin(),
                        campaign::kLibraryTargets.end());
  return plan;
}

std::string RerunArguments(const config::Selection& selection, const FuzzOptions& options) {
  return (options.impl ? " --impl " + ShellWord(*options.impl) : "") +
         (options.profile ? " --profile " + ShellWord(*options.profile) : "") +
         ReplayArguments(selection, options);
}

std::string FolderOf(const FuzzOptions& options, const saved::Share& share) {
  return options.out.value_or(
      options.shard ? fmt::format("{}-{}", kCampaignFolder, share.shard.index) : kCampaignFolder);
}

// A terminal gets one line that is rewritten. A log gets a new one every minute.
Report FuzzWithStatus(const campaign::CampaignPlan& plan, const Subject& subject, Folder& folder) {
  const ProgressLine line;
  auto logged_at = std::chrono::steady_clock::now();
  return campaign::Run(plan, subject, folder, [&](const std::string& status) {
    line.Show(status);
    if (line.is_terminal() ||
        std::chrono::steady_clock::now() < logged_at + std::chrono::minutes(1))
      return;
    logged_at = std::chrono::steady_clock::now();
    std::cerr << status << '\n';
  });
}

Report FuzzOrMinimize(const FuzzOptions& options, saved::Share& share) {
  const config::Selection selection = Select(options, /*by_default=*/true);
  const config::Entry entry = selection.EntryToRun();
  const Subject subject = config::MakeSubject(entry);
  const campaign::CampaignPlan plan = PlanCampaign(options, entry, subject);
  CatchInterrupts();
  if (!options.reruns.empty())
    return campaign::Rerun(plan, options.reruns, RerunArguments(selection, options));
  if (options.shard) AddFactsOf(entry, subject, share.run);

  Folder folder(FolderOf(options, share),
                options.minimize ? Folder::Opening::kMustExist : Folder::Opening::kCreateIfMissing);
  folder.Claim((entry.host.name.empty() ? entry.run : entry.host.name) +
               (options.profile ? " under " + *options.profile : ""));
  folder.With([&](campaign::State& state) {
    state.replay_arguments = share.replay_arguments = ReplayArguments(selection, options);
    state.rerun_arguments = RerunArguments(selection, options);
  });
  const std::string minimized = options.minimize ? campaign::Minimize(plan, folder) : "";
  Report report = options.minimize ? folder.Summary() : FuzzWithStatus(plan, subject, folder);
  if (options.minimize) report.notes.push_back(minimized);
  if (!plan.is_guided)
    report.notes.emplace_back(
        "There was no coverage to guide the search, so the cases came from the generators, with "
        "fresh seeds.");
  // Without a limit, a signal is the ordinary way to stop.
  report.interrupted = Interrupted() && (options.seconds || options.cases || options.minimize);
  return report;
}

bool RunsNothing(const FuzzOptions& options) {
  return options.summary || !options.absorbed.empty() || options.promote;
}

Report AbsorbOrPromote(const FuzzOptions& options, const saved::Share& share) {
  Folder folder(FolderOf(options, share), options.absorbed.empty()
                                              ? Folder::Opening::kOnlyToRead
                                              : Folder::Opening::kCreateIfMissing);
  std::vector<std::string> notes;
  notes.reserve(options.absorbed.size() + 1);
  for (const std::string& other : options.absorbed)
    notes.push_back(campaign::Absorb(other, folder));
  if (options.promote) notes.push_back(campaign::Promote(folder, *options.promote));
  Report report = folder.Summary();
  report.notes = notes;
  return report;
}

void RefuseMixedActions(const FuzzOptions& options) {
  const std::array<bool, 4> actions = {RunsNothing(options), options.minimize,
                                       !options.reruns.empty(),
                                       options.seconds || options.cases || options.shard};
  if (std::ranges::count(actions, true) > 1)
    throw InputError(
        "fuzzing, --minimize, --rerun, and --summary, --absorb or --promote each need a command of "
        "their own");
}

int RunFuzz(const FuzzOptions& options) {
  RefuseMixedActions(options);
  saved::Share share = StartShare("fuzz", options);
  share.run["--target"] = fmt::format("{}", fmt::join(NamedTargets(options), " "));
  Report report =
      RunsNothing(options) ? AbsorbOrPromote(options, share) : FuzzOrMinimize(options, share);
  share.frame = report;
  if (options.shard) Attach(share, report);
  const int status = Publish(options, std::move(report));
  // Promoting findings succeeds whether or not they are fixed yet.
  return options.promote && status == kExitFail ? kExitPass : status;
}

}  // namespace

void DeclareFuzz(CommandLine& line) {
  auto [options, flags] =
      line.Add("fuzz", "Fuzz a kernel for hours or days, and keep what was found", RunFuzz);
  flags
      .Impl(
          "As for check (default: that of qverify.toml, or else highway:all and qverify's own "
          "parsers)")
      .Profile("The arithmetic to judge by: a name or a .toml file")
      .Text("DIR,--out", "DIR", options.out, "The campaign's folder (default: qverify-campaign)")
      .Time("Stop after this long (default: at Ctrl-C)")
      .Count("--cases", options.cases, "Stop after this many inputs for each target")
      .Ops()
      .Repeated("--target", "NAME", options.targets,
                fmt::format("Only this one: an operator, or {}",
                            fmt::join(campaign::kLibraryTargets, ", ")))
      .Seed()
      .Shard("Search elsewhere than the other N - 1 shards, for `qverify merge`")
      .Switch("--summary", options.summary, "Only report on what the campaign has done")
      .Switch("--minimize", options.minimize,
              "Only drop the inputs of the corpus that add no coverage")
      .Repeated("--absorb", "DIR", options.absorbed,
                "Only take in another campaign's corpus and findings")
      .Text("--promote", "DIR", options.promote,
            "Only copy the findings to this folder of regression tests")
      .Words("--rerun", options.reruns, "Only run these findings, which are .input files")
      .Hosting()
      .Shrinking()
      .Jobs()
      .Verbose("List the fixed findings too, and whole logs")
      .Baseline()
      .Renderings()
      .Examples(R"(
  qverify fuzz --time 1h
  qverify fuzz --impl lib:./libkernel.so --profile tflite --out my-campaign
  qverify fuzz --out my-campaign --promote tests/regressions)");
}

}  // namespace qverify::cli
