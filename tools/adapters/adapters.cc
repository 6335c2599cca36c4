#include "tools/adapters/adapters.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <system_error>

#include "core/formats/signatures.h"
#include "core/input_error.h"
#include "core/support/text.h"
#include "tools/adapters/sources.h"

namespace qverify::adapters {
namespace {

namespace fs = std::filesystem;

// NAME.txt pins the packages of NAME_adapter.py. NAME/Cargo.toml is that of a Rust program.
constexpr std::string_view kPins = ".txt";
constexpr std::string_view kManifest = "/Cargo.toml";

struct Adapter {
  std::string_view name;
  EmbeddedFile pins;

  bool is_rust() const { return pins.name.ends_with(kManifest); }
};

std::vector<Adapter> All() {
  std::vector<Adapter> all;
  for (const EmbeddedFile& file : Sources()) {
    for (const std::string_view suffix : {kPins, kManifest}) {
      if (file.name.ends_with(suffix))
        all.push_back({file.name.substr(0, file.name.size() - suffix.size()), file});
    }
  }
  std::ranges::sort(all, {}, &Adapter::name);
  return all;
}

Adapter Named(std::string_view adapter) {
  const std::vector<Adapter> all = All();
  for (const std::string_view name : {adapter, adapter.substr(0, adapter.find('-'))}) {
    const auto found = std::ranges::find(all, name, &Adapter::name);
    if (found != all.end()) return *found;
  }
  throw InputError(UnknownChoice("adapter", adapter, Names()));
}

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string Contents(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

// Another run may be reading the file, so it is replaced in one step, and only if it differs.
void Refresh(const fs::path& path, std::string_view text) {
  if (Contents(path) == text) return;
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  const fs::path draft = fmt::format("{}.{}", path.string(), getpid());
  if (std::ofstream(draft, std::ios::binary) << text << std::flush) fs::rename(draft, path, error);
  if (Contents(path) != text)
    throw InputError(path.string(), "cannot be written; QVERIFY_ADAPTERS chooses another folder");
}

bool IsSourceOf(const Adapter& adapter, const EmbeddedFile& file) {
  if (file.name == adapter.pins.name) return true;
  if (!adapter.is_rust()) return file.name.ends_with(".py");
  const fs::path folder = fs::path(file.name).parent_path();
  return file.name.ends_with(".rs") && (folder.empty() || folder == adapter.name);
}

void WriteSources(const Adapter& adapter) {
  if (!adapter.is_rust())
    Refresh(FolderOf(adapter.name) / "qverify/_signatures.json", SignaturesJson());
  for (const EmbeddedFile& file : Sources()) {
    if (IsSourceOf(adapter, file)) Refresh(FolderOf(adapter.name) / file.name, file.text);
  }
}

// What an installation was made from. A script can change without another.
std::string Stamp(const Adapter& adapter) {
  std::string stamp = FolderOf(adapter.name).string() + "\n";
  for (const EmbeddedFile& file : Sources()) {
    if (IsSourceOf(adapter, file) && !file.name.ends_with(".py")) stamp += file.text;
  }
  return stamp;
}

void Execute(std::vector<std::string> command) {
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
  pid_t child = 0;
  if (const int error = posix_spawnp(&child, words[0], nullptr, nullptr, words.data(), environ))
    throw InputError("cannot run " + command.front(), std::generic_category().message(error));
  int status = 0;
  if (waitpid(child, &status, 0) != child || status != 0)
    throw InputError(fmt::format("`{}` failed; see its messages above", fmt::join(command, " ")));
}

}  // namespace

std::vector<std::string_view> Names() { return NamesOf(All()); }

fs::path FolderOf(std::string_view name) {
  fs::path root = Variable("QVERIFY_ADAPTERS");
  fs::path cache = Variable("XDG_CACHE_HOME");
  if (cache.empty()) cache = fs::path(Variable("HOME")) / ".cache";
  if (root.empty()) root = cache / "qverify/adapters";
  return fs::absolute(root / name).lexically_normal();
}

bool IsInstalled(std::string_view name) {
  return Contents(FolderOf(name) / "installed") == Stamp(Named(name));
}

void Install(std::string_view adapter, const std::string& python) {
  const Adapter found = Named(adapter);
  WriteSources(found);
  if (IsInstalled(found.name)) return;
  const fs::path folder = FolderOf(found.name);
  fs::remove(folder / "installed");
  if (found.is_rust()) {
    Execute({"cargo", "build", "--quiet", "--manifest-path", folder / found.pins.name,
             "--target-dir", folder / "target"});
  } else {
    Execute({python, "-m", "venv", "--clear", folder / "env"});
    Execute({folder / "env/bin/python", "-m", "pip", "install", "--quiet", "--no-compile",
             "--disable-pip-version-check", "--requirement", folder / found.pins.name});
  }
  Refresh(folder / "installed", Stamp(found));
}

std::vector<std::string> CommandOf(std::string_view adapter) {
  const Adapter found = Named(adapter);
  if (!IsInstalled(found.name)) {
    throw InputError(fmt::format(
        "the adapter {0} is not installed, or is out of date; run `qverify install {0}`",
        found.name));
  }
  const fs::path folder = FolderOf(found.name);
  WriteSources(found);
  std::vector<std::string> command = {folder / "target/debug/adapter"};
  // The caller's own settings for Python are not meant for this environment.
  if (!found.is_rust())
    command = {folder / "env/bin/python", "-E", folder / fmt::format("{}_adapter.py", found.name)};
  if (adapter != found.name) command.emplace_back(adapter.substr(found.name.size() + 1));
  return command;
}

}  // namespace qverify::adapters
