// Chooses the questions for a black box.
//
// A leader is a built-in profile that still fits, or else the best fit without a name. Its rivals
// are the other leaders, the profiles one change away from it, and the arithmetics that fit as a
// single rule. Cases are drawn at them in turn, and the one that could settle the most is asked.

#pragma once

#include <cstddef>
#include <cstdint>

#include "properties/identify/box.h"
#include "properties/identify/field.h"

namespace qverify::identify {

struct InquiryLimits {
  uint64_t seed = 0;
  size_t answers = 0;  // The most that the evidence may hold.
  size_t jobs = 1;
  bool passes_over_mishaps = false;  // An answer without proper outputs counts as a refusal.
};

// Adds answers to the field's evidence, until nothing fits or no case is found that would tell
// more. Returns false if it had to stop before that.
bool Inquire(Box& box, Field& field, const InquiryLimits& limits);

}  // namespace qverify::identify
