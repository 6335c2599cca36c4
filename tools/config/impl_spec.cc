#include "tools/config/impl_spec.h"

#include <cstdlib>
#include <sstream>
#include <utility>

#include "core/input_error.h"
#include "core/support/input_files.h"
#include "core/support/text.h"
#include "optimized/implementation.h"
#include "properties/faults/faults.h"
#include "reference/reference.h"
#include "tools/adapters/adapters.h"

namespace qverify::config {

ImplSpec ImplSpec::Parse(const std::string& text, const std::filesystem::path& folder) {
  for (const std::string kind : {"cmd", "lib", "adapter", "fault"}) {
    if (text.starts_with(kind + ":")) return {kind, text.substr(kind.size() + 1)};
  }
  const size_t at = text.find('@');
  const std::string name = text.substr(0, at);
  const size_t colon = name.find(':');
  ImplSpec spec = {name.substr(0, colon), colon == std::string::npos ? "" : name.substr(colon + 1)};
  if (name != "reference" && spec.kind != "highway") {
    throw InputError(
        UnknownChoice("implementation", name,
                      {"reference", "highway", "highway:TARGET", "highway:all", "cmd:PROGRAM",
                       "lib:PATH", "adapter:NAME", "fault:NAME", "a name in qverify.toml"}));
  }
  if (at == std::string::npos) return spec;
  const std::string profile = text.substr(at + 1);
  spec.own_profile = LoadProfile(NamesProfileFile(profile) ? (folder / profile).string() : profile);
  return spec;
}

bool ImplSpec::IsName(const std::string& text) {
  return text.find_first_of(":@") == std::string::npos && text != "reference" && text != "highway";
}

Implementations ImplSpec::Make(hosts::HostSettings host) const {
  if (host.name.empty()) host.name = kind + ":" + argument;
  Implementations implementations;
  if (kind == "highway") implementations = optimized::MakeImplementations(argument);
  if (kind == "reference") implementations.push_back(reference::MakeImplementation());
  if (kind == "fault")
    implementations.push_back(faults::MakeImplementation(faults::FaultNamed(argument)));
  if (kind == "cmd")
    implementations.push_back(hosts::HostProgram(hosts::SplitCommand(argument), host));
  if (kind == "adapter") {
    // A large framework takes long to load.
    constexpr double kSecondsToStart = 120;
    if (!host.start_timeout) host.start_timeout = kSecondsToStart;
    implementations.push_back(hosts::HostProgram(adapters::CommandOf(argument), host));
  }
  if (kind == "lib") implementations.push_back(hosts::HostLibrary(argument, host));
  if (!own_profile) return implementations;
  for (auto& implementation : implementations) {
    const std::string name = implementation->name() + "@" + own_profile->Spelling();
    implementation = HeldTo(std::move(implementation), own_profile, name);
  }
  return implementations;
}

std::vector<std::filesystem::path> ImplSpec::Files(const std::filesystem::path& folder) const {
  std::vector<std::string> words;
  if (kind == "cmd") words = hosts::SplitCommand(argument);
  if (kind == "lib") words = {argument};
  std::vector<std::filesystem::path> files;
  for (const std::string& word : words) {
    std::error_code ignored;
    if (std::filesystem::is_regular_file(folder / word, ignored)) files.push_back(folder / word);
  }
  return files;
}

void NoteFilesOf(const std::string& impl, const std::filesystem::path& folder) try {
  const ImplSpec spec = ImplSpec::Parse(impl, folder);
  for (const std::filesystem::path& file : spec.Files(folder)) NoteInputFile(file);
  if (spec.kind != "cmd") return;
  const std::vector<std::string> words = hosts::SplitCommand(spec.argument);
  // As in --weights=w.bin.
  for (const std::string& word : words) NoteInputFile(folder / word.substr(word.find('=') + 1));
  const char* const search_path = std::getenv("PATH");
  std::istringstream places(search_path != nullptr ? search_path : "");
  for (std::string place; std::getline(places, place, ':');)
    NoteInputFile(folder / place / words.front());
} catch (const InputError&) {
  return;
}

ProfilesByOp ImplSpec::OwnProfiles() const {
  if (own_profile) return ForEveryOperator(own_profile);
  ProfilesByOp profiles;
  if (kind != "fault") return profiles;
  for (const Operator& op : AllOperators())
    profiles.emplace(op.name, faults::FaultNamed(argument).ProfileFor(op.name));
  return profiles;
}

}  // namespace qverify::config
