// What is really so of each known fault, and whether a diagnosis says it.

#pragma once

#include <string>
#include <vector>

#include "core/operator.h"
#include "core/report/failure.h"

namespace qverify::faults {

struct Truth {
  Alternatives when;              // Every case that it gets wrong meets this.
  std::string cause;              // Words of the sentence that names it. Empty if none can.
  std::vector<std::string> also;  // Words of other sentences that are true of it.
};

// From properties/faults/causes.toml. Throws InputError.
Truth TruthOf(const std::string& path, std::string_view fault, const Operator& op);

struct Grade {
  std::vector<std::string> false_claims;
  bool is_useful = false;  // It names the cause, or nearly the true condition.
};

// A condition is false if one of the `cases` meets the true one, and not it.
Grade GradeOf(const std::vector<Counterexample>& found, const Truth& truth,
              const std::vector<Facts>& cases);

}  // namespace qverify::faults
