#include "tools/config/draft.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/formats/case_file.h"
#include "core/support/text.h"

namespace qverify::config {
namespace {

namespace fs = std::filesystem;

// A JSON string is a TOML string, once it has no control character.
std::string TomlString(std::string_view text) { return JsonString(Printable(text)); }

std::string Comment(std::string_view text) {
  const std::string quoted = TomlString(text);
  return "# " + quoted.substr(1, quoted.size() - 2) + "\n";
}

// The line that lets the failure pass. Empty if none can.
std::string AllowanceOf(const Counterexample& found) {
  if (!found.allowance.empty() || found.trigger.empty()) return found.allowance;
  return fmt::format(R"(known_bug = ["{}"])", Name(found.failure.kind));
}

std::string WhenToml(const Trigger& trigger) {
  if (trigger.alternatives.empty()) return ConditionToml(trigger.common);
  std::string text = "[\n";
  for (const Condition& alternative : trigger.Expanded())
    text += fmt::format("  {},\n", ConditionToml(alternative));
  return text + "]";
}

// Empty if no waiver can allow the failure.
std::string WaiverToml(const Counterexample& found, const std::vector<std::string>& names) {
  const Failure& failure = found.failure;
  if (AllowanceOf(found).empty()) return "";
  std::string text = "[[waiver]]\n";
  const auto name = std::ranges::find_first_of(failure.implementations, names);
  if (name != failure.implementations.end())
    text += fmt::format("implementation = {}\n", TomlString(*name));
  text += fmt::format("op = \"{}\"\n", failure.op);
  if (!found.trigger.empty()) text += fmt::format("when = {}\n", WhenToml(found.trigger));
  return text + fmt::format(
                    "reason = \"Drafted from a failing run. Say here why it is acceptable.\"\n{}\n",
                    AllowanceOf(found));
}

}  // namespace

bool CanBeWaived(const Counterexample& found) { return !AllowanceOf(found).empty(); }

std::string DraftWaivers(const Report& report, const std::vector<std::string>& names) {
  std::string text;
  std::set<std::string> written;
  for (const Counterexample& found : report.counterexamples) {
    const std::string waiver = WaiverToml(found, names);
    // A second one would never be needed, and so be stale.
    if (!waiver.empty() && !written.insert(waiver).second) continue;
    text += "\n";
    for (const std::string& finding : found.diagnosis) text += Comment(finding);
    text += !waiver.empty()
                ? waiver
                : Comment(fmt::format("No waiver can allow this failure of {}, since no condition "
                                      "for it is known; fix it, or declare less under supports.",
                                      found.failure.op));
  }
  return text;
}

std::string DraftConfig(const Report& report, const std::string& run, const fs::path& folder,
                        const ProfilesByOp& profiles) {
  std::set<std::string> checked;
  for (const ResultRow& row : report.results) {
    if (row.cases.checked() > 0) checked.insert(row.op);
  }
  std::string text = "version = 1\n\n[profiles]\n";
  for (const auto& [op, profile] : profiles) {
    if (!checked.contains(op)) continue;
    const std::string spelling = profile->path.empty()
                                     ? profile->name
                                     : ("." / fs::proximate(profile->path, folder)).string();
    text += fmt::format("{} = {}\n", op, TomlString(spelling));
  }
  text += fmt::format("\n[[implementation]]\nname = \"kernel\"\nrun = {}\n", JsonString(run));
  const fs::path working_folder = fs::proximate(fs::current_path(), folder);
  if (working_folder != ".")
    text += fmt::format("folder = {}\n", TomlString(working_folder.string()));
  for (const LimitRow& limit : report.limits) {
    if (!limit.refused.empty())
      text +=
          Comment(fmt::format("It refuses {} when {}.", limit.op, ConditionText(limit.refused)));
  }
  for (const std::string& op : checked)
    text += fmt::format("\n[[require]]\nop = \"{}\"\ncases = 1\n", op);
  return text + DraftWaivers(report, {});
}

}  // namespace qverify::config
