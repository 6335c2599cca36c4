#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/guard.h"
#include "core/implementation.h"
#include "core/operator.h"
#include "core/report/report.h"
#include "properties/judge/waiver.h"

namespace qverify {

using Implementations = std::vector<std::unique_ptr<Implementation>>;
using ProfilesByOp = std::map<std::string, ProfilePtr, std::less<>>;

ProfilesByOp ForEveryOperator(const ProfilePtr& profile);

// For each operator, a profile that defines as many inputs as any.
ProfilesByOp UsualProfiles();

// The same implementation under another name, which is always given `profile`, whatever it is
// judged by.
std::unique_ptr<Implementation> HeldTo(std::unique_ptr<Implementation> inner, ProfilePtr profile,
                                       std::string name);

// What is under test: implementations that get the same cases, and what is known of them.
struct Subject {
  // None for recorded outputs, or for a board that only gets a suite.
  Implementations implementations;
  std::optional<Supports> supports;  // Absent if nothing is declared.
  ProfilesByOp profiles;             // What it is judged by, unless the command says otherwise.
  std::vector<Waiver> waivers;
  std::vector<std::string> asked_for;  // The operators that the command names.

  bool is_outside() const { return implementations.empty() || implementations[0]->is_outside(); }
  bool Offers(std::string_view op) const;

  bool Declares(const Case& input) const;

  // Narrows `supports` to what this declares too.
  void Declare(const std::optional<Supports>& more);

  // The cases that it may be given.
  Subset SubsetOf(const Operator& op) const;

  // Ends the programs, and fails the report if one of them ends badly.
  void Finish(Report& report) const;
};

}  // namespace qverify
