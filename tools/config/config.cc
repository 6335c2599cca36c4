#include "tools/config/config.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>

#include "core/input_error.h"
#include "core/knobs.h"
#include "core/support/text.h"
#include "tools/hosts/conditions.h"

namespace qverify::config {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kVersion = 1;

TomlField Required(const TomlField& table, std::string_view key) {
  const std::optional<TomlField> field = table.Find(key);
  if (!field) table.Fail(fmt::format("needs `{}`", key));
  return *field;
}

std::vector<TomlField> Tables(const TomlField& root, std::string_view key) {
  const std::optional<TomlField> field = root.Find(key);
  return field ? field->Items() : std::vector<TomlField>();
}

// Gives an InputError of `action` the place of the field.
template <class Action>
auto At(const TomlField& field, const Action& action) {
  try {
    return action();
  } catch (const InputError& error) {
    field.Fail(error.what());
  }
}

ProfilePtr ReadProfile(const TomlField& field, const fs::path& folder) {
  const std::string name = field.Text();
  return At(field,
            [&] { return LoadProfile(NamesProfileFile(name) ? (folder / name).string() : name); });
}

void ReadProfiles(const TomlField& owner, const fs::path& folder, ProfilesByOp& profiles) {
  const std::optional<TomlField> table = owner.Find("profiles");
  if (!table) return;
  std::vector<std::string_view> keys = NamesOf(AllOperators());
  keys.emplace_back("default");
  table->AllowKeys(keys);
  const std::optional<TomlField> usual = table->Find("default");
  const ProfilePtr fallback = usual ? ReadProfile(*usual, folder) : nullptr;
  for (const Operator& op : AllOperators()) {
    const std::optional<TomlField> field = table->Find(op.name);
    const ProfilePtr profile = field ? ReadProfile(*field, folder) : fallback;
    if (field && profile->RulesFor(op.name).empty())
      field->Fail(fmt::format("profile {} has no rule for {}", profile->name, op.name));
    if (profile) profiles[std::string(op.name)] = profile;
  }
}

std::optional<double> ReadDuration(const TomlField& table, std::string_view key) {
  const std::optional<TomlField> field = table.Find(key);
  if (!field) return std::nullopt;
  const std::string text =
      field->node().is_number() ? fmt::format("{:f}", field->node().value_or(0.0)) : field->Text();
  return At(*field, [&] { return ParseDuration(text); });
}

Entry ReadEntry(const TomlField& table, const Config& config) {
  table.AllowKeys({"name", "run", "folder", "timeout", "start_timeout", "profiles", "supports"});
  Entry entry = config.common;
  const TomlField field = Required(table, "name");
  const std::string name = field.Text();
  if (name.empty() || name.find_first_of(":@") != std::string::npos || name == "reference" ||
      name == "highway") {
    field.Fail("must not be empty, hold : or @, or be the name of a built-in implementation");
  }
  const auto name_of = [](const Entry& other) { return other.host.name; };
  if (std::ranges::count(config.implementations, name, name_of) > 0)
    field.Fail("is the name of an earlier implementation");
  const fs::path folder = fs::path(config.path).parent_path();
  entry.host = {name, folder, ReadDuration(table, "timeout"), ReadDuration(table, "start_timeout")};
  if (const auto own = table.Find("folder")) entry.host.folder /= own->Text();
  if (const auto run = table.Find("run")) entry.run = run->Text();
  if (const auto supports = table.Find("supports")) entry.supports = hosts::ReadSupports(*supports);
  ReadProfiles(table, folder, entry.profiles);
  return entry;
}

// A waiver names no format. It applies to those that have its knobs and their settings.
std::vector<KnobChange> ReadChanges(const Operator& op, const TomlField& table) {
  std::vector<std::string_view> knobs;
  std::map<std::string_view, std::vector<std::string_view>> settings;
  for (const Format& format : op.formats) {
    Arithmetic arithmetic = format.default_arithmetic;
    for (const Knob& knob : KnobsOf(arithmetic)) {
      if (!settings.contains(knob.name)) knobs.push_back(knob.name);
      std::vector<std::string_view>& known = settings[knob.name];
      for (const Setting& setting : knob.settings) {
        if (std::ranges::count(known, setting.name) == 0) known.push_back(setting.name);
      }
    }
  }
  table.AllowKeys(knobs);
  std::vector<KnobChange> changes;
  for (const std::string_view knob : knobs) {
    if (const std::optional<TomlField> field = table.Find(knob))
      changes.push_back(
          {std::string(knob), std::string(settings[knob][field->OneOf(settings[knob])])});
  }
  if (changes.empty()) table.Fail("changes nothing");
  return changes;
}

Condition ReadWhen(const Operator& op, const TomlField& table) {
  const std::optional<TomlField> when = table.Find("when");
  return when ? hosts::ReadCondition(op, *when) : Condition();
}

// A refusal of an invalid case, or of a case that was taken before, is no matter of its traits.
Waiver::KnownBug ReadKnownBug(const TomlField& field, const Alternatives& when) {
  using enum FailureKind;
  constexpr std::array kKinds = {kWrong, kError, kCrash, kHang, kMalformed, kMemory};
  std::vector<std::string_view> names(kKinds.size());
  std::ranges::transform(kKinds, names.begin(), [](FailureKind kind) { return Name(kind); });
  Waiver::KnownBug kinds;
  for (const TomlField& item : field.node().is_array() ? field.Items() : std::vector{field})
    kinds.push_back(kKinds[item.OneOf(names)]);

  if (std::ranges::any_of(when, [](const Condition& one) { return one.empty(); }))
    field.Fail("needs a `when`, or it would excuse every case of the operator");
  return kinds;
}

Waiver ReadWaiver(const TomlField& table, const fs::path& folder) {
  table.AllowKeys({"implementation", "op", "when", "reason", "allow_arithmetic", "allow_profile",
                   "allow_steps", "known_bug"});
  const Operator& op = hosts::ReadOperator(Required(table, "op"));
  const std::optional<TomlField> when = table.Find("when");
  Waiver waiver = {table.where(), std::string(op.name),
                   when ? hosts::ReadAlternatives(op, *when) : Alternatives(1),
                   Required(table, "reason").Text()};
  if (waiver.reason.find_first_not_of(" \t\n") == std::string::npos)
    Required(table, "reason").Fail("must not be empty");
  const auto arithmetic = table.Find("allow_arithmetic");
  const auto profile = table.Find("allow_profile");
  const auto steps = table.Find("allow_steps");
  const auto bug = table.Find("known_bug");
  if (arithmetic.has_value() + profile.has_value() + steps.has_value() + bug.has_value() != 1)
    table.Fail("needs exactly one of allow_arithmetic, allow_profile, allow_steps and known_bug");
  if (bug) waiver.allowed = ReadKnownBug(*bug, waiver.when);
  if (arithmetic) waiver.allowed = ReadChanges(op, *arithmetic);
  if (profile) waiver.allowed = ReadProfile(*profile, folder);
  if (steps) {
    const double most = steps->node().is_number() ? steps->node().value_or(-1.0) : -1;
    if (!std::isfinite(most) || most < 0) steps->Fail("must be a number that is not negative");
    waiver.allowed = Waiver::Steps{most};
  }
  return waiver;
}

RequirementRow ReadRequirement(const TomlField& table) {
  table.AllowKeys({"implementation", "op", "when", "cases"});
  const Operator& op = hosts::ReadOperator(Required(table, "op"));
  const TomlField cases = Required(table, "cases");
  if (cases.Int() < 1) cases.Fail("must be positive");
  return {table.where(), std::string(op.name), ReadWhen(op, table),
          static_cast<size_t>(cases.Int())};
}

// Those that a waiver or a requirement applies to.
std::vector<Entry*> Concerned(const TomlField& table, Config& config) {
  std::vector<Entry*> entries;
  std::vector<std::string_view> names;
  for (Entry& entry : config.implementations) {
    entries.push_back(&entry);
    names.emplace_back(entry.host.name);
  }
  if (const auto name = table.Find("implementation")) return {entries[name->OneOf(names)]};
  entries.push_back(&config.common);
  return entries;
}

}  // namespace

