// The cases whose parameters `prove` and `bounds` use: from --set, from case files or from models.
#ifndef QVERIFY_TOOLS_CLI_GIVEN_CASES_H_
#define QVERIFY_TOOLS_CLI_GIVEN_CASES_H_

#include <string>
#include <vector>

#include "core/case.h"
#include "core/profile.h"
#include "properties/subject.h"
#include "tools/cli/options.h"

namespace qverify::cli {

struct GivenCase {
  Case input;
  ProfilePtr profile;
  std::string where;
};

// The profile is the first of --profile; else the case's own; else the operator's in `fallbacks`.
// A model gives its covered layers, and says on standard error which are not. Cases that are marked
// invalid are left out. Throws InputError.
std::vector<GivenCase> GivenCases(const Options& options, const ProfilesByOp& fallbacks);

// The second --profile, or null. Throws InputError.
ProfilePtr SecondProfile(const Options& options);

}  // namespace qverify::cli

#endif  // QVERIFY_TOOLS_CLI_GIVEN_CASES_H_
