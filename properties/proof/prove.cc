#include "properties/proof/prove.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/support/timing.h"
#include "properties/diagnosis/time_limit.h"
#include "properties/gate/judged_share.h"
#include "properties/judge/judge.h"
#include "properties/proof/counterexample.h"
#include "properties/proof/planner.h"
#include "properties/proof/table.h"

namespace qverify::proof {
namespace {

int64_t CountIn(const std::vector<Stretch>& inputs, const std::vector<Stretch>& slices) {
  int64_t count = 0;
  for (const Stretch& slice : slices) count += SizeOf(Clipped(inputs, slice));
  return count;
}

void DescribePlan(const SweepPlan& plan, const Expected& expected, Proof& proof) {
  const int64_t defined = CountIn(expected.Defined(), plan.slices);
  proof.inputs = SizeOf(plan.slices);
  proof.undefined = proof.inputs - defined;
  proof.undeclared = defined - CountIn(plan.inputs, plan.slices);
  proof.edges = plan.edges.size();
  proof.lengths = plan.tails.size();
  const auto is_other = [&](const SweepPlan::Length& tail) {
    return tail.allowance.corrected.tail != plan.sweep.allowance.corrected.body;
  };
  if (std::ranges::any_of(plan.tails, is_other)) {
    proof.notes.emplace_back(
        "Tails or short tensors have an arithmetic of their own, which was run only beside the "
        "breakpoints.");
  }
  if (plan.tails.size() < TailLengths().size()) {
    proof.notes.push_back(fmt::format("It takes only {} of the {} lengths that try tails.",
                                      plan.tails.size(), TailLengths().size()));
  }
}

WrongInputs ReadingOf(const Inputs& wrong, const Domain& domain, const std::string& defect) {
  WrongInputs reading = {.mismatches = wrong.count, .defect = defect};
  for (const Stretch& range : wrong.ranges) reading.ranges.push_back(Describe(domain, range));
  return reading;
}

// Under a known defect it is judged by the nearer of the two.
void DescribeResult(const SweepPlan& plan, const SweepResult& result, ProofResult& outcome) {
  const Tally& tally = result.tally;
  WrongInputs nearer = ReadingOf(tally.wrong[0], plan.function.domain(), "");
  outcome.rival = ReadingOf(tally.wrong[1], plan.function.domain(), plan.sweep.allowance.defect);
  if (outcome.rival.mismatches < nearer.mismatches) std::swap(nearer, outcome.rival);
  Proof& proof = outcome.proof;
  proof.checked = tally.checked;
  proof.either = tally.either;
  proof.declined = tally.declined;
  proof.refusal = result.refusal;
  proof.mismatches = nearer.mismatches;
  proof.ranges = std::move(nearer.ranges);
  proof.defect = nearer.defect;
}

// These hold sums, so they are written only once any shards are joined.
void AddNotesWithCounts(Proof& proof) {
  if (proof.declined > 0)
    proof.notes.push_back(fmt::format("It declined {} input{}: {}", proof.declined,
                                      proof.declined == 1 ? "" : "s", proof.refusal));
  if (proof.enclosed > 0)
    proof.notes.push_back(
        fmt::format("{} input{} may give either of two codes, as the C library rounds.",
                    proof.enclosed, proof.enclosed == 1 ? "" : "s"));
  if (proof.one_sided > 0)
    proof.notes.push_back(
        fmt::format("Of the undefined inputs, one of the two defines {}.", proof.one_sided));
}

// Throws CannotProve and Mishap. Gives a case that fails, if it found one.
std::optional<Case> Run(const Claim& claim, const Subject& subject,
                        const Implementation& implementation, const Settings& settings,
                        const Bookmark& bookmark, ProofResult& outcome) {
  if (const Operator& op = OperatorNamed(claim.function.op()); op.is_tabular) {
    if (!subject.Offers(op.name)) throw CannotProve{std::string(kUndeclared)};
    return RunTable(claim, subject.SubsetOf(op), &implementation, nullptr, settings.shard, outcome);
  }
  Proof& proof = outcome.proof;
  const Stopwatch watch;
  Expected expected(claim.function, *claim.profile);
  const SweepPlan plan = PlanSweep(claim, subject, implementation, settings.shard, expected);
  DescribePlan(plan, expected, proof);
  if (proof.inputs == proof.undefined + proof.undeclared) {
    proof.skipped = "this shard has no input that is defined and declared";
    return std::nullopt;
  }
  if (bookmark.done.slices > plan.slices.size()) throw CannotProve{"its saved progress is damaged"};

  const SweepResult result = Sweep(plan, bookmark.done, settings.jobs, [&](const Tally& done) {
    if (bookmark.advance) bookmark.advance(done, plan.slices.size());
  });
  DescribeResult(plan, result, outcome);
  if (result.mishap) throw Mishap(*result.mishap);
  if (bookmark.done.slices > 0) {
    proof.notes.push_back(
        fmt::format("{} of these were checked before it was resumed.", bookmark.done.checked));
  } else if (result.threads == 1) {
    proof.seconds = watch.seconds();
    proof.own_seconds = result.own_seconds;
  }
  std::optional<Case> failing;
  if (!proof.ranges.empty())
    diagnosis::Attempt({}, [&] { failing = CaseOfMismatch(plan, proof.ranges.front().position); });
  return failing;
}

}  // namespace

Proof ProofOf(const Claim& claim) {
  return {.op = claim.function.op(),
          .where = claim.where,
          .fixed = claim.function.Text(),
          .profile = claim.profile->name};
}

ProofResult Prove(const Claim& claim, const Subject& subject, const Implementation& implementation,
                  const Settings& settings, const Bookmark& bookmark) {
  ProofResult outcome = {ProofOf(claim)};
  Proof& proof = outcome.proof;
  proof.implementation = implementation.name();
  std::optional<Case> failing;
  try {
    failing = Run(claim, subject, implementation, settings, bookmark, outcome);
  } catch (const CannotProve& cannot) {
    proof.skipped = cannot.why;
    outcome.was_refused = true;
  } catch (const Mishap& mishap) {
    const InputRange inputs = Describe(claim.function.domain(), mishap.inputs);
    proof.stopped = fmt::format("{}, on {} elements from {} to {}", Judge({}, mishap.reply).reason,
                                mishap.length, inputs.first, inputs.last);
    failing = CaseOfMishap(claim, implementation, mishap);
  }
  if (failing)
    outcome.counterexamples = Investigate(*failing, claim, subject, settings.investigation);
  return outcome;
}

void WeighProofs(Report& report) {
  const auto is_declined = [](const Proof& proof) { return proof.skipped.starts_with("declined"); };
  const auto declined = std::ranges::count_if(report.Own<Proofs>(), is_declined);
  if (declined == 0) return WeighGivenCases(report, /*of_each_operator=*/false);
  report.unjudged.push_back(
      fmt::format("it declined {} of {} proofs", declined, report.Own<Proofs>().size()));
}

void Record(ProofResult outcome, Report& report) {
  Proof& proof = report.Own<Proofs>().emplace_back(std::move(outcome.proof));
  AddNotesWithCounts(proof);
  proof.ranges.resize(std::min(proof.ranges.size(), kMostRanges));
  CaseCounts cases;
  if (proof.failed()) {
    ++cases.failed;
    const std::string reason = proof.stopped.empty() ? fmt::format("{} of {} inputs differ",
                                                                   proof.mismatches, proof.checked)
                                                     : proof.stopped;
    const auto& found = outcome.counterexamples;
    const FailureKind kind = proof.stopped.empty() ? FailureKind::kWrong : FailureKind::kError;
    report.failures.push_back({proof.where,
                               proof.op,
                               proof.profile,
                               {proof.implementation},
                               reason,
                               found.empty() ? kind : found.front().failure.kind});
  } else if (!proof.skipped.empty() || proof.HasGaps()) {
    ++cases.skipped;
    ++report.skips[proof.skipped.empty() ? "not every input was run" : proof.skipped];
  } else {
    ++cases.passed;
  }
  report.Row(proof.op, proof.profile) +=
      {.cases = cases, .by_implementation = {{proof.implementation, cases}}};
  const ProofTotals totals = TotalsOf(report.Own<Proofs>());
  report.elements = {.exact = static_cast<size_t>(totals.checked - totals.either - totals.enclosed),
                     .either = static_cast<size_t>(totals.either),
                     .enclosed = static_cast<size_t>(totals.enclosed),
                     .undefined = static_cast<size_t>(totals.undefined)};
  if (!proof.failed()) report.AddDefects(proof.defect);
  // Every target that shares a fault finds the same case.
  for (Counterexample& found : outcome.counterexamples) {
    if (std::ranges::count(report.counterexamples, found.input, &Counterexample::input) > 0)
      continue;
    report.counterexamples.push_back(std::move(found));
  }
}

}  // namespace qverify::proof
