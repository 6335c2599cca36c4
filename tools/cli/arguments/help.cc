#include "tools/cli/arguments/help.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <sstream>

namespace qverify::cli {
namespace {

constexpr const char* kProgramIntroduction =
    R"(qverify checks quantized kernels and models with a tolerance of zero.

  qverify check                                          verify qverify's own kernels on this CPU
  qverify init c my-kernel                               start to check a kernel of your own
  qverify model net.tflite --run litert --run xnnpack    why do two runtimes differ?
)";

constexpr const char* kProgramEnding = R"(
`qverify COMMAND --help` has its examples and options, and `qverify --version` the release.
Exit status: 0 all agreed; 1 a mismatch or an error; 2 bad usage or input; 3 too little was checked.
)";

// `term`, and beside it `text`, which starts in `column` and is wrapped.
std::string HelpEntry(const std::string& term, const std::string& text, size_t column) {
  constexpr size_t kWidth = 100;
  std::string done;
  std::string line = fmt::format("  {:<{}} ", term, column - 4);
  std::istringstream words(text);
  for (std::string word; words >> word; line += " " + word) {
    if (line.size() + word.size() < kWidth) continue;
    done += line + "\n";
    line.assign(column - 1, ' ');
  }
  return done + line + "\n";
}

std::string Spelling(const OptionHelp& option) {
  const std::string flags = fmt::format("{}", fmt::join(option.flags, ", "));
  if (option.flags.empty()) return option.value + (option.repeats ? "..." : "");
  return option.value.empty() ? flags : flags + " " + option.value;
}

}  // namespace

std::string ProgramHelp(const std::vector<CommandHelp>& commands) {
  constexpr size_t kColumn = 14;
  std::string text = kProgramIntroduction;
  std::string job;
  for (const CommandHelp& command : commands) {
    if (command.job != job) text += "\n" + command.job + ":\n";
    job = command.job;
    text += HelpEntry(command.name, command.summary, kColumn);
  }
  return text + kProgramEnding;
}

std::string HelpText(const CommandHelp& command) {
  constexpr size_t kColumn = 24;
  std::string usage = "qverify " + command.name;
  std::string entries;
  for (const OptionHelp& option : command.options) {
    const std::string spelling = Spelling(option);
    if (option.flags.empty()) usage += option.is_required ? " " + spelling : " [" + spelling + "]";
    entries += HelpEntry(spelling, option.text, kColumn);
  }
  return fmt::format("{}.\n{}\n\nUsage: {} [OPTIONS]\n\n{}", command.summary, command.examples,
                     usage, entries);
}

}  // namespace qverify::cli
