#pragma once

#include <unistd.h>

#include <iostream>
#include <string_view>

#include "core/support/text.h"

namespace qverify::cli {

// One line on standard error that is rewritten in place, and erased at the end. It shows nothing
// unless that is a terminal.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { Show(""); }

  bool is_terminal() const { return is_terminal_; }

  void Show(std::string_view text) const {
    // A line that wraps cannot be rewritten.
    constexpr size_t kWidest = 78;
    if (is_terminal_) std::cerr << "\r\033[K" << Printable(text).substr(0, kWidest) << std::flush;
  }

 private:
  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
};

}  // namespace qverify::cli
