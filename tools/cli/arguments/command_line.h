// Declares commands and their options, and parses arguments. It keeps CLI11, which is slow to
// compile, out of the commands' files.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tools/cli/arguments/help.h"
#include "tools/cli/arguments/options.h"

// NOLINTNEXTLINE(readability-identifier-naming)
namespace CLI {
class App;
}

namespace qverify::cli {

// How many words a command takes besides its options.
enum class Arity : uint8_t { kAny, kSome, kOne, kAtMostOne };

// Adds options to one command.
class Flags {
 public:
  using Name = const std::string&;
  using Help = const std::string&;

  Flags(CLI::App& command, Options& options) : command_(command), options_(options) {}

  Flags& Words(Name name, std::vector<std::string>& values, Help help, Arity arity = Arity::kAny);
  Flags& Text(Name flag, Name type, std::optional<std::string>& value, Help help);
  Flags& Repeated(Name flag, Name type, std::vector<std::string>& values, Help help);
  Flags& Number(Name flag, size_t& value, uint64_t least, uint64_t most, Help help);
  Flags& Count(Name flag, std::optional<size_t>& value, Help help);
  Flags& Duration(Name flag, std::optional<double>& seconds, Help help);
  Flags& Switch(Name flag, bool& value, Help help);
  // For a command that another program runs: any options are taken.
  Flags& PassOnTheRest();
  // `lines` starts with a line end, and then has the most common use.
  void Examples(const std::string& lines);

  // The options that several commands have.
  Flags& Out(Help help) { return Text("--out", "DIR", options_.out, help); }
  Flags& Verbose(Help help) { return Switch("-v,--verbose", options_.verbose, help); }
  Flags& Renderings();
  Flags& Baseline();
  Flags& Force(bool& force);
  Flags& DataRoot(std::string& root);

  // These need a command that has RunOptions.
  Flags& Impl(Help help) { return Text("--impl", "IMPL", run().impl, help); }
  Flags& Profile(Help help) { return Text("--profile", "PROFILE", run().profile, help); }
  Flags& Time(Help help) { return Duration("--time", run().seconds, help); }
  Flags& Shard(Help help) { return Text("--shard", "I/N", run().shard, help); }
  Flags& Ops();
  Flags& Seed();
  Flags& Jobs();
  Flags& Shrinking();
  // For one that may run somebody else's code.
  Flags& Hosting();

  Flags& Parameters(ParameterOptions& options, Help of_two_profiles);
  Flags& Dumps(DumpOptions& options, Help how_often, Help of_input);

 private:
  RunOptions& run() { return dynamic_cast<RunOptions&>(options_); }
  Flags& Parsed(Name flag, Name type, const std::function<void(const std::string&)>& parse,
                Help help);

  CLI::App& command_;
  Options& options_;
};

struct Command {
  std::unique_ptr<Options> options;
  // Returns the exit status, or throws InputError.
  std::function<int()> run;
};

class CommandLine {
 public:
  CommandLine();
  ~CommandLine();

  // The heading of the commands that are added next.
  void StartJob(std::string job) { job_ = std::move(job); }

  // Gives the command's own options, and the means to declare their flags.
  template <class Own>
  std::pair<Own&, Flags> Add(const std::string& name, const std::string& summary,
                             int (*run)(const Own&)) {
    auto options = std::make_unique<Own>();
    Own& own = *options;
    return {own, Add(name, summary, Command{std::move(options), [&own, run] { return run(own); }})};
  }

  // The command that the arguments name, or the printing of help. Throws InputError.
  Command Parse(const std::vector<std::string>& arguments);

  std::vector<CommandHelp> Helps() const;

 private:
  Flags Add(const std::string& name, const std::string& summary, Command command);

  std::unique_ptr<CLI::App> app_;
  std::string job_;
  std::vector<std::pair<CLI::App*, Command>> commands_;
};

}  // namespace qverify::cli
