#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iostream>

#include "core/input_error.h"
#include "core/operator.h"
#include "core/profile.h"
#include "core/support/text.h"
#include "tools/adapters/adapters.h"
#include "tools/cli/commands/commands.h"

namespace qverify::cli {
namespace {

struct CompletionOptions : Options {
  const CommandLine* line = nullptr;
};

// zsh runs this too. Bash breaks a word at a colon, and then replaces only the part after the last
// one.
constexpr const char* kBashScript = R"(_qverify() {{
  local line=${{COMP_LINE:0:$COMP_POINT}} choices flags program command last rest
  local current=${{line##* }}
  read -r line <<<"${{line%"$current"}}"
  read -r program command rest <<<"$line"
  last=${{line##* }}
  case $command in
    '') choices='{}' flags='--help --version' ;;
{}  esac
  case $current in -*) choices=$flags ;; esac
  COMPREPLY=($(compgen -W "$choices" -- "$current"))
  if [[ $current == *:* && -n ${{BASH_VERSION-}} ]]; then COMPREPLY=("${{COMPREPLY[@]#*:}}"); fi
}}
complete -o default -F _qverify qverify ./qverify
)";

// The words that stand for a kind of value, by its name in --help. Files are the shell's to find.
std::string ChoicesFor(const std::string& value) {
  std::vector<std::string> words;
  if (value == "SHELL") return "bash fish zsh";
  if (value == "LANGUAGE") return "c python rust";
  if (value == "FORMAT") return "c jsonl npy";
  if (value == "OP") return fmt::format("{}", fmt::join(NamesOf(AllOperators()), " "));
  if (value == "ADAPTER") return fmt::format("{}", fmt::join(adapters::Names(), " "));
  if (value == "IMPL" || value == "RUN") {
    words = {"reference", "highway", "highway:all"};
    for (const std::string& name : adapters::NamesWithVariants())
      words.push_back("adapter:" + name);
  }
  if (value == "PROFILE" || value == "RUN") {
    for (const ProfilePtr& profile : BuiltinProfiles()) words.push_back(profile->name);
  }
  return fmt::format("{}", fmt::join(words, " "));
}

std::string BashScript(const std::vector<CommandHelp>& commands) {
  std::string branches;
  for (const CommandHelp& command : commands) {
    std::string flags = "--help";
    std::string values;
    std::string words;
    for (const OptionHelp& option : command.options) {
      if (option.flags.empty()) {
        words += ChoicesFor(option.value);
        continue;
      }
      flags += " " + option.flags.back();
      if (!option.value.empty())
        values += fmt::format("        {}) choices='{}' ;;\n", option.flags.back(),
                              ChoicesFor(option.value));
    }
    branches += fmt::format(
        "    {})\n      flags='{}' choices='{}'\n      case $last in\n{}      esac ;;\n",
        command.name, flags, words, values);
  }
  return fmt::format(kBashScript, fmt::join(NamesOf(commands), " "), branches);
}

std::string FishScript(const std::vector<CommandHelp>& commands) {
  std::string script;
  for (const CommandHelp& command : commands) {
    script += fmt::format("complete -c qverify -n __fish_use_subcommand -f -a {} -d {}\n",
                          command.name, ShellWord(command.summary));
    for (const OptionHelp& option : command.options) {
      script +=
          fmt::format("complete -c qverify -n '__fish_seen_subcommand_from {}'", command.name);
      if (!option.flags.empty())
        script += fmt::format(" -l {}{}", option.flags.back().substr(2),
                              option.value.empty() ? "" : " -r");
      script += fmt::format(" -a '{}' -d {}\n", ChoicesFor(option.value), ShellWord(option.text));
    }
  }
  return script;
}

int RunCompletion(const CompletionOptions& options) {
  const std::string& shell = options.files.front();
  if (shell != "bash" && shell != "fish" && shell != "zsh")
    throw InputError(UnknownChoice("shell", shell, {"bash", "fish", "zsh"}));
  const std::vector<CommandHelp> commands = options.line->Helps();
  if (shell == "zsh") std::cout << "autoload -Uz bashcompinit && bashcompinit\n";
  std::cout << (shell == "fish" ? FishScript(commands) : BashScript(commands));
  return kExitPass;
}

}  // namespace

void DeclareCompletion(CommandLine& line) {
  auto [options, flags] = line.Add(
      "completion", "Print a script with which your shell completes these commands", RunCompletion);
  options.line = &line;
  flags.Words("SHELL", options.files, "bash, fish or zsh", Arity::kOne).Examples(R"(
  qverify completion bash >> ~/.bash_completion
  qverify completion zsh >> ~/.zshrc    # after compinit
  qverify completion fish > ~/.config/fish/completions/qverify.fish)");
}

}  // namespace qverify::cli
