// What a fuzz campaign has done, over all its runs.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "core/report/tally.h"

namespace qverify {

struct FuzzTarget {
  std::string name;
  // Failures are counted by their findings, since those can be fixed.
  size_t passed = 0;
  size_t skipped = 0;
  size_t executions = 0;
  double seconds = 0;  // Of one core.
  size_t edges = 0;    // Of the instrumented code, that its corpus reaches. 0 if it is not guided.
  size_t corpus = 0;
  size_t peak_megabytes = 0;  // Of one worker.

  // Adds up the work, and keeps the greater of the rest.
  FuzzTarget& operator+=(const FuzzTarget& other);
};

struct FuzzFinding {
  std::string target;
  std::string cause;  // Failures of one target with the same cause are one finding.
  std::string file;
  size_t times = 1;  // How often it was examined and found to be this one.
  bool fixed = false;
  bool intermittent = false;  // Passing once does not show such a one to be fixed.
  // These two are for an input that is no case. A case has a Counterexample.
  std::string log;
  std::string replay_command;
};

struct Campaign {
  // Adds it if there is none.
  FuzzTarget& Target(const std::string& name);
  size_t OpenFindings() const;

  std::string folder;
  std::vector<FuzzTarget> targets;
  std::vector<FuzzFinding> findings;
};

}  // namespace qverify
