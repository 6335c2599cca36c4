#include "tools/hosts/library_command.h"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <regex>

#include "core/input_error.h"
#include "core/support/text.h"
#include "tools/hosts/files.h"
#include "tools/hosts/fuzzer.h"
#include "tools/hosts/library.h"

namespace qverify::hosts {
namespace {

namespace fs = std::filesystem;

std::string OutputOf(const std::string& command) {
  std::string output;
  // NOLINTNEXTLINE(bugprone-command-processor): every word of the user's is quoted.
  std::FILE* pipe = popen((command + " 2>/dev/null").c_str(), "r");
  if (pipe == nullptr) return output;
  std::array<char, 4096> chunk{};
  while (std::fgets(chunk.data(), chunk.size(), pipe) != nullptr) output += chunk.data();
  pclose(pipe);
  return output;
}

// GCC links a library against its runtime, and Clang does so with -shared-libasan.
std::optional<fs::path> LinkedRuntime(const fs::path& library) {
  const std::string needed = OutputOf("ldd " + ShellWord(library.string()));
  std::smatch found;
  if (!std::regex_search(needed, found,
                         std::regex(R"(lib(?:asan|clang_rt\.asan)\S* => (/.*) \(0x)")))
    return std::nullopt;
  return found.str(1);
}

// Otherwise Clang leaves the runtime to the program, and only the compiler knows where it is.
std::optional<fs::path> RuntimeOf(const std::string& compiler) {
  utsname system = {};
  uname(&system);
  for (const std::string& name : {fmt::format("libclang_rt.asan-{}.so", system.machine),
                                  std::string("libclang_rt.asan.so")}) {
    const std::string path =
        OutputOf(fmt::format("{} -print-file-name={}", ShellWord(compiler), name));
    if (path.starts_with('/')) return path.substr(0, path.find('\n'));
  }
  return std::nullopt;
}

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool UsesAddressSanitizer(const fs::path& library) {
  std::error_code ignored;
  return fs::is_regular_file(library, ignored) &&
         ReadFile(library).find("__asan_init") != std::string::npos;
}

}  // namespace

std::vector<std::string> LibraryCommand(const fs::path& library) {
  const std::string name = Quoted(library.filename().string());
  const auto served_by = [&](const fs::path& host) {
    return std::vector<std::string>{host.string(), std::string(kLibraryCommand), library.string()};
  };
  // Only the fuzzer has the functions that count coverage.
  if (IsInstrumented(library))
    return served_by(RequireFuzzer(name + ", which is built for fuzzing,"));
  std::vector<std::string> command = served_by(fs::read_symlink("/proc/self/exe"));
  if (!UsesAddressSanitizer(library)) return command;

  std::optional<fs::path> runtime = LinkedRuntime(library);
  for (const std::string& compiler : {Variable("CC"), std::string("clang")}) {
    if (!runtime && !compiler.empty()) runtime = RuntimeOf(compiler);
  }
  if (!runtime) {
    if (const std::optional<fs::path> fuzzer = FindFuzzer()) return served_by(*fuzzer);
    throw InputError(name,
                     "is built with AddressSanitizer, whose runtime was not found; set CC to the "
                     "compiler that built it");
  }
  // The runtime must be the first library of the process. The user's own options come last, and
  // win.
  command.insert(command.begin(),
                 {"env", fmt::format("LD_PRELOAD={}:{}", runtime->string(), Variable("LD_PRELOAD")),
                  "ASAN_OPTIONS=detect_leaks=0:allow_addr2line=1:" + Variable("ASAN_OPTIONS")});
  return command;
}

}  // namespace qverify::hosts
