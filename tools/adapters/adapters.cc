#include "tools/adapters/adapters.h"

#include <dirent.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <memory>
#include <sstream>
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
// Pins that start with this install nothing. The adapter runs in a Python of the user's, which must
// be able to run that line.
constexpr std::string_view kOwnPython = "# import ";

struct Adapter {
  std::string_view name;
  EmbeddedFile pins;

  bool is_rust() const { return pins.name.ends_with(kManifest); }
  bool uses_own_python() const { return pins.text.starts_with(kOwnPython); }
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

// Has `python` write down where it is, if it has what the adapter needs.
void AdoptPython(const Adapter& adapter, const std::string& python) {
  const std::string_view text = adapter.pins.text.substr(kOwnPython.size());
  const std::string_view module = text.substr(0, text.find('\n'));
  try {
    Execute({python, "-c",
             fmt::format("import sys, {}; open(sys.argv[1], 'w').write(sys.executable)", module),
             FolderOf(adapter.name) / "python"});
  } catch (const InputError&) {
    throw InputError(
        fmt::format("{} cannot import {}, which no package on PyPI has; give --python one that can",
                    Quoted(python), module));
  }
}

}  // namespace

std::vector<std::string_view> Names() { return NamesOf(All()); }

std::vector<std::string> NamesWithVariants() {
  // A script lists them on a line that starts so.
  constexpr std::string_view kMark = "\n# Variants:";
  std::vector<std::string> names;
  for (const Adapter& adapter : All()) {
    names.emplace_back(adapter.name);
    const auto script = std::ranges::find(Sources(), fmt::format("{}_adapter.py", adapter.name),
                                          &EmbeddedFile::name);
    const size_t at = script == Sources().end() ? std::string_view::npos : script->text.find(kMark);
    if (at == std::string_view::npos) continue;
    const std::string_view rest = script->text.substr(at + kMark.size());
    std::istringstream variants{std::string(rest.substr(0, rest.find('\n')))};
    for (std::string variant; variants >> variant;)
      names.push_back(fmt::format("{}-{}", adapter.name, variant));
  }
  return names;
}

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

void Install(std::string_view adapter, const std::optional<std::string>& python) {
  const Adapter found = Named(adapter);
  WriteSources(found);
  const fs::path folder = FolderOf(found.name);
  // A second run waits here, and then finds the work done.
  const std::unique_ptr<DIR, int (*)(DIR*)> lock(opendir(folder.c_str()), closedir);
  if (lock) flock(dirfd(lock.get()), LOCK_EX);
  if (IsInstalled(found.name) && !(found.uses_own_python() && python)) return;
  if (found.uses_own_python()) {
    AdoptPython(found, python.value_or("python3"));
  } else if (fs::remove(folder / "installed"); found.is_rust()) {
    Execute({"cargo", "build", "--quiet", "--manifest-path", folder / found.pins.name,
             "--target-dir", folder / "target"});
  } else {
    Execute({python.value_or("python3"), "-m", "venv", "--clear", folder / "env"});
    Execute({folder / "env/bin/python", "-m", "pip", "install", "--quiet", "--no-compile",
             "--disable-pip-version-check", "--requirement", folder / found.pins.name});
  }
  Refresh(folder / "installed", Stamp(found));
}

std::vector<std::string> CommandOf(std::string_view adapter) {
  const Adapter found = Named(adapter);
  if (!IsInstalled(found.name)) {
    throw InputError(fmt::format(
        "the adapter {0} is not installed, or is out of date; run `qverify install {0}{1}`",
        found.name, found.uses_own_python() ? " --python PATH" : ""));
  }
  const fs::path folder = FolderOf(found.name);
  WriteSources(found);
  std::vector<std::string> command = {folder / "target/debug/adapter"};
  const std::string script = folder / fmt::format("{}_adapter.py", found.name);
  if (found.uses_own_python()) {
    command = {Contents(folder / "python"), script};
  } else if (!found.is_rust()) {
    // The caller's own settings for Python are not meant for this environment.
    command = {folder / "env/bin/python", "-E", script};
  }
  if (adapter != found.name) command.emplace_back(adapter.substr(found.name.size() + 1));
  return command;
}

}  // namespace qverify::adapters
