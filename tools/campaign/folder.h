// A campaign on disk. docs/fuzzing.md describes the layout.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "core/report/report.h"
#include "tools/hosts/process.h"

namespace qverify::campaign {

namespace fs = std::filesystem;

// Files are named without their folder, so that a campaign can be moved.
struct State {
  std::string subject;           // What is fuzzed. Empty until that is first known.
  std::string replay_arguments;  // For the findings that are cases.
  std::string rerun_arguments;   // For the others.
  size_t turns = 0;              // Each gets a seed of its own.
  Campaign campaign;
  std::map<std::string, Counterexample> cases;  // By the file of their finding.
  std::set<std::string> absorbed;               // The digests of other campaigns' states.
};

// Every file is complete before the state names it, and the state is replaced in one step. So
// whenever the process ends, what is on disk is a campaign. All functions may be called from
// several threads, and throw InputError.
class Folder {
 public:
  enum class Opening : uint8_t { kCreateIfMissing, kMustExist, kOnlyToRead };

  // Locks it against other processes, unless it is only read.
  Folder(fs::path path, Opening opening);

  fs::path CorpusOf(const std::string& target) const { return path_ / "corpus" / target; }
  fs::path findings() const { return path_ / "findings"; }
  fs::path work() const { return path_ / "work"; }
  fs::path StateFile() const { return path_ / "campaign.json"; }
  const fs::path& path() const { return path_; }

  // Calls `action` with the state, under a lock. Save() stores what it changes.
  template <class Action>
  auto With(const Action& action) {
    const std::scoped_lock lock(mutex_);
    return action(state_);
  }
  void Save();

  // Refuses another subject than that of its earlier runs.
  void Claim(const std::string& subject);

  // Moves the inputs of a folder into the corpus, or takes one out of it.
  void Adopt(const std::string& target, const fs::path& inputs);
  void Evict(const std::string& target, const std::string& input);

  // If it has this finding already, counts it again and returns true.
  bool Recognizes(const std::string& target, const std::string& cause);
  // These two add one that it does not have.
  void AddCase(const std::string& cause, Counterexample found,
               const std::map<std::string, std::string>& profiles);
  void AddInput(FuzzFinding finding, const std::string& input);

  // One for each worker that was stopped with failing inputs. The next run examines those.
  std::vector<FuzzFinding> Unexamined();

  // Of all its runs. Each open finding counts as one failed case.
  Report Summary();

 private:
  void Lock();
  void Add(FuzzFinding finding);

  fs::path path_;
  hosts::Descriptor lock_;
  std::recursive_mutex mutex_;
  State state_;
};

// The same counterexample, with a drawn profile's file taken to be in `folder`.
Counterexample WithProfileIn(const fs::path& folder, Counterexample found);

// The name of a finding that is no case says its target.
std::string TargetOfInput(const fs::path& file);
std::string RerunCommand(const fs::path& file, const std::string& arguments);

// Each open finding of the campaign becomes a failed case.
void CountCases(const Campaign& campaign, Report& report);

// Makes the report inconclusive if too many inputs of an operator were skipped.
void WeighInputs(const std::string& target, const CaseCounts& inputs, Report& report);

}  // namespace qverify::campaign
