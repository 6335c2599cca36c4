#include "tools/cli/arguments/shards.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <set>

#include "core/input_error.h"
#include "core/profile_file/write.h"
#include "core/support/text.h"
#include "tools/cli/output/failure_files.h"
#include "tools/cli/version.h"
#include "tools/config/impl_spec.h"
#include "tools/hosts/files.h"

namespace qverify::cli {
namespace {

// Some count shards from 0, so 0/N is N/N.
Shard ParseShard(const std::string& text) {
  Shard shard;
  const char* const end = text.data() + text.size();
  const auto [slash, first_error] = std::from_chars(text.data(), end, shard.index);
  if (first_error == std::errc() && slash != end && *slash == '/') {
    const auto [stop, error] = std::from_chars(slash + 1, end, shard.count);
    if (shard.index == 0) shard.index = shard.count;
    if (error == std::errc() && stop == end && shard.count > 0 && shard.index <= shard.count)
      return shard;
  }
  throw InputError("--shard", Quoted(text) + " is not I/N with I from 1 to N, such as 2/4");
}

template <class T>
std::string IfGiven(const std::optional<T>& value) {
  return value ? fmt::format("{}", *value) : "";
}

std::string AllowanceOf(const Waiver& waiver) {
  if (const auto* kinds = std::get_if<Waiver::KnownBug>(&waiver.allowed)) {
    std::string names;
    for (const FailureKind kind : *kinds) names += fmt::format("{},", Name(kind));
    return names;
  }
  if (const auto* profile = std::get_if<ProfilePtr>(&waiver.allowed)) return DigestOf(**profile);
  if (const auto* steps = std::get_if<Waiver::Steps>(&waiver.allowed))
    return fmt::format("{} steps", steps->most);
  std::string text;
  for (const KnobChange& change : std::get<std::vector<KnobChange>>(waiver.allowed))
    text += fmt::format("{} = {} ", change.knob, change.value);
  return text;
}

}  // namespace

std::string DigestOf(const Profile& profile) {
  return hosts::HexDigest(ProfileToml(profile.rules) +
                          (profile.parent ? DigestOf(*profile.parent) : ""));
}

saved::Share StartShare(const std::string& command, const RunOptions& options) {
  const Shard shard = options.shard ? ParseShard(*options.shard) : Shard();
  if (options.shard && options.baseline)
    throw InputError("--baseline", "needs a whole run; give it to `qverify merge`");
  const std::set<std::string> ops(options.ops.begin(), options.ops.end());
  return {.shard = shard,
          .run = {{"the command", command},
                  {"the release of qverify", kRelease},
                  {"the number of shards", std::to_string(shard.count)},
                  {"--seed", std::to_string(options.seed)},
                  {"--cases", IfGiven(options.cases)},

                  {"--shrink-calls", IfGiven(options.shrink_calls)},
                  {"--time", IfGiven(options.seconds)},

                  {"--op", fmt::format("{}", fmt::join(ops, " "))},
                  {"--profile", options.profile ? DigestOf(*LoadProfile(*options.profile)) : ""}},
          .frame = {.command = command, .required_ops = options.ops},
          .whole_command = WholeCommand(options)};
}

void AddFactsOf(const config::Entry& entry, const Subject& subject, saved::RunFacts& facts) {
  facts["what is run"] += entry.run + ";";
  for (const auto& implementation : subject.implementations) {
    // What follows names the CPU.
    const std::string version = implementation->introduction().version;
    facts["the implementations"] +=
        implementation->name() + version.substr(0, version.rfind(", on ")) + " ";
  }
  const config::ImplSpec spec = config::ImplSpec::Parse(entry.run, entry.host.folder);
  if (spec.own_profile) facts["the implementations' own profiles"] += DigestOf(*spec.own_profile);
  for (const std::filesystem::path& file : spec.Files(entry.host.folder))
    facts["the contents of " + file.filename().string()] += hosts::HexDigest(hosts::ReadFile(file));
  for (const Waiver& waiver : subject.waivers)
    facts["the waivers"] += fmt::format("{} {} {} {};", waiver.op, Trigger{{}, waiver.when}.Text(),
                                        AllowanceOf(waiver), waiver.reason);
  for (const RequirementRow& row : entry.requirements)
    facts["the requirements"] +=
        fmt::format("{} {} {};", row.needed, row.op, ConditionText(row.when));
  for (const auto& [op, profile] : subject.profiles)
    facts["the profile of " + op] += DigestOf(*profile);
  for (const auto& [op, condition] : subject.supports.value_or(Supports()))
    facts["what is declared of " + op] += ConditionText(condition) + ";";
}

}  // namespace qverify::cli
