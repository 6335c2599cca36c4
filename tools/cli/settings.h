// The cases whose parameters `prove` and `bounds` use: from --set, or from files.

#ifndef QVERIFY_TOOLS_CLI_SETTINGS_H_
#define QVERIFY_TOOLS_CLI_SETTINGS_H_

#include <string>
#include <vector>

#include "core/case.h"
#include "core/profile.h"
#include "properties/subject.h"
#include "tools/cli/commands.h"

namespace qverify::cli {

struct GivenCase {
  Case input;
  ProfilePtr profile;
  std::string where;
};

// The profile is the first of --profile; else the case's own; else the operator's in `fallbacks`.
// Cases that are marked invalid are left out. Throws InputError.
std::vector<GivenCase> GivenCases(const Options& options, const ProfilesByOp& fallbacks);

// The second --profile, or null. Throws InputError.
ProfilePtr SecondProfile(const Options& options);

// For each operator, a profile that defines as many inputs as any.
ProfilesByOp UsualProfiles();

}  // namespace qverify::cli

#endif  // QVERIFY_TOOLS_CLI_SETTINGS_H_
