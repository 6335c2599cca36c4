// Prints the table of docs/faults.md: by what margin a default check catches each known fault, and
// whether its diagnosis is true. Each diagnosis goes to standard error.
//
// Usage: fault_survey CAUSES.toml SEEDS DIAGNOSED_SEEDS [FAULT...]

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <mutex>
#include <thread>
#include <tuple>

#include "properties/faults/faults.h"
#include "properties/gate/check.h"
#include "properties/gate/gate.h"
#include "properties/gate/parallel.h"
#include "properties/gate/stream.h"
#include "properties/generators/generate.h"
#include "properties/generators/traits.h"
#include "properties/judge/knob_change.h"
#include "tools/survey/truth.h"
#include "tools/survey/uniform.h"

namespace qverify::faults {
namespace {

constexpr size_t kLeastFailures = 5;

struct Settings {
  std::string causes;
  size_t seeds = 0;
  size_t diagnosed_seeds = 0;
  std::vector<std::string> only;
};

// One fault of one operator.
struct Row {
  const Fault* fault = nullptr;
  const Operator* op = nullptr;
  Truth truth;
  size_t least_failures = SIZE_MAX;
  size_t failures_of_a_usual_test = 0;
  std::map<size_t, std::vector<Counterexample>> found;  // By seed.
  size_t useful = 0;
  size_t false_claims = 0;
};

Subject SubjectOf(const Fault& fault) {
  Subject subject;
  subject.implementations.push_back(MakeImplementation(fault));
  subject.supports = subject.implementations.front()->supports();
  return subject;
}

// Faults of one operator and one profile that declare the same all get the same cases, which are
// drawn only once.
class Survey {
 public:
  Survey(const Settings& settings, std::vector<Row*> rows)
      : settings_(settings), rows_(std::move(rows)) {
    const Row& first = *rows_.front();
    stream_ = Streams({std::string(first.op->name)}, first.fault->ProfileFor(first.op->name),
                      SubjectOf(*first.fault))
                  .front();
  }

  void Run() {
    ParallelFor(settings_.seeds + 1, std::thread::hardware_concurrency(),
                [&](size_t seed) { seed < settings_.seeds ? RunSeed(seed) : RunUsualTest(); });
    for (Row* row : rows_) GradeAll(*row);
  }

 private:
  void RunSeed(size_t seed) {
    std::vector<Trial> trials;
    for (size_t index = 0; index < kDefaultCases; ++index) {
      trials.push_back(stream_.TrialAt(seed, index).value());
      trials.back().is_measured = false;
    }
    for (Row* row : rows_) {
      const Subject subject = SubjectOf(*row->fault);
      Gate gate(subject, {});
      const std::vector<Judgement> verdicts =
          gate.Run(trials.size(), [&](size_t index) { return trials[index]; });
      std::vector<Counterexample> found;
      if (seed < settings_.diagnosed_seeds) found = std::move(gate).Finish().counterexamples;
      const std::scoped_lock lock(mutex_);
      size_t failures = 0;
      for (size_t index = 0; index < trials.size(); ++index) {
        if (verdicts[index].verdict != CaseVerdict::kFailed) continue;
        ++failures;
        if (AnyHolds(row->truth.when, Describe(trials[index].input))) continue;
        ++row->false_claims;
        fmt::print(stderr, "FALSE {}: {} fails outside the true condition\n", row->fault->name,
                   trials[index].where);
      }
      row->least_failures = std::min(row->least_failures, failures);
      for (const Counterexample& one : found) cases_.push_back(Describe(Case(one.input)));
      if (seed < settings_.diagnosed_seeds) row->found[seed] = std::move(found);
    }
    const std::scoped_lock lock(mutex_);
    for (const Trial& trial : trials) cases_.push_back(Describe(trial.input));
  }

