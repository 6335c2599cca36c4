#include "core/operator.h"
#include "reference/explain.h"
#include "reports/json.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/output/output.h"

namespace qverify::cli {
namespace {

ProfileSheet Sheet(const ProfilePtr& profile) {
  ProfileSheet sheet = {profile};
  for (const Operator& op : AllOperators()) {
    if (!profile->RulesFor(op.name).empty()) sheet.ops.emplace_back(op.name);
  }
  return sheet;
}

int RunProfiles(const Options& options) {
  std::vector<ProfileSheet> sheets;
  for (const std::string& name : options.files) {
    ProfileSheet& sheet = sheets.emplace_back(Sheet(LoadProfile(name)));
    sheet.rules = reference::DescribeRules(*sheet.profile);
  }
  if (options.files.empty()) {
    for (const ProfilePtr& profile : BuiltinProfiles()) sheets.push_back(Sheet(profile));
  }
  Emit(options, reports::Json(sheets));
  return kExitPass;
}

}  // namespace

void DeclareProfiles(CommandLine& line) {
  auto [options, flags] =
      line.Add("profiles", "List the profiles, or print one's formulas", RunProfiles);
  flags.Words("NAME", options.files, "A built-in profile or a .toml file").Renderings().Examples(R"(
  qverify profiles
  qverify profiles tflite)");
}

}  // namespace qverify::cli
