#include "tools/campaign/supervisor.h"

#include <fmt/format.h>

#include <atomic>
#include <future>

#include "core/input_error.h"
#include "core/support/interrupt.h"
#include "properties/gate/check.h"
#include "reports/plural.h"
#include "tools/campaign/triage.h"
#include "tools/campaign/upkeep.h"
#include "tools/hosts/files.h"

namespace qverify::campaign {
namespace {

constexpr auto kStatusInterval = std::chrono::milliseconds(250);
constexpr double kSecondsBetweenSaves = 2;

// A worker may be killed from outside now and then. More often than this, something else is wrong.
constexpr size_t kMostKills = 3;

struct Abandoned {};

class Supervisor {
 public:
  Supervisor(const CampaignPlan& plan, const Subject& subject, Folder& folder)
      : plan_(plan), subject_(subject), folder_(folder), schedule_(plan.targets, plan.limits) {}

  void Run(const std::function<void(const std::string&)>& show) {
    // The gate has threads of its own, and its implementation is one program.
    std::vector<std::future<void>> threads(plan_.is_guided ? plan_.limits.jobs : 1);
    for (auto& thread : threads)
      thread = std::async(std::launch::async, [this] { Guarded([&] { TakeTurns(); }); });
    Guarded([&] { Watch(threads, show); });
    for (auto& thread : threads) thread.get();
    folder_.Save();
  }

  // Earlier runs may have been of other code, so they cannot stand in for this one.
  void RequireWork(Report& report) {
    if (kills_ > 0)
      report.notes.push_back(
          fmt::format("Workers that were killed, perhaps for their memory: {}.", kills_.load()));
    size_t passed = 0;
    for (const std::string& target : plan_.targets) {
      const Effort effort = schedule_.EffortOn(target);
      passed += effort.passed;
      WeighInputs(target, {.passed = effort.passed, .skipped = effort.executions - effort.passed},
                  report);
      if (!effort.obstacle.empty())
        report.notes.push_back(fmt::format("No case of {} was run: {}.", target, effort.obstacle));
      const bool is_required =
          effort.obstacle.empty() || std::ranges::count(plan_.required, target) > 0;
      if (is_required && effort.passed == 0 && report.Row(target, "").cases.failed == 0)
        report.requirements.push_back({"this run", target, {}, 1});
    }
    if (passed == 0 && report.Cases().failed == 0 && report.requirements.empty())
      report.requirements.push_back({"this run", "any target", {}, 1});
  }

 private:
  // An error in one thread ends them all.
  void Guarded(const std::function<void()>& action) {
    try {
      action();
    } catch (const Abandoned&) {
      return;
    } catch (...) {
      has_failed_ = true;
      throw;
    }
  }

  void Watch(const std::vector<std::future<void>>& threads,
             const std::function<void(const std::string&)>& show) {
    double saved_at = 0;
    for (const auto& thread : threads) {
      while (thread.wait_for(kStatusInterval) != std::future_status::ready) {
        show(Status());
        if (schedule_.elapsed() < saved_at + kSecondsBetweenSaves) continue;
        folder_.Save();
        saved_at = schedule_.elapsed();
      }
    }
  }

  std::string Status() {
    FuzzTarget sum;
    const size_t findings = folder_.With([&](const State& state) {
      for (const FuzzTarget& target : state.campaign.targets) {
        sum.edges += target.edges;
        sum.corpus += target.corpus;
      }
      return state.campaign.OpenFindings();
    });
    const double seconds = schedule_.elapsed();
    const size_t executions = executions_;
    return fmt::format("{:.0f} s: {}, {:.0f}/s; {} edges, corpus {}; {}", seconds,
                       reports::Plural(executions, "run"),
                       static_cast<double>(executions) / seconds, sum.edges, sum.corpus,
                       reports::Plural(findings, "finding"));
  }

  void TakeTurns() {
    while (!Interrupted() && !has_failed_) {
      const std::optional<Turn> turn = schedule_.Next();
      if (!turn) return;
      const double start = schedule_.elapsed();
      const size_t number = folder_.With([](State& state) { return ++state.turns; });
      const bool is_guided = plan_.is_guided || !IsOperatorTarget(turn->target);
      Effort effort = is_guided ? TakeGuidedTurn(*turn, number) : TakeBlindTurn(*turn, number);
      effort.seconds = schedule_.elapsed() - start;
      schedule_.Finish(*turn, effort);
    }
  }

