#include "tools/campaign/schedule.h"

#include <algorithm>
#include <cstdint>

namespace qverify::campaign {
namespace {

// Each turn starts by running the target's corpus, so turns must be long. The first ones are short,
// so that a shallow fault in any target shows at once.
constexpr double kFirstTurn = 2;
constexpr double kLongestTurn = 300;
constexpr double kShortestTurn = 0.1;

// A target that keeps crashing would take for ever to reach a number of executions.
constexpr size_t kMostCrashes = 3;

}  // namespace

Schedule::Schedule(const std::vector<std::string>& targets, Limits limits) : limits_(limits) {
  accounts_.reserve(targets.size());
  for (const std::string& target : targets) accounts_.push_back({target});
}

double Schedule::elapsed() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

bool Schedule::WantsMore(const Account& account) const {
  const Effort& effort = account.effort;
  if (!effort.obstacle.empty()) return false;
  // Every target gets a turn, however short the time.
  const bool has_had_turn = account.running > 0 || effort.seconds > 0;
  if (has_had_turn && limits_.seconds && elapsed() + kShortestTurn > *limits_.seconds) return false;
  return !limits_.executions || (account.running == 0 && effort.executions < *limits_.executions &&
                                 effort.crashes < kMostCrashes);
}

double Schedule::SecondsFor(const Account& account, size_t rivals) const {
  if (limits_.executions && !limits_.seconds) return kLongestTurn;
  const double spent = account.effort.seconds + account.promised;
  const double wanted = std::clamp(3 * spent, kFirstTurn, kLongestTurn);
  if (!limits_.seconds) return wanted;
  const double share =
      *limits_.seconds * static_cast<double>(limits_.jobs) / static_cast<double>(rivals);
  const double left = *limits_.seconds - elapsed();
  const double due = share > spent + kShortestTurn ? share - spent : kFirstTurn;
  return std::max(kShortestTurn, std::min({wanted, due, left}));
}

std::optional<Turn> Schedule::Next() {
  const std::scoped_lock lock(mutex_);
  const auto spent = [](const Account& of) { return of.effort.seconds + of.promised; };
  Account* next = nullptr;
  size_t rivals = 0;
  for (Account& account : accounts_) {
    if (account.effort.obstacle.empty()) ++rivals;
    if (WantsMore(account) && (next == nullptr || spent(account) < spent(*next))) next = &account;
  }
  if (next == nullptr) return std::nullopt;
  Turn turn = {next->target, SecondsFor(*next, rivals),
               limits_.executions.value_or(SIZE_MAX) - next->effort.executions};
  next->promised += turn.seconds;
  ++next->running;
  return turn;
}

void Schedule::Finish(const Turn& turn, const Effort& effort) {
  const std::scoped_lock lock(mutex_);
  Account& account = *std::ranges::find(accounts_, turn.target, &Account::target);
  account.promised -= turn.seconds;
  --account.running;
  account.effort.seconds += effort.seconds;
  account.effort.executions += effort.executions;
  account.effort.passed += effort.passed;
  account.effort.crashes += effort.crashes;
  if (account.effort.passed == 0) account.effort.obstacle = effort.obstacle;
}

Effort Schedule::EffortOn(const std::string& target) {
  const std::scoped_lock lock(mutex_);
  return std::ranges::find(accounts_, target, &Account::target)->effort;
}

}  // namespace qverify::campaign
