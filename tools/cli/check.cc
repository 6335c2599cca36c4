#include "properties/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "bench/bench.h"
#include "core/input_error.h"
#include "core/interrupt.h"
#include "core/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/files.h"
#include "tools/cli/output.h"
#include "tools/cli/profile_source.h"
#include "tools/cli/progress_line.h"
#include "tools/cli/subjects.h"
#include "tools/config/draft.h"

namespace qverify::cli {
namespace {

// Leaves the entries that can run. With none declared, the kernels are checked.
void KeepRunnable(Selection& selection, Report& report) {
  if (selection.entries.front().host.name.empty() && selection.entries.front().run.empty()) {
    selection.entries.front().run = "highway:all";
  }
  std::erase_if(selection.entries, [&](const config::Entry& entry) {
    if (!entry.run.empty()) return false;
    report.notes.push_back(
        fmt::format("{} has no `run`, so check it by `qverify record` and `qverify replay --log`.",
                    Quoted(entry.host.name)));
    return true;
  });
  if (selection.entries.empty()) throw InputError(selection.config_path, report.notes.front());
}

// --min-cases holds for each operator that was checked at all. --op sees to the others.
void AddMinimum(const Options& options, Report& report) {
  for (const Operator& op : AllOperators()) {
    RequirementRow row = {"--min-cases", std::string(op.name), {}, options.min_cases.value_or(0)};
    for (const ResultRow& result : report.results) {
      if (result.op == op.name && !result.profile.empty()) row.checked += result.cases.checked();
    }
    if (row.needed > 0 && row.checked > 0) report.requirements.push_back(row);
  }
}

// Sets `profiles` to what each operator was judged by.
Report CheckEntry(const config::Entry& entry, const Options& options, ProfilesByOp& profiles) {
  const CheckPlan plan = {
      .ops = options.ops,
      .profile = GivenProfile(options.profile),
      .seed = options.seed,
      .cases = options.cases,
      .seconds = options.seconds,
      .jobs = options.jobs,
      .invalid = options.invalid,
      .requirements = RequirementsOf(entry, options),
      .investigation = LimitsOf(options),
  };
  const Subject subject = MakeSubject(entry);
  RequireProfile(subject, plan.profile);
  profiles = plan.profile ? ForEveryOperator(plan.profile) : subject.profiles;
  const ProgressLine line;
  line.Show("starting");
  Report report = Check(plan, subject, [&](double done) {
    line.Show(done < 1 ? fmt::format("checking: {:.0f}%", 100 * done) : "looking for causes");
  });
  AddMinimum(options, report);
  return report;
}

// An existing configuration stays as it is; the draft then holds only the waivers to add to it.
void WriteDraft(const Options& options, const Selection& selection, const ProfilesByOp& profiles,
                Report& report) {
  const std::filesystem::path path = *options.draft;
  std::vector<std::string> names;
  names.reserve(selection.entries.size());
  for (const config::Entry& entry : selection.entries) names.push_back(entry.host.name);
  const bool is_whole = selection.config_path.empty();
  try {
    WriteFile(path, is_whole ? config::DraftConfig(report, selection.entries[0].run,
                                                   std::filesystem::absolute(path).parent_path(),
                                                   profiles)
                             : config::DraftWaivers(report, names));
    report.notes.push_back(
        fmt::format("Drafted {}{}. Review each waiver before you keep it.", path.string(),
                    is_whole ? "" : ", with waivers to add to " + selection.config_path));
  } catch (const InputError& error) {
    report.notes.push_back(fmt::format("The draft was not saved: {}.", error.what()));
  }
}

}  // namespace

int RunCheck(const Options& options) {
  Report report = {.command = "check", .seed = options.seed, .required_ops = options.ops};
  Selection selection = Select(options, /*by_default=*/true);
  KeepRunnable(selection, report);
  if (options.draft && !options.force) RefuseToOverwrite(*options.draft);
  if (options.draft && *options.draft == selection.config_path)
    throw InputError("--draft", "would overwrite the configuration in use");
  CatchInterrupts();
  ProfilesByOp profiles;
  for (const config::Entry& entry : selection.entries) {
    if (Interrupted()) break;
    const Report own = CheckEntry(entry, options, profiles);
    report.Add(own);
    // One implementation's cases must not hide that another had none.
    if (selection.entries.size() > 1 && own.Cases().checked() == 0) {
      report.requirements.push_back(
          {"implementation " + Quoted(entry.host.name), "any operator", {}, 1});
    }
  }
  report.interrupted = Interrupted();
  if (!options.impl && selection.config_path.empty() && report.verdict() == Verdict::kPass) {
    const ProgressLine line;
    line.Show("timing the kernels");
    report.benchmarks = bench::RunBenchmarks(
        {.ops = options.ops, .profile = GivenProfile(options.profile), .quick = true});
  }
  if (options.draft) WriteDraft(options, selection, profiles, report);
  return Conclude(options, std::move(report), options.out.value_or("qverify-failures"),
                  ReplayArguments(selection, options));
}

}  // namespace qverify::cli
