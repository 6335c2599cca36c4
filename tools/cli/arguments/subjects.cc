#include "tools/cli/arguments/subjects.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/input_error.h"
#include "core/support/text.h"
#include "tools/cli/output/failure_files.h"

namespace qverify::cli {

void RequireProfile(const Subject& subject, const ProfilePtr& given) {
  if (given || !subject.profiles.empty() || !subject.is_outside()) return;
  const std::string named = subject.implementations.front()->introduction().profile;
  if (!named.empty()) Within("the implementation's greeting", [&] { BuiltinProfile(named); });
  throw InputError(
      "there is no profile to judge by. Give --profile (`qverify profiles` lists them), or "
      "[profiles] in "
      "qverify.toml. To learn which arithmetic an implementation follows, use `qverify identify`");
}

std::vector<RequirementRow> RequirementsOf(const config::Entry& entry, const RunOptions& options) {
  std::vector<RequirementRow> rows = entry.requirements;
  // An operator that the file declares must not go unchecked in silence.
  for (const auto& declared : entry.supports.value_or(Supports())) {
    rows.push_back({"the supports of " + Quoted(entry.host.name), declared.first, {}, 1});
  }
  std::erase_if(rows, [&](const RequirementRow& row) {
    return !options.ops.empty() && std::ranges::count(options.ops, row.op) == 0;
  });
  return rows;
}

InvestigationLimits LimitsOf(const RunOptions& options) {
  constexpr double kLeastSeconds = 10;
  InvestigationLimits limits = {options.shrink_calls.value_or(kDefaultShrinkCalls)};
  if (!options.shrink_calls) limits.seconds = kDefaultDiagnosisSeconds;
  if (options.seconds)
    limits.seconds = std::clamp(*options.seconds, kLeastSeconds, limits.seconds.value_or(HUGE_VAL));
  // A campaign saves its findings itself.
  if (options.command != "fuzz")
    limits.announce = [&options](const Counterexample& found) { AnnounceFailure(options, found); };
  return limits;
}

std::string ReplayArguments(const config::Selection& selection, const RunOptions& options) {
  std::string arguments;
  if (!selection.config_path.empty()) arguments += " --config " + ShellWord(selection.config_path);
  if (options.timeout) arguments += fmt::format(" --timeout {:.3f}s", *options.timeout);
  if (options.start_timeout)
    arguments += fmt::format(" --start-timeout {:.3f}s", *options.start_timeout);
  return arguments;
}

}  // namespace qverify::cli
