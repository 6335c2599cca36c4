#include "tools/hosts/fuzzer.h"

#include <cstdlib>

#include "core/input_error.h"
#include "tools/hosts/files.h"

namespace qverify::hosts {

std::optional<std::filesystem::path> FindFuzzer() {
  const char* named = std::getenv("QVERIFY_FUZZER");
  const std::filesystem::path beside =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("qverify-fuzzer");
  const std::filesystem::path path =
      named != nullptr && *named != '\0' ? std::filesystem::absolute(named) : beside;
  return std::filesystem::is_regular_file(path) ? std::optional(path) : std::nullopt;
}

std::filesystem::path RequireFuzzer(const std::string& user) {
  if (const auto path = FindFuzzer()) return *path;
  throw InputError(user +
                   " needs qverify-fuzzer, which is not beside qverify. In a checkout, `./qverify "
                   "fuzz` builds it; elsewhere, set QVERIFY_FUZZER to its path");
}

bool IsInstrumented(const std::filesystem::path& library) {
  std::error_code ignored;
  // The name of the function with which its counters register themselves.
  return std::filesystem::is_regular_file(library, ignored) &&
         ReadFile(library).find("__sanitizer_cov_8bit_counters_init") != std::string::npos;
}

}  // namespace qverify::hosts
