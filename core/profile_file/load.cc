// Turns profile files, built in or a user's, into Profiles.
#include <algorithm>
#include <filesystem>
#include <functional>
#include <iterator>
#include <map>

#include "core/input_error.h"
#include "core/operator.h"
#include "core/profile.h"
#include "core/profile_file/builtin_texts.h"
#include "core/profile_file/rule.h"
#include "core/profile_file/toml_fields.h"
#include "core/support/text.h"

namespace qverify {
namespace {

namespace fs = std::filesystem;

using ParentLoader = std::function<ProfilePtr(const TomlField& extends)>;

constexpr int kMostAncestors = 16;

std::string OptionalText(const TomlField& root, std::string_view key) {
  const auto field = root.Find(key);
  return field ? field->Text() : "";
}

void ReadRules(const Operator& op, const TomlField& tables, std::vector<Rule>& rules) {
  for (const TomlField& table : tables.Items()) {
    Rule rule = ReadRule(op, table);
    const auto hides_it = [&](const Rule& earlier) {
      return earlier.op == rule.op && earlier.Hides(rule);
    };
    if (std::ranges::any_of(rules, hides_it))
      table.Fail("is never reached, since a rule before it has no `when`");
    rules.push_back(std::move(rule));
  }
}

// `parent`, with the rules of the listed operators alone.
ProfilePtr Restricted(const Profile& parent, const TomlField& operators) {
  auto part = std::make_shared<Profile>(parent);
  part->rules.clear();
  part->parent = nullptr;
  const std::vector<std::string_view> names = NamesOf(AllOperators());
  for (const TomlField& op : operators.Items()) {
    for (const Rule* rule : parent.RulesFor(names[op.OneOf(names)])) part->rules.push_back(*rule);
  }
  return part;
}

void ReadGraphRules(const TomlField& root, Profile& profile) {
  if (profile.parent) {
    profile.graph = profile.parent->graph;
    profile.fallback = profile.parent->fallback;
  }
  if (const auto field = root.Find("graph")) {
    profile.graph = static_cast<GraphRules>(
        field->OneOf({"none", "xnnpack", "onnxruntime-x86", "onnxruntime-arm"}));
    profile.fallback.clear();
  }
  const std::vector<std::string_view> names = NamesOf(BuiltinProfileTexts());
  if (const auto field = root.Find("fallback")) profile.fallback = names[field->OneOf(names)];
}

std::shared_ptr<Profile> Read(std::string_view text, const std::string& path,
                              const ParentLoader& load_parent) {
  const toml::table document = ParseToml(text, path);
  const TomlField root(document, "");
  std::vector<std::string_view> keys = {"name",    "description", "source", "version", "evidence",
                                        "extends", "inherits",    "graph",  "fallback"};
  std::ranges::copy(NamesOf(AllOperators()), std::back_inserter(keys));
  root.AllowKeys(keys);

  auto profile = std::make_shared<Profile>();
  profile->name = OptionalText(root, "name");
  if (profile->name.empty()) profile->name = fs::path(path).stem().string();
  profile->description = OptionalText(root, "description");
  profile->source = OptionalText(root, "source");
  profile->version = OptionalText(root, "version");
  const std::vector<std::string_view> evidence = {"run", "read", "definition"};
  if (const auto field = root.Find("evidence"))
    profile->evidence = evidence[field->OneOf(evidence)];
  if (const auto field = root.Find("extends")) profile->parent = load_parent(*field);
  if (const auto field = root.Find("inherits")) {
    if (!profile->parent) field->Fail("needs `extends`");
    profile->parent = Restricted(*profile->parent, *field);
  }

  ReadGraphRules(root, *profile);

  for (const Operator& op : AllOperators()) {
    auto tables = root.Find(op.name);
    if (!tables && !op.follows.empty()) tables = root.Find(op.follows);
    if (tables) ReadRules(op, *tables, profile->rules);
  }
  if (profile->rules.empty() && !profile->parent) {
    throw InputError(path, "has no rules, such as [[quantize]], and extends no profile");
  }
  return profile;
}

using ProfileCache = std::map<std::string_view, ProfilePtr>;

ProfilePtr ReadBuiltin(const EmbeddedFile& text, ProfileCache& cache) {
  const auto load_parent = [&](const TomlField& extends) {
    const std::vector<EmbeddedFile>& texts = BuiltinProfileTexts();
    return ReadBuiltin(texts[extends.OneOf(NamesOf(texts))], cache);
  };
  ProfilePtr& cached = cache[text.name];
  if (!cached) cached = Read(text.text, std::string(text.name) + ".toml", load_parent);
  return cached;
}

ProfilePtr ReadUserProfile(std::string_view text, const std::string& path, int descendants) {
  const auto load_parent = [&](const TomlField& extends) {
    const std::string spelling = extends.Text();
    if (!NamesProfileFile(spelling)) {
      return BuiltinProfiles()[extends.OneOf(NamesOf(BuiltinProfileTexts()))];
    }
    if (descendants >= kMostAncestors) extends.Fail("these profiles extend each other in a circle");
    const std::string parent = (fs::path(path).parent_path() / spelling).lexically_normal();
    return ReadUserProfile(TomlFileText(parent, "profile"), parent, descendants + 1);
  };
  const std::shared_ptr<Profile> profile = Read(text, path, load_parent);
  profile->path = path;
  return profile;
}

}  // namespace

const std::vector<ProfilePtr>& BuiltinProfiles() {
  static const std::vector<ProfilePtr> kProfiles = [] {
    ProfileCache cache;
    std::vector<ProfilePtr> profiles;
    for (const EmbeddedFile& text : BuiltinProfileTexts())
      profiles.push_back(ReadBuiltin(text, cache));
    return profiles;
  }();
  return kProfiles;
}

ProfilePtr BuiltinProfile(std::string_view name) {
  for (const ProfilePtr& profile : BuiltinProfiles()) {
    if (profile->name == Lowercase(name)) return profile;
  }
  throw InputError(UnknownChoice("profile", name, NamesOf(BuiltinProfileTexts())));
}

bool NamesProfileFile(std::string_view name_or_path) {
  return Lowercase(name_or_path).ends_with(".toml") ||
         name_or_path.find('/') != std::string_view::npos;
}

ProfilePtr LoadProfile(const std::string& name_or_path) {
  if (!NamesProfileFile(name_or_path)) return BuiltinProfile(name_or_path);
  return ParseProfile(TomlFileText(name_or_path, "profile"), name_or_path);
}

ProfilePtr ParseProfile(std::string_view toml, const std::string& path) {
  return ReadUserProfile(toml, path, 0);
}

}  // namespace qverify
