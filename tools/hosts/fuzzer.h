// qverify-fuzzer, the program that has libFuzzer and the sanitizers.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace qverify::hosts {

// $QVERIFY_FUZZER, or else the one beside this program. Absent if there is none.
std::optional<std::filesystem::path> FindFuzzer();

// The same. Throws InputError, saying that `user` needs it.
std::filesystem::path RequireFuzzer(const std::string& user);

// Whether a shared library was compiled with -fsanitize=fuzzer-no-link.
bool IsInstrumented(const std::filesystem::path& library);

}  // namespace qverify::hosts