Config LoadConfig(const std::string& path) {
  const toml::table document = ParseToml(TomlFileText(path, "configuration"), path);
  const TomlField root(document, "");
  if (const auto version = root.Find("version"); version && version->Int() != kVersion) {
    version->Fail(fmt::format("this release reads only version {}", kVersion));
  }
  root.AllowKeys({"version", "profiles", "implementation", "waiver", "require"});
  const fs::path folder = fs::path(path).parent_path();
  Config config = {path};
  ReadProfiles(root, folder, config.common.profiles);
  for (const TomlField& table : Tables(root, "implementation"))
    config.implementations.push_back(ReadEntry(table, config));
  for (const TomlField& table : Tables(root, "waiver")) {
    const Waiver waiver = ReadWaiver(table, folder);
    for (Entry* entry : Concerned(table, config)) entry->waivers.push_back(waiver);
  }
  for (const TomlField& table : Tables(root, "require")) {
    const RequirementRow requirement = ReadRequirement(table);
    for (Entry* entry : Concerned(table, config)) entry->requirements.push_back(requirement);
  }
  return config;
}

double ParseDuration(const std::string& text) {
  const std::map<std::string, double> units = {{"", 1},   {"ms", 1e-3}, {"s", 1},
                                               {"m", 60}, {"h", 3600},  {"d", 86400}};
  double amount = 0;
  const char* end = text.data() + text.size();
  const char* stop = std::from_chars(text.data(), end, amount, std::chars_format::fixed).ptr;
  const auto unit = units.find(std::string(stop, end));
  if (unit != units.end() && amount > 0 && amount < 1e9) return amount * unit->second;
  throw InputError(Quoted(text) + " is not a duration such as 500ms, 30s, 5m or 2h");
}

}  // namespace qverify::config