  // Uniform values, and a tolerance of one step.
  void RunUsualTest() {
    const ProfilePtr& profile = stream_.profiles.front();
    for (size_t index = 0; index < kDefaultCases; ++index) {
      Dice dice(0, index);
      const Case input = WithUniformValues(
          Generate(*stream_.op, *profile, {stream_.declared}, dice).value(), dice);
      const std::optional<Expectation> expectation = TryExpect(input, *profile);
      for (size_t i = 0; expectation && i < rows_.size(); ++i) {
        Observation seen = {input, profile,
                            MakeImplementation(*rows_[i]->fault)->Run(input, *profile),
                            *expectation};
        seen.judgement = Judge(seen.expectation, seen.reply);
        if (!seen.judgement.mismatches.empty() && StepsOff(seen) > 1)
          ++rows_[i]->failures_of_a_usual_test;
      }
    }
  }

  void GradeAll(Row& row) const {
    for (const auto& [seed, found] : row.found) {
      const Grade grade = GradeOf(found, row.truth, cases_);
      row.useful += grade.is_useful && grade.false_claims.empty() ? 1 : 0;
      row.false_claims += grade.false_claims.size();
      for (const Counterexample& one : found)
        fmt::print(stderr, "{}, seed {}: {}\n", row.fault->name, seed,
                   fmt::join(one.diagnosis, " "));
      for (const std::string& claim : grade.false_claims)
        fmt::print(stderr, "FALSE {}, seed {}: {}\n", row.fault->name, seed, claim);
    }
  }

  const Settings& settings_;
  std::vector<Row*> rows_;
  Stream stream_ = {};
  std::mutex mutex_;
  std::vector<Facts> cases_;  // Of every seed, and the smallest failures.
};

std::vector<Row> RowsOf(const Settings& settings) {
  std::vector<Row> rows;
  for (const Fault& fault : AllFaults()) {
    if (fault.bug == Bug::kNone ||
        (!settings.only.empty() && std::ranges::count(settings.only, fault.name) == 0))
      continue;
    for (const std::string_view op : fault.ops)
      rows.push_back(
          {&fault, &OperatorNamed(op), TruthOf(settings.causes, fault.name, OperatorNamed(op))});
  }
  return rows;
}

std::string TruthText(const Alternatives& when) {
  const Trigger trigger = when.size() == 1 ? Trigger{when.front()} : Trigger{{}, when};
  return trigger.empty() ? "none" : trigger.Text();
}

// Returns whether every target is met.
bool PrintTable(const Settings& settings) {
  std::vector<Row> rows = RowsOf(settings);
  std::map<std::tuple<size_t, std::string, std::string>, std::vector<Row*>> groups;
  for (Row& row : rows) {
    const std::string op(row.op->name);
    const Condition declared = SubjectOf(*row.fault).supports.value().at(op);
    groups[{row.op->index, row.fault->ProfileFor(op)->name, ConditionText(declared)}].push_back(
        &row);
  }
  for (const auto& group : groups) Survey(settings, group.second).Run();

  fmt::print(
      "| fault | operator | least failures | a usual test | true condition | useful | false "
      "|\n|---|---|---|---|---|---|---|\n");
  bool is_sound = true;
  size_t useful = 0;
  for (const Row& row : rows) {
    fmt::print("| `{}` | {} | {} | {} | {} | {} | {} |\n", row.fault->name, row.op->name,
               row.least_failures, row.failures_of_a_usual_test, TruthText(row.truth.when),
               row.useful, row.false_claims);
    is_sound = is_sound && row.least_failures >= kLeastFailures && row.false_claims == 0;
    useful += row.useful == settings.diagnosed_seeds ? 1 : 0;
  }
  fmt::print("\n{} of {} have a true and useful diagnosis on every seed.\n", useful, rows.size());
  return is_sound && 10 * useful >= 9 * rows.size();
}

}  // namespace
}  // namespace qverify::faults

int main(int argc, char** argv) {
  try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    const size_t diagnosed_seeds = std::stoul(words.at(2));
    return qverify::faults::PrintTable(
               {words[0], std::stoul(words[1]), diagnosed_seeds, {words.begin() + 3, words.end()}})
               ? 0
               : 1;
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 2;
  }
}
