// Runs an operator by the path that the gate checks: a case, a profile's arithmetic, a kernel.
#pragma once

#include <initializer_list>
#include <string_view>

#include "core/case.h"
#include "optimized/api/basics.h"
#include "optimized/api/device.h"

namespace qverify::api::internal {

// What to tell the caller, in the API's words, when validation objects to a field of the case.
struct FieldRule {
  std::string_view field;  // The start of its name, such as "attrs.groups".
  std::string_view message;
};

Result<Case> MakeCase(CaseData data, std::initializer_list<FieldRule> rules);

// The profile's arithmetic with any defect undone, or the standard one if it has no rule.
Result<Arithmetic> ArithmeticFor(const Case& input, const Profile& profile);

// That of the framework from which the operator comes.
Result<Arithmetic> StandardArithmetic(const Case& input);

Result<Tensors> Run(const Case& input, const Arithmetic& arithmetic, Target target);

// All of the above, for an operator with one output.
Result<Tensor> Compute(CaseData data, std::initializer_list<FieldRule> rules, const Device& device);

}  // namespace qverify::api::internal
