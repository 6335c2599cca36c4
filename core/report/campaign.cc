#include "core/report/campaign.h"

#include <algorithm>

namespace qverify {

FuzzTarget& FuzzTarget::operator+=(const FuzzTarget& other) {
  passed += other.passed;
  skipped += other.skipped;
  executions += other.executions;
  seconds += other.seconds;
  edges = std::max(edges, other.edges);
  corpus = std::max(corpus, other.corpus);
  peak_megabytes = std::max(peak_megabytes, other.peak_megabytes);
  return *this;
}

FuzzTarget& Campaign::Target(const std::string& name) {
  const auto found = std::ranges::find(targets, name, &FuzzTarget::name);
  return found != targets.end() ? *found : targets.emplace_back(FuzzTarget{name});
}

size_t Campaign::OpenFindings() const {
  return std::ranges::count(findings, false, &FuzzFinding::fixed);
}

}  // namespace qverify
