// Counts that reports add up.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace qverify {

enum class CaseVerdict : uint8_t { kPassed, kFailed, kSkipped };

struct CaseCounts {
  size_t passed = 0;
  size_t failed = 0;
  size_t skipped = 0;

  size_t checked() const { return passed + failed; }
  size_t total() const { return checked() + skipped; }

  void Add(CaseVerdict verdict) {
    if (verdict == CaseVerdict::kPassed) ++passed;
    if (verdict == CaseVerdict::kFailed) ++failed;
    if (verdict == CaseVerdict::kSkipped) ++skipped;
  }
  CaseCounts& operator+=(const CaseCounts& other) {
    passed += other.passed;
    failed += other.failed;
    skipped += other.skipped;
    return *this;
  }
};

// Bin i counts the errors above (i - 1) / 16 steps and up to i / 16. The last takes all the rest.
inline constexpr size_t kErrorBinsInAStep = 16;
using ErrorBins = std::array<size_t, 2 * kErrorBinsInAStep + 2>;

// Output elements, by what the reference allows for them.
struct ElementCounts {
  size_t exact = 0;
  size_t either = 0;
  size_t enclosed = 0;
  size_t undefined = 0;
  size_t waived = 0;  // Wrong, but for a waiver. They are in none of the other counts.

  size_t total() const { return exact + either + enclosed + undefined + waived; }

  ElementCounts& operator+=(const ElementCounts& other) {
    exact += other.exact;
    either += other.either;
    enclosed += other.enclosed;
    undefined += other.undefined;
    waived += other.waived;
    return *this;
  }
};

}  // namespace qverify