  uint32_t SeedOf(size_t turn) const {
    return static_cast<uint32_t>(Digest({fmt::format("{} {}", plan_.seed, turn)}));
  }

  void Count(const FuzzTarget& work) {
    executions_ += work.executions;
    folder_.With([&](State& state) { state.campaign.Target(work.name) += work; });
  }

  bool HasOpenFinding(const std::string& target) {
    return folder_.With([&](const State& state) {
      return std::ranges::any_of(state.campaign.findings, [&](const FuzzFinding& finding) {
        return finding.target == target && !finding.fixed;
      });
    });
  }

  // Only SIGKILL may have come from outside. Any other end is the doing of the code under test.
  void ExcuseEnd(const std::string& target, const std::string& ending) {
    if (ending.find("SIGKILL") > ending.find(';') || ++kills_ > kMostKills)
      throw InputError(fmt::format("the fuzzer of {} {}", target, ending));
  }

  Effort TakeGuidedTurn(const Turn& turn, size_t number) {
    Job job = plan_.JobFor(turn.target);
    job.seconds = turn.seconds;
    job.executions = turn.executions;
    // So that the first finding shows at once. Later ones are mostly the same again.
    job.ends_at_failure = !HasOpenFinding(turn.target);
    const fs::path place = WorkPlace(folder_, turn.target, number);
    const Worker worker(place, job);
    Progress last;
    double counted_at = schedule_.elapsed();
    const std::string ending = worker.Fuzz(
        folder_.CorpusOf(turn.target), SeedOf(number), [&](const Progress& now, size_t edges) {
          if (has_failed_) throw Abandoned();
          const double seconds = schedule_.elapsed() - counted_at;
          Count({turn.target, now.passed - last.passed, now.skipped - last.skipped,
                 now.executions - last.executions, seconds, edges, 0, now.megabytes});
          counted_at += seconds;
          last = now;
        });
    const bool has_crashed =
        !ending.empty() && worker.LastMishap() && !hosts::EntriesOf(worker.failed()).empty();
    if (Collect(worker, folder_)) fs::remove_all(place);
    if (!ending.empty() && !has_crashed) ExcuseEnd(turn.target, ending);
    return {.executions = last.executions,
            .passed = last.passed,
            .crashes = has_crashed ? 1U : 0U,
            .obstacle = last.obstacle};
  }

  Effort TakeBlindTurn(const Turn& turn, size_t number) {
    const double start = schedule_.elapsed();
    const Report report = Check({.ops = {turn.target},
                                 .profile = plan_.profile,
                                 .seed = SeedOf(number),
                                 .cases = turn.executions,
                                 .seconds = turn.seconds,
                                 .jobs = plan_.limits.jobs,
                                 .investigation = plan_.job.investigation},
                                subject_);
    const CaseCounts cases = report.Cases();
    Count({turn.target, cases.passed, cases.skipped, cases.total(), schedule_.elapsed() - start});
    for (const Counterexample& found : report.counterexamples)
      folder_.AddCase(CauseOf(found), found, {});
    // A stream that can give no case is counted as one skip.
    const bool is_blocked = cases.checked() == 0 && cases.skipped == 1 && !report.skips.empty();
    return {.executions = std::max<size_t>(cases.total(), 1),
            .passed = cases.passed,
            .crashes = cases.failed > 0 ? 1U : 0U,
            .obstacle = is_blocked ? report.skips.begin()->first : ""};
  }

  const CampaignPlan& plan_;
  const Subject& subject_;
  Folder& folder_;
  Schedule schedule_;
  std::atomic<size_t> executions_ = 0;
  std::atomic<size_t> kills_ = 0;
  std::atomic<bool> has_failed_ = false;
};

}  // namespace

Job CampaignPlan::JobFor(const std::string& target) const {
  Job own = job;
  own.target = target;
  return own;
}

Report Run(const CampaignPlan& plan, const Subject& subject, Folder& folder,
           const std::function<void(const std::string&)>& show) {
  show("running the findings again");
  Recover(plan, folder);
  Recheck(plan, subject, folder);
  Supervisor supervisor(plan, subject, folder);
  supervisor.Run(show);
  Report report = folder.Summary();
  supervisor.RequireWork(report);
  if (!subject.waivers.empty())
    report.scope.push_back(
        "the passes include any that the " +
        reports::Plural(subject.waivers.size(), "waiver allows", "waivers allow"));
  subject.Finish(report);
  return report;
}

}  // namespace qverify::campaign
