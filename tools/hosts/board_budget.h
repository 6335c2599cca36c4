// Fits a suite into the memory of a board.

#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "tools/hosts/c_cases.h"

namespace qverify::hosts {

struct BoardBudget {
  std::optional<size_t> flash;
  std::optional<size_t> ram;
};

struct BoardSuite {
  // For example "With the runner, they need at most 91000 bytes of flash and ...".
  std::string NeedsText() const;

  std::vector<Question> questions;
  CCases cases;
  size_t scratch_bytes = 0;
};

// Keeps those questions that fit, in their order. The operators have equal claims, and an earlier
// case of each has the better one. The outputs get at most half of the RAM, and the scratch the
// rest.
BoardSuite FitToBoard(const std::vector<Question>& questions, const BoardBudget& budget);

// A number of bytes, such as "4096", "64K", "64KB" or "1M", where K is 1024. Throws InputError.
size_t ParseBytes(const std::string& text);

}  // namespace qverify::hosts
