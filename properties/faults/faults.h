// Kernels with one deliberate fault each, which the gate must catch. docs/faults.md lists them.
// They are plain scalar code, and share nothing with the reference or the Highway kernels.

#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "core/implementation.h"
#include "core/profile.h"
#include "properties/faults/bug.h"

namespace qverify::faults {

struct Fault {
  std::string_view name;
  Bug bug;
  std::vector<std::string_view> ops;
  std::string_view profile;  // Of the first of `ops`. Empty for that of the sound kernel.

  // The profile that it follows but for its fault, and so is judged by.
  ProfilePtr ProfileFor(std::string_view op) const;
};

// The last is "none": the same kernels without a fault.
std::span<const Fault> AllFaults();

// Throws InputError, listing the choices.
const Fault& FaultNamed(std::string_view name);

std::unique_ptr<Implementation> MakeImplementation(const Fault& fault);

}  // namespace qverify::faults
