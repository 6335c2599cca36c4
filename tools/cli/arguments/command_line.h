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

#include "tools/cli/arguments/options.h"

// NOLINTNEXTLINE(readability-identifier-naming)
namespace CLI {
class App;
}

namespace qverify::cli {

// Returns the exit status, or throws InputError.
using Command = int (*)(const Options&);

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
  // `lines` starts with a line end.
  void Examples(const std::string& lines);

  // The options that several commands have.
  Flags& Impl(Help help) { return Text("--impl", "I", options_.impl, help); }
  Flags& Profile(Help help) { return Text("--profile", "P", options_.profile, help); }
  Flags& Out(Help help) { return Text("--out", "DIR", options_.out, help); }
  Flags& Time(Help help) { return Duration("--time", options_.seconds, help); }
  Flags& Shard(Help help) { return Text("--shard", "I/N", options_.shard, help); }
  Flags& Verbose(Help help) { return Switch("-v,--verbose", options_.verbose, help); }
  Flags& Ops();
  Flags& Seed();
  Flags& Jobs();
  Flags& Force();
  Flags& Shrinking();
  Flags& Renderings();
  Flags& Baseline();
  // For the commands that read cases.
  Flags& DataRoot();
  // For the commands that take parameters from flags or from case files.
  Flags& Parameters(Help of_two_profiles);
  // For those that take a model's dumps, or one operator's arrays.
  Flags& Dumps(Help how_often);
  // For those that may run somebody else's code.
  Flags& Hosting();

 private:
  Flags& Parsed(Name flag, Name type, const std::function<void(const std::string&)>& parse,
                Help help);

  CLI::App& command_;
  Options& options_;
};

class CommandLine {
 public:
  CommandLine(Options& options, const std::string& summary, const std::string& footer);
  ~CommandLine();

  Flags Add(const std::string& name, const std::string& summary, Command run);

  // Fills in the options, and gives what is to be run: a command, or the printing of help. Throws
  // InputError.
  std::function<int()> Parse();

 private:
  Options& options_;
  std::unique_ptr<CLI::App> app_;
  std::vector<std::pair<CLI::App*, Command>> commands_;
};

}  // namespace qverify::cli
