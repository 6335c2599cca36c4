// The command line. Only this file includes CLI11, which is slow to compile.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <exception>
#include <iostream>
#include <map>
#include <new>
#include <thread>

#include "core/input_error.h"
#include "core/text.h"
#include "properties/check.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"

namespace qverify::cli {
namespace {

using Command = int (*)(const Options&);

// CLI11's own conversion lets -1 wrap around.
template <class T>
void AddNumber(CLI::App& app, const std::string& flag, T& value, uint64_t least, uint64_t most,
               const std::string& help) {
  const auto parse = [&value, flag, least, most](const std::string& text) {
    uint64_t number = 0;
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, number);
    if (error != std::errc() || stop != end || number < least || number > most) {
      throw InputError(
          flag, fmt::format("{} is not a whole number from {} to {}", Quoted(text), least, most));
    }
    value = number;
  };
  app.add_option_function<std::string>(flag, parse, help)->type_name("N");
}

double ParseDuration(const std::string& text) {
  const std::map<std::string, double> units = {{"", 1},   {"ms", 1e-3}, {"s", 1},
                                               {"m", 60}, {"h", 3600},  {"d", 86400}};
  double amount = 0;
  const char* end = text.data() + text.size();
  const char* stop = std::from_chars(text.data(), end, amount, std::chars_format::fixed).ptr;
  const auto unit = units.find(std::string(stop, end));
  if (unit != units.end() && amount > 0 && amount < 1e9) return amount * unit->second;
  throw InputError("--time", Quoted(text) + " is not a duration such as 500ms, 30s, 5m or 2h");
}

// Adds options to one command.
class Flags {
 public:
  Flags(CLI::App& command, Options& options) : command_(command), options_(options) {}

  Flags& Text(const std::string& flag, const std::string& type, std::optional<std::string>& value,
              const std::string& help) {
    const auto store = [&value](const std::string& text) { value = text; };
    command_.add_option_function<std::string>(flag, store, help)->type_name(type);
    return *this;
  }
  Flags& Repeated(const std::string& flag, const std::string& type,
                  std::vector<std::string>& values, const std::string& help) {
    command_.add_option(flag, values, help)->type_name(type)->allow_extra_args(false);
    return *this;
  }
  Flags& Impl(const std::string& help) { return Text("--impl", "I", options_.impl, help); }
  Flags& Profile(const std::string& help) { return Text("--profile", "P", options_.profile, help); }
  Flags& Out(const std::string& help) { return Text("--out", "DIR", options_.out, help); }
  Flags& Ops() {
    return Repeated("--op", "OP", options_.ops, "Only this operator; may be repeated");
  }
  Flags& Json() {
    return Text("--json", "FILE", options_.json, "Write the report as JSON; - is standard output");
  }
  Flags& Time(const std::string& help) {
    const auto parse = [&seconds = options_.seconds](const std::string& text) {
      seconds = ParseDuration(text);
    };
    command_.add_option_function<std::string>("--time", parse, help)->type_name("30s");
    return *this;
  }
  Flags& JobsAndVerbose() {
    AddNumber(command_, "--jobs", options_.jobs, 1, 1024, "Threads (default: one for each core)");
    command_.add_flag("-v,--verbose", options_.verbose, "A row for each profile, and every skip");
    return *this;
  }

