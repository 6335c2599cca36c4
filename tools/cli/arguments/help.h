// What the commands and their options are for, and the text of --help.
#pragma once

#include <string>
#include <vector>

namespace qverify::cli {

struct OptionHelp {
  std::vector<std::string> flags;  // Empty for the words that are no options.
  std::string value;               // Such as FILE. Empty for a switch.
  std::string text;
  bool is_required = false;
  bool repeats = false;
};

struct CommandHelp {
  std::string job;  // The heading that it is listed under.
  std::string name;
  std::string summary;
  std::string examples;  // Indented lines, the most common use first.
  std::vector<OptionHelp> options;
};

std::string ProgramHelp(const std::vector<CommandHelp>& commands);
std::string HelpText(const CommandHelp& command);

}  // namespace qverify::cli
