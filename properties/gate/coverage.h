#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "core/guard.h"
#include "core/operator.h"
#include "core/report/report.h"

namespace qverify {

// Counts the cases of one operator by the value of each trait.
class Coverage {
 public:
  explicit Coverage(const Operator& op);

  void Add(const Facts& traits, CaseVerdict verdict);

  // One for every value, those that no case had too.
  std::vector<CoverageRow> Rows() const;

 private:
  struct Bucket {
    Guard guard;
    CaseCounts cases;
  };

  const Operator* op_;
  std::vector<std::vector<Bucket>> buckets_;  // For each trait.
};

}  // namespace qverify