 private:
  CLI::App& command_;
  Options& options_;
};

CLI::App* AddCheck(CLI::App& app, Options& options) {
  CLI::App* command =
      app.add_subcommand("check", "The gate: generated cases against the reference");
  Flags flags(*command, options);
  flags
      .Impl(
          "reference, highway, highway:TARGET or highway:all (the default), then an optional "
          "@PROFILE for its own arithmetic")
      .Profile("The arithmetic to judge by: a name or a .toml file (default: each built-in one)")
      .Ops();
  AddNumber(*command, "--seed", options.seed, 0, UINT64_MAX, "Chooses the cases (default: 0)");
  AddNumber(*command, "--cases", options.cases, 0, uint64_t{1} << 48,
            fmt::format("Cases for each operator (default: {})", kDefaultCases));
  flags.Time("Stop after this long; without --cases, go on until then")
      .Out("Where counterexamples are saved (default: qverify-failures)")
      .JobsAndVerbose()
      .Json();
  return command->footer(R"(Examples:
  qverify check
  qverify check --profile tflite --op conv2d_transpose --time 1m
  qverify check --impl highway@xnnpack --profile tflite    (where do they differ?))");
}

CLI::App* AddReplay(CLI::App& app, Options& options) {
  CLI::App* command = app.add_subcommand("replay", "Judge recorded cases");
  command->add_option("FILE", options.files, "Cases, as .jsonl or .json; - is standard input")
      ->required();
  Flags(*command, options)
      .Impl("Judge this implementation on the inputs, instead of the recorded outputs")
      .Profile("Judge by this profile, instead of each case's own")
      .Ops()
      .Out("Save counterexamples here")
      .JobsAndVerbose()
      .Json();
  return command->footer(R"(Examples:
  qverify replay testdata/vectors/tflite.jsonl
  qverify replay testdata/models/*.jsonl --impl highway:all
  qverify replay dump.jsonl --profile my-npu.toml --json report.json)");
}

CLI::App* AddExplain(CLI::App& app, Options& options) {
  CLI::App* command =
      app.add_subcommand("explain", "Show the exact steps behind an output element");
  command->add_option("FILE", options.files, "A case file")->required()->expected(1);
  Flags(*command, options)
      .Repeated("--profile", "P", options.profiles,
                "Default: the case's own. Give two to see the step where they part")
      .Text("--index", "I", options.index,
            "A row-major index, or coordinates such as 0,2,1 (default: the first disagreement)")
      .Text("--output", "NAME", options.output_name, "Such as dscale (default: the first output)")
      .Text("--case", "NAME", options.case_name, "A case's name or line (default: the first case)")
      .Json();
  return command->footer(R"(Examples:
  qverify explain testdata/vectors/tflite.jsonl --case 40 --index 3
  qverify explain case.json --profile tflite --profile xnnpack)");
}

CLI::App* AddBench(CLI::App& app, Options& options) {
  CLI::App* command = app.add_subcommand("bench", "Time the kernels, beside a plain compiled loop");
  command->add_option("--filter", options.filter, "Only benchmarks whose names contain this");
  Flags(*command, options)
      .Impl("highway (the default) or highway:TARGET")
      .Profile("The arithmetic (default: tflite, tensorflow or pytorch-fbgemm, by operator)")
      .Ops()
      .Time("The time to spend on timing, over all benchmarks")
      .Json();
  return command->footer(R"(Examples:
  qverify bench --op conv2d_transpose
  qverify bench --impl highway:avx2 --profile xnnpack --filter 16k)");
}

CLI::App* AddProfiles(CLI::App& app, Options& options) {
  CLI::App* command = app.add_subcommand("profiles", "List the profiles, or print one's formulas");
  command->add_option("NAME", options.profiles, "A built-in profile or a .toml file");
  Flags(*command, options).Json();
  return command->footer(R"(Examples:
  qverify profiles
  qverify profiles tflite)");
}

CLI::App* AddServe(CLI::App& app, Options& options) {
  CLI::App* command = app.add_subcommand("serve", "Answer cases from standard input, one a line");
  Flags(*command, options)
      .Impl("reference (the default), highway or highway:TARGET")
      .Profile("Answer by this profile, instead of each request's own");
  return command->footer(R"(Example:
  qverify serve --profile onnx < cases.jsonl)");
}

int Main(int argc, char** argv) {
  Options options;
  options.jobs = std::max(1U, std::thread::hardware_concurrency());
  CLI::App app("Verifies quantized kernels against each framework's exact arithmetic.", "qverify");
  app.get_formatter()->enable_footer_formatting(false);
  app.set_version_flag("--version", "qverify " QVERIFY_VERSION);
  app.require_subcommand(0, 1);
  const std::vector<std::pair<CLI::App*, Command>> commands = {
      {AddCheck(app, options), RunCheck},       {AddReplay(app, options), RunReplay},
      {AddExplain(app, options), RunExplain},   {AddBench(app, options), RunBench},
      {AddProfiles(app, options), RunProfiles}, {AddServe(app, options), RunServe},
  };
  app.footer(R"(Examples:
  qverify check                 verify every kernel on every target of this CPU
  qverify replay cases.jsonl    judge recorded outputs
  qverify check --help          one command's options

Exit status: 0 all agreed; 1 a mismatch or an error; 2 bad usage or input; 3 nothing was checked.)");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}; see --help", error.what()));
  }
  for (const auto& [command, run] : commands) {
    if (!command->parsed()) continue;
    CheckDestinations(options);
    return run(options);
  }
  std::cerr << app.help();
  return kExitBadInput;
}

}  // namespace
}  // namespace qverify::cli

int main(int argc, char** argv) {
  try {
    return qverify::cli::Main(argc, argv);
  } catch (const std::bad_alloc&) {
    std::cerr << "qverify: out of memory; a case is too large for this machine\n";
  } catch (const std::exception& error) {
    std::cerr << "qverify: " << qverify::Printable(error.what()) << "\n";
  }
  return qverify::cli::kExitBadInput;
}
