// The executable specification. Every value is an exact rational or integer, and every rounding is
// an explicit step. This header keeps Boost out of its users' builds.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "core/case.h"
#include "core/expectation.h"
#include "core/implementation.h"
#include "core/profile.h"

namespace qverify::reference {

// The profile has no rule for the case, or its arithmetic cannot take these inputs.
struct Unsupported {
  std::string why;
};

std::variant<Expectation, Unsupported> Expect(const Case& input, const Profile& profile);

// The same by the plain definitions alone, which are far too slow for a layer of real size.
std::variant<Expectation, Unsupported> ExpectByDefinition(const Case& input,
                                                          const Profile& profile);

// Answers with the values of Expect().
std::unique_ptr<Implementation> MakeImplementation();

}  // namespace qverify::reference
