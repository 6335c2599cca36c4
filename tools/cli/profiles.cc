#include "core/operator.h"
#include "reference/explain.h"
#include "reports/json.h"
#include "reports/terminal.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"

namespace qverify::cli {
namespace {

ProfileSheet Sheet(const ProfilePtr& profile) {
  ProfileSheet sheet = {profile};
  for (const Operator& op : AllOperators()) {
    if (!profile->RulesFor(op.name).empty()) sheet.ops.emplace_back(op.name);
  }
  return sheet;
}

}  // namespace

int RunProfiles(const Options& options) {
  std::vector<ProfileSheet> sheets;
  for (const std::string& name : options.profiles) {
    ProfileSheet& sheet = sheets.emplace_back(Sheet(LoadProfile(name)));
    sheet.rules = reference::DescribeRules(*sheet.profile);
  }
  if (options.profiles.empty()) {
    for (const ProfilePtr& profile : BuiltinProfiles()) sheets.push_back(Sheet(profile));
  }
  Emit(options, reports::Text(sheets), reports::Json(sheets));
  return kExitPass;
}

}  // namespace qverify::cli
