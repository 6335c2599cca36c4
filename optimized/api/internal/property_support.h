// What the properties of the API share.
#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <functional>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "core/profile.h"
#include "optimized/api/internal/test_support.h"
#include "reference/reference.h"

namespace qverify::api::internal {

inline void ForAll(const std::function<void()>& property) {
  rc::detail::TestParams params;
  params.seed = 1;
  params.maxSuccess = 400;
  const rc::detail::TestResult result =
      rc::detail::checkTestable(property, rc::detail::TestMetadata(), params);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();
}

inline int64_t Between(int64_t min, int64_t max) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(min, max + 1));
}

template <class T>
T OneOf(const std::vector<T>& choices) {
  return choices[static_cast<size_t>(Between(0, std::ssize(choices) - 1))];
}

inline float AnyScale() { return static_cast<float>(Between(1, 40)) / OneOf<float>({8, 10, 700}); }

// The profile's answer, with any defect undone.
inline Expectation Expected(CaseData data, const std::string& profile) {
  auto answer = reference::Expect(Case(std::move(data)), *BuiltinProfile(profile));
  auto expectation = std::get<Expectation>(std::move(answer));
  if (!expectation.corrected.empty()) expectation.outputs = expectation.corrected;
  for (const ExpectedTensor& output : expectation.outputs) {
    RC_PRE(std::ranges::count(output.allowed, Allowed::kUndefined) == 0);
  }
  return expectation;
}

inline Tensor ExpectedOutput(CaseData data, const std::string& profile) {
  return Expected(std::move(data), profile).outputs.front().value;
}

}  // namespace qverify::api::internal
