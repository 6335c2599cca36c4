// The microkernels multiply 32-bit words: in each lane, a word of data times a word of weights,
// term by term, summed into an int32.
#pragma once

#include <cstddef>
#include <cstdint>

namespace qverify::kernels::internal::conv {

enum class Words : uint8_t {
  kQuads,  // Four bytes each, for targets with a dot-product instruction.
  kPairs,  // Two int16 each. No pair of products saturates, unlike those of x86's byte pairs.
};

inline constexpr int64_t kWordBytes = 4;
inline constexpr int64_t kCacheLine = 64;

constexpr int64_t TermBytes(Words words) { return words == Words::kQuads ? 1 : 2; }
constexpr int64_t TermsOf(Words words) { return kWordBytes / TermBytes(words); }

}  // namespace qverify::kernels::internal::conv
