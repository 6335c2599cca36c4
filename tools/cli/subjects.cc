#include "tools/cli/subjects.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "core/input_error.h"
#include "core/text.h"
#include "tools/cli/impl_spec.h"

namespace qverify::cli {
namespace {

std::vector<config::Entry> EntriesFor(const std::optional<std::string>& impl,
                                      const config::Config& config) {
  if (!impl)
    return config.implementations.empty() ? std::vector{config.common} : config.implementations;
  std::vector<std::string_view> names;
  for (const config::Entry& entry : config.implementations) {
    if (entry.host.name == *impl) return {entry};
    names.emplace_back(entry.host.name);
  }
  if (ImplSpec::IsName(*impl) && !names.empty()) {
    throw InputError("--impl", fmt::format("{} has an {}", config.path,
                                           UnknownChoice("implementation", *impl, names)));
  }
  if (impl->empty()) throw InputError("--impl", "is empty");
  config::Entry entry = config.common;
  entry.run = *impl;
  return {entry};
}

}  // namespace

const config::Entry& Selection::OnlyEntry() const {
  if (entries.size() > 1)
    throw InputError(config_path, "has several implementations; choose one by --impl");
  return entries.front();
}

Selection Select(const Options& options, bool by_default) {
  const bool looks_for_file = options.impl ? ImplSpec::IsName(*options.impl) : by_default;
  config::Config config;
  if (options.config) {
    config = config::LoadConfig(*options.config);
  } else if (looks_for_file && std::filesystem::exists(config::kUsualFile)) {
    config = config::LoadConfig(std::string(config::kUsualFile));
  }
  Selection selection = {EntriesFor(options.impl, config), config.path};
  for (config::Entry& entry : selection.entries) {
    if (options.timeout) entry.host.timeout = options.timeout;
    if (options.start_timeout) entry.host.start_timeout = options.start_timeout;
  }
  return selection;
}

Subject MakeSubject(const config::Entry& entry) {
  Subject subject = {
      .supports = entry.supports, .profiles = entry.profiles, .waivers = entry.waivers};
  if (entry.run.empty()) return subject;
  Within(entry.host.name.empty() ? "--impl" : "implementation " + Quoted(entry.host.name), [&] {
    const ImplSpec spec = ImplSpec::Parse(entry.run, entry.host.folder);
    subject.implementations = spec.Make(entry.host);
    if (subject.profiles.empty()) subject.profiles = spec.OwnProfiles();
    const std::string named = subject.implementations.front()->introduction().profile;
    const bool is_known = std::ranges::any_of(
        BuiltinProfiles(), [&](const ProfilePtr& profile) { return profile->name == named; });
    if (subject.profiles.empty() && is_known)
      subject.profiles = ForEveryOperator(BuiltinProfile(named));
  });
  subject.Declare(subject.implementations.front()->supports());
  return subject;
}

void RequireProfile(const Subject& subject, const ProfilePtr& given) {
  if (given || !subject.profiles.empty() || !subject.is_outside()) return;
  const std::string named = subject.implementations.front()->introduction().profile;
  if (!named.empty()) Within("the implementation's greeting", [&] { BuiltinProfile(named); });
  throw InputError(
      "there is no profile to judge by. Give --profile (`qverify profiles` lists them), or "
      "[profiles] in "
      "qverify.toml. To learn which arithmetic an implementation follows, use `qverify identify`");
}

std::vector<RequirementRow> RequirementsOf(const config::Entry& entry, const Options& options) {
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

InvestigationLimits LimitsOf(const Options& options) {
  constexpr double kLeastSeconds = 10;
  InvestigationLimits limits = {options.shrink_calls.value_or(kDefaultShrinkCalls)};
  if (options.seconds) limits.seconds = std::max(*options.seconds, kLeastSeconds);
  return limits;
}

std::string ReplayArguments(const Selection& selection, const Options& options) {
  std::string arguments;
  if (!selection.config_path.empty()) arguments += " --config " + ShellWord(selection.config_path);
  if (options.timeout) arguments += fmt::format(" --timeout {:.3f}s", *options.timeout);
  if (options.start_timeout)
    arguments += fmt::format(" --start-timeout {:.3f}s", *options.start_timeout);
  return arguments;
}

}  // namespace qverify::cli
