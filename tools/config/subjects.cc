#include "tools/config/subjects.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "core/input_error.h"
#include "core/support/text.h"
#include "tools/config/impl_spec.h"

namespace qverify::config {
namespace {

// A build system knows where a kernel is, and the file what it takes. So if the file's only
// implementation has no `run`, then it describes this one.
Entry EntryThatRuns(const std::string& impl, const Config& config) {
  const std::vector<Entry>& named = config.implementations;
  Entry entry = named.size() == 1 && named.front().run.empty() ? named.front() : config.common;
  entry.run = impl;
  entry.host.name = config.common.host.name;
  entry.host.folder = config.common.host.folder;
  return entry;
}

std::vector<Entry> EntriesFor(const std::optional<std::string>& impl, const Config& config) {
  if (!impl)
    return config.implementations.empty() ? std::vector{config.common} : config.implementations;
  std::vector<std::string_view> names;
  for (const Entry& entry : config.implementations) {
    if (entry.host.name == *impl) return {entry};
    names.emplace_back(entry.host.name);
  }
  if (ImplSpec::IsName(*impl) && !names.empty()) {
    throw InputError("--impl", fmt::format("{} has an {}", config.path,
                                           UnknownChoice("implementation", *impl, names)));
  }
  if (impl->empty()) throw InputError("--impl", "is empty");
  return {EntryThatRuns(*impl, config)};
}

}  // namespace

const Entry& Selection::OnlyEntry() const {
  if (entries.size() > 1)
    throw InputError(config_path, "has several implementations; choose one by --impl");
  return entries.front();
}

Entry Selection::EntryToRun(const std::string& kernels) const {
  Entry entry = OnlyEntry();
  if (entry.run.empty() && !entry.host.name.empty())
    throw InputError(Quoted(entry.host.name), "has no `run`, which this command needs");
  if (entry.run.empty() && !config_path.empty()) {
    throw InputError(config_path,
                     fmt::format("has no [[implementation]]; add one, or give --impl ({} for "
                                 "qverify's own kernels)",
                                 kernels));
  }
  if (entry.run.empty()) entry.run = kernels;
  return entry;
}

std::optional<std::string> NearestConfig() {
  namespace fs = std::filesystem;
  fs::path upward;
  for (fs::path folder = fs::current_path();; folder = folder.parent_path(), upward /= "..") {
    std::error_code ignored;
    // A broken link counts, so that it is an error and not a reason to check something else.
    if (fs::exists(fs::symlink_status(folder / kUsualFile, ignored))) return upward / kUsualFile;
    if (!folder.has_relative_path()) return std::nullopt;
  }
}

Selection Select(const Wanted& wanted, bool by_default) {
  const bool looks_for_file = wanted.impl ? ImplSpec::IsName(*wanted.impl) : by_default;
  std::optional<std::string> path = wanted.config;
  if (!path && looks_for_file) path = NearestConfig();
  const Config config = path ? LoadConfig(*path) : Config();
  for (const Entry& entry : config.implementations) NoteFilesOf(entry.run, entry.host.folder);
  if (wanted.impl) NoteFilesOf(*wanted.impl, {});
  Selection selection = {EntriesFor(wanted.impl, config), config.path};
  for (Entry& entry : selection.entries) {
    entry.asked_for = wanted.ops;
    if (wanted.timeout) entry.host.timeout = wanted.timeout;
    if (wanted.start_timeout) entry.host.start_timeout = wanted.start_timeout;
  }
  return selection;
}

Subject MakeSubject(const Entry& entry) {
  Subject subject = {.supports = entry.supports,
                     .profiles = entry.profiles,
                     .waivers = entry.waivers,
                     .asked_for = entry.asked_for};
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

}  // namespace qverify::config
