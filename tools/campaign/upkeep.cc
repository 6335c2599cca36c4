#include "tools/campaign/upkeep.h"

#include <fmt/format.h>

#include <set>

#include "core/formats/case_file.h"
#include "core/input_error.h"
#include "core/support/interrupt.h"
#include "properties/judge/trial.h"
#include "reports/plural.h"
#include "tools/campaign/triage.h"
#include "tools/hosts/files.h"
#include "tools/hosts/fuzzer.h"
#include "tools/saved/counterexample_file.h"

namespace qverify::campaign {
namespace {

State StateOf(Folder& folder) {
  return folder.With([](const State& state) { return state; });
}

CaseVerdict VerdictOfCase(const fs::path& file, const Subject& subject) {
  const std::optional<CaseRecord> record = CaseReader(file).Next();
  if (!record || !record->input) throw InputError(file.string(), "holds no case");
  const auto profile_of = [&](const CaseRecord& call) {
    return LoadProfile(NamesProfileFile(call.profile) ? (file.parent_path() / call.profile).string()
                                                      : call.profile);
  };
  Trial trial = {*record->input, profile_of(*record)};
  if (!subject.Declares(trial.input)) return CaseVerdict::kSkipped;
  for (const CaseRecord& call : record->earlier_calls)
    trial.earlier.push_back(std::make_shared<PriorCall>(PriorCall{*call.input, profile_of(call)}));
  // What other findings have left behind could hide this one.
  for (const auto& implementation : subject.implementations) implementation->Restart();
  return JudgeTrial(trial, Replies(trial, subject), subject).judgement().verdict;
}

CaseVerdict VerdictOfInput(const fs::path& file, const Job& job) {
  if (!hosts::FindFuzzer()) return CaseVerdict::kSkipped;
  const hosts::TemporaryFolder place;
  const Worker worker(place.path(), job);
  if (worker.Rerun(hosts::ReadFile(file))) return CaseVerdict::kFailed;
  return worker.Skipped() ? CaseVerdict::kSkipped : CaseVerdict::kPassed;
}

// This CPU may lack the Highway target that failed.
bool HasAllThatFailed(const Subject& subject, const Counterexample& found) {
  return std::ranges::all_of(found.failure.implementations, [&](const std::string& name) {
    return std::ranges::any_of(subject.implementations,
                               [&](const auto& own) { return own->name() == name; });
  });
}

// A skip says nothing either way.
bool IsFixed(const FuzzFinding& finding, const State& state, const CampaignPlan& plan,
             const Subject& subject, const fs::path& file) {
  const auto found = state.cases.find(finding.file);
  const bool is_case = found != state.cases.end();
  if (is_case && (!found->second.ShowsAlone() || !HasAllThatFailed(subject, found->second)))
    return finding.fixed;
  const CaseVerdict verdict =
      is_case ? VerdictOfCase(file, subject) : VerdictOfInput(file, plan.JobFor(finding.target));
  return verdict == CaseVerdict::kSkipped ? finding.fixed : verdict == CaseVerdict::kPassed;
}

// A job that cannot be read was cut short before anything ran.
std::string BuildOfJobIn(const fs::path& place) {
  try {
    return ParseJob(hosts::ReadFile(place / kJobFile)).build;
  } catch (const InputError&) {
    return "";
  }
}

void CopyDrawnProfile(const Counterexample& found, const fs::path& from, const fs::path& to) {
  const std::string& profile = found.failure.profile;
  if (IsDrawnProfile(profile)) hosts::ReplaceFile(to / profile, hosts::ReadFile(from / profile));
}

void AbsorbFinding(const FuzzFinding& finding, const State& theirs, const Folder& other,
                   Folder& folder) {
  const auto found = theirs.cases.find(finding.file);
  if (found == theirs.cases.end())
    return folder.AddInput(finding, hosts::ReadFile(other.findings() / finding.file));
  if (folder.Recognizes(finding.target, finding.cause)) return;
  CopyDrawnProfile(found->second, other.findings(), folder.findings());
  folder.AddCase(finding.cause, found->second, {});
}

// Inputs are only ever removed once a complete set that makes them needless is known.
void MinimizeTarget(const CampaignPlan& plan, const std::string& target, Folder& folder) {
  const fs::path place = WorkPlace(folder, target, 0);
  const Worker worker(place, plan.JobFor(target));
  if (!worker.Merge(folder.CorpusOf(target))) {
    if (Interrupted()) return;
    throw InputError("the corpus of " + target, "could not be minimized, and stays as it was");
  }
  std::set<std::string> kept;
  for (const fs::path& file : hosts::EntriesOf(worker.fresh()))
    kept.insert(hosts::HexDigest(hosts::ReadFile(file)));
  if (!Collect(worker, folder)) return;
  if (kept.empty())
    throw InputError("the corpus of " + target, "reaches nothing now, and stays as it was");
  for (const fs::path& file : hosts::EntriesOf(folder.CorpusOf(target))) {
    if (!kept.contains(file.filename())) fs::remove(file);
  }
  fs::remove_all(place);
  folder.Adopt(target, {});
}

}  // namespace

fs::path WorkPlace(const Folder& folder, const std::string& target, size_t number) {
  return folder.work() / fmt::format("{}-{}", target, number);
}

void Recover(const CampaignPlan& plan, Folder& folder) {
  for (const fs::path& place : hosts::EntriesOf(folder.work())) {
    Job job = plan.JobFor(TargetOfInput(place));
    job.build = BuildOfJobIn(place);
    const bool is_same_code = job.build.empty() || job.build == plan.job.build;
    if (Collect(Worker(place, job), folder, is_same_code)) fs::remove_all(place);
  }
}

void Recheck(const CampaignPlan& plan, const Subject& subject, Folder& folder) {
  const State before = StateOf(folder);
  std::vector<FuzzFinding> findings = before.campaign.findings;
  std::erase_if(findings, [&](const FuzzFinding& finding) {
    return !fs::exists(folder.findings() / finding.file);
  });
  for (FuzzFinding& finding : findings) {
    if (!finding.intermittent)
      finding.fixed = IsFixed(finding, before, plan, subject, folder.findings() / finding.file);
    if (Interrupted()) return;
  }
  folder.With([&](State& state) {
    state.campaign.findings = findings;
    std::erase_if(state.cases, [&](const auto& entry) {
      return std::ranges::count(findings, entry.first, &FuzzFinding::file) == 0;
    });
  });
  folder.Save();
}

std::string Minimize(const CampaignPlan& plan, Folder& folder) {
  if (!plan.is_guided)
    throw InputError("--minimize", "needs coverage, which this implementation does not give");
  Recover(plan, folder);
  size_t before = 0;
  size_t after = 0;
  for (const std::string& target : plan.targets) {
    const size_t inputs = hosts::EntriesOf(folder.CorpusOf(target)).size();
    if (inputs > 0 && !Interrupted()) MinimizeTarget(plan, target, folder);
    before += inputs;
    after += hosts::EntriesOf(folder.CorpusOf(target)).size();
  }
  folder.Save();
  return fmt::format("The corpus went from {} to {}.", reports::Plural(before, "input"), after);
}

std::string Absorb(const fs::path& other_path, Folder& folder) {
  if (fs::exists(other_path) && fs::equivalent(other_path, folder.path()))
    throw InputError("--absorb", "a campaign cannot absorb itself");
  Folder other(other_path, Folder::Opening::kMustExist);
  if (!other.Unexamined().empty())
    throw InputError(
        other_path.string(),
        "has failing inputs that are not yet examined; run `qverify fuzz` on it first");
  const State theirs = StateOf(other);
  const std::string digest = hosts::HexDigest(hosts::ReadFile(other.StateFile()));
  if (StateOf(folder).absorbed.contains(digest))
    return other_path.string() + " was absorbed before.";
  folder.Claim(theirs.subject);
  folder.With([&](State& state) {
    state.replay_arguments = theirs.replay_arguments;
    state.rerun_arguments = theirs.rerun_arguments;
  });
  for (const FuzzTarget& target : theirs.campaign.targets) {
    const fs::path place = WorkPlace(folder, target.name, 0);
    for (const fs::path& file : hosts::EntriesOf(other.CorpusOf(target.name))) {
      if (!fs::exists(folder.CorpusOf(target.name) / file.filename()))
        hosts::WriteFile(place / "copies" / file.filename(), hosts::ReadFile(file));
    }
    folder.Adopt(target.name, place / "copies");
    fs::remove_all(place / "copies");
    std::error_code is_in_use;
    fs::remove(place, is_in_use);
  }
  for (const FuzzFinding& finding : theirs.campaign.findings) {
    if (!finding.fixed) AbsorbFinding(finding, theirs, other, folder);
  }
  folder.With([&](State& state) {
    for (const FuzzTarget& target : theirs.campaign.targets)
      state.campaign.Target(target.name) += target;
    state.absorbed.insert(digest);
  });
  folder.Save();
  return "Absorbed " + other_path.string() + ".";
}

std::string Promote(Folder& folder, const fs::path& destination) {
  const State state = StateOf(folder);
  for (const FuzzFinding& finding : state.campaign.findings) {
    const auto found = state.cases.find(finding.file);
    if (found == state.cases.end()) {
      hosts::ReplaceFile(destination / finding.file,
                         hosts::ReadFile(folder.findings() / finding.file));
      continue;
    }
    CopyDrawnProfile(found->second, folder.findings(), destination);
    Counterexample copy = WithProfileIn(destination, found->second);
    saved::SaveCounterexample(copy, destination, state.replay_arguments);
  }
  return fmt::format(
      "Promoted {} to {}. `qverify replay --impl I` runs its .json files, and `qverify "
      "fuzz --rerun` its .input files.",
      reports::Plural(state.campaign.findings.size(), "finding"), destination.string());
}

Report Rerun(const CampaignPlan& plan, const std::vector<std::string>& files,
             const std::string& arguments) {
  Campaign campaign;
  for (const std::string& file : files) {
    const std::string input = hosts::ReadFile(file);
    const std::string target = TargetOfInput(file);
    const hosts::TemporaryFolder place;
    const Worker worker(place.path(), plan.JobFor(target));
    const std::optional<Mishap> mishap = worker.Rerun(input);
    if (Interrupted()) break;
    campaign.Target(target) += {.passed = mishap || worker.Skipped() ? 0U : 1U,
                                .skipped = worker.Skipped() ? 1U : 0U,
                                .executions = 1};
    if (mishap)
      campaign.findings.push_back({.target = target,
                                   .cause = mishap->cause,
                                   .file = file,
                                   .log = mishap->log,
                                   .replay_command = RerunCommand(file, arguments)});
  }
  Report report = {.command = "fuzz", .interrupted = Interrupted(), .part = campaign};
  CountCases(campaign, report);
  return report;
}

}  // namespace qverify::campaign
