// The cases whose parameters `prove` and `bounds` use: from --set, from case files or from models.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/case.h"
#include "core/model.h"
#include "core/profile.h"
#include "core/report/report.h"
#include "properties/gate/subject.h"
#include "tools/cli/arguments/options.h"

namespace qverify::cli {

struct GivenCase {
  Case input;
  ProfilePtr profile;
  std::string where;
};

struct Given {
  struct OfModel {
    Model model;
    std::vector<std::optional<size_t>> cases;  // For each layer, its place among the cases.
  };

  std::vector<GivenCase> cases;
  std::vector<OfModel> models;

  // Adds the share of each model that the command did `verb`. `is_done` has an entry for each case.
  void AddShares(std::string_view verb, const std::vector<std::string>& ops,
                 const std::vector<bool>& is_done, Report& report) const;
};

// The profile is the first of --profile; else the case's own; else the operator's in `fallbacks`.
// A model gives its covered layers, and says on standard error which are not. Cases that are marked
// invalid are left out. Throws InputError.
// Without `fallbacks`, a case that has no profile takes the usual one of its format.
Given GivenCases(const ParameterOptions& options, const std::optional<ProfilesByOp>& fallbacks);

// The second --profile, or null. Throws InputError.
ProfilePtr SecondProfile(const ParameterOptions& options);

}  // namespace qverify::cli
