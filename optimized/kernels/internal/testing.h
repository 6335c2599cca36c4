// What the tests of the elementwise kernels share.
#pragma once

#include <gtest/gtest.h>

#include <bit>
#include <cstdint>
#include <limits>
#include <ostream>
#include <vector>

#include "optimized/kernels/status.h"
#include "optimized/kernels/target.h"
#include "optimized/kernels/view.h"

namespace qverify::kernels {

inline void PrintTo(const Target& target, std::ostream* out) { *out << target.name(); }

namespace internal {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
inline constexpr int64_t kInt64Min = std::numeric_limits<int64_t>::min();
inline constexpr int64_t kInt64Max = std::numeric_limits<int64_t>::max();

// Runs `body(target)` for each target that this CPU runs.
template <class Body>
void ForEachTarget(const Body& body) {
  for (const Target target : Target::Supported()) {
    SCOPED_TRACE(target.name());
    body(target);
  }
}

// So that comparisons see the sign of zero.
inline std::vector<uint32_t> BitsOf(const std::vector<float>& values) {
  std::vector<uint32_t> bits;
  bits.reserve(values.size());
  for (const float value : values) bits.push_back(std::bit_cast<uint32_t>(value));
  return bits;
}

// The output of an operator with Run(x, y). Every target must give the same bytes.
template <class Operator, class Out, class In, class Spec>
std::vector<Out> RunEverywhere(const Spec& spec, DType input, const std::vector<In>& x,
                               DType output) {
  std::vector<std::vector<Out>> results;
  ForEachTarget([&](Target target) {
    std::vector<Out>& y = results.emplace_back(x.size(), Out{99});
    const Result<Operator> kernel = Operator::Create(spec, target);
    ASSERT_TRUE(kernel.ok()) << kernel.status().message();
    const Status status = kernel->Run({input, std::as_bytes(std::span(x))},
                                      {output, std::as_writable_bytes(std::span(y))});
    ASSERT_TRUE(status.ok()) << status.message();
    if constexpr (std::is_same_v<Out, float>) {
      EXPECT_EQ(BitsOf(y), BitsOf(results.front()));
    } else {
      EXPECT_EQ(y, results.front());
    }
  });
  return results.front();
}

inline testing::AssertionResult IsInvalid(Status status, std::string_view part) {
  if (status.code() == Status::Code::kInvalid && status.message().find(part) != part.npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "the message is '" << status.message() << "'";
}

}  // namespace internal
}  // namespace qverify::kernels
