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
#include "properties/compare/generated.h"
#include "properties/identify/identify.h"
#include "properties/suite.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/config/config.h"
#include "tools/hosts/library.h"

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
  Flags& Duration(const std::string& flag, std::optional<double>& seconds,
                  const std::string& help) {
    const auto parse = [&seconds, flag](const std::string& text) {
      seconds = Within(flag, [&] { return config::ParseDuration(text); });
    };
    command_.add_option_function<std::string>(flag, parse, help)->type_name("30s");
    return *this;
  }

  Flags& Time(const std::string& help) { return Duration("--time", options_.seconds, help); }

  Flags& Seed() {
    AddNumber(command_, "--seed", options_.seed, 0, UINT64_MAX, "Chooses the cases (default: 0)");
    return *this;
  }

  Flags& Count(const std::string& flag, std::optional<size_t>& value, const std::string& help) {
    AddNumber(command_, flag, value, 0, uint64_t{1} << 48, help);
    return *this;
  }

  Flags& Switch(const std::string& flag, bool& value, const std::string& help) {
    command_.add_flag(flag, value, help);
    return *this;
  }

  // For the commands that take parameters from flags or from case files.
  Flags& Parameters(const std::string& of_two_profiles) {
    command_.add_option("FILE", options_.files,
                        "Cases or a model, whose parameters are used; - is standard input");
    return Repeated("--op", "OP", options_.ops, "The operator; with files, only this one")
        .Repeated("--set", "NAME=VALUE", options_.settings,
                  "A parameter or an attribute; x=TYPE gives the type of the input")
        .Repeated("--profile", "P", options_.profiles,
                  "Default: the case's own. " + of_two_profiles);
  }

  // For the commands that take a model's dumps, or one operator's arrays.
  Flags& Dumps(const std::string& how_often) {
    return Repeated(
               "--dump", "DIR", options_.dumps,
               "The tensors of one run, named as in the model: .npy, .npz or raw files" + how_often)
        .Text("--input", "FILE", options_.input, "The x of a single --op")
        .Repeated("--output", "FILE", options_.outputs, "Its y" + how_often)
        .Text("--scale", "S", options_.scale, "Its scale: a number, a list or a .npy file")
        .Text("--zero-point", "Z", options_.zero_point, "Its zero point, likewise")
        .Repeated("--set", "NAME=VALUE", options_.settings,
                  "Any other of its parameters or attributes");
  }
  Flags& Force() { return Switch("--force", options_.force, "Overwrite files that exist"); }

  // For the commands that may run somebody else's code.
  Flags& Hosting() {
    return Text("--config", "FILE", options_.config,
                "Implementations, profiles and waivers (default: qverify.toml)")
        .Duration(
            "--timeout", options_.timeout,
            fmt::format("For one case of cmd: or lib: (default: {}s)", hosts::kDefaultTimeout))
        .Duration("--start-timeout", options_.start_timeout,
                  "For its start (default: 3 timeouts, and at least 10s)");
  }

  Flags& Shrinking() {
    return Count(
        "--shrink-calls", options_.shrink_calls,
        fmt::format("Calls to spend on shrinking each cause (default: {})", kDefaultShrinkCalls));
  }

  Flags& Jobs() {
    AddNumber(command_, "--jobs", options_.jobs, 1, 1024, "Threads (default: one for each core)");
    return *this;
  }

  Flags& JobsAndVerbose() {
    return Jobs().Switch("-v,--verbose", options_.verbose,
                         "A row for each profile, every skip, and coverage");
  }

 private:
  CLI::App& command_;
  Options& options_;
};

CLI::App* AddCheck(CLI::App& app, Options& options) {
  CLI::App* command =
      app.add_subcommand("check", "The gate: generated cases against the reference");
  Flags(*command, options)
      .Impl(
          "cmd:PROGRAM, lib:PATH, adapter:NAME, a name in qverify.toml, fault:NAME, reference, or "
          "highway[:TARGET|:all][@PROFILE] "
          "(default: those of qverify.toml, or else highway:all)")
      .Profile("The arithmetic to judge by: a name or a .toml file")
      .Ops()
      .Seed()
      .Count("--cases", options.cases,
             fmt::format("Cases for each operator (default: {})", kDefaultCases))
      .Time("Stop after this long; without --cases, go on until then")
      .Count("--min-cases", options.min_cases, "Exit with 3 if an operator had fewer checked cases")
      .Switch("--invalid", options.invalid, "Also send invalid cases, which must be refused")
      .Out("Where counterexamples are saved (default: qverify-failures)")
      .Text("--draft", "FILE", options.draft, "Draft a qverify.toml, with waivers, from this run")
      .Force()
      .Hosting()
      .Shrinking()
      .JobsAndVerbose()
      .Json();
  return command->footer(R"(Examples:
  qverify check
  qverify check --impl 'cmd:python3 kernel.py' --profile onnx --op quantize
  qverify check --impl lib:./libkernel.so --profile tflite --time 1m
  qverify check --impl fault:ties-away                     (what a failure looks like)
  qverify check --impl highway@xnnpack --profile tflite    (where do they differ?))");
}

CLI::App* AddRecord(CLI::App& app, Options& options) {
  CLI::App* command = app.add_subcommand("record", "Write a short suite, chosen for coverage");
  command
      ->add_option("MODEL", options.files, "Record the layers of a .tflite or .onnx file instead")
      ->expected(0, 1);
  command->add_option("--format", options.format, "jsonl (the default), npy, or c for a board");
  Flags(*command, options)
      .Impl("Keep to what this takes, and record its outputs instead of the reference's")
      .Profile("The arithmetic: a name or a .toml file")
      .Ops()
      .Seed()
      .Count("--cases", options.cases,
             fmt::format("Cases for each operator (default: {})", kDefaultSuiteCases))
      .Out("A folder (default: qverify-suite), a .jsonl file, or - for standard output")
      .Force()
      .Hosting()
      .Jobs();
  return command->footer(R"(Examples:
  qverify record --profile tflite --op requantize --out suite.jsonl
  qverify record --format c --out board    (with the subset and profiles of qverify.toml))");
}

CLI::App* AddInit(CLI::App& app, Options& options) {
  CLI::App* command =
      app.add_subcommand("init", "Write a working example kernel, and a qverify.toml");
  command->add_option("LANGUAGE", options.language, "c, python (the default) or rust");
  Flags(*command, options)
      .Text("DIR,--out", "DIR", options.out, "Where to write them (default: here)")
      .Force();
  return command->footer(R"(Example:
  qverify init c my-kernel)");
}

CLI::App* AddInstall(CLI::App& app, Options& options) {
  CLI::App* command = app.add_subcommand("install", "Install a framework's adapter, or list them");
  command->add_option("ADAPTER", options.files, "Each gets an environment of its own");
  Flags(*command, options)
      .Text("--python", "PATH", options.python, "What makes the environment (default: python3)");
  return command->footer(R"(Example:
  qverify install litert && qverify check --impl adapter:litert-xnnpack)");
}

CLI::App* AddReplay(CLI::App& app, Options& options) {
  CLI::App* command = app.add_subcommand("replay", "Judge recorded cases");
  command->add_option("FILE", options.files, "Cases, as .jsonl or .json; - is standard input")
      ->required();
  Flags(*command, options)
      .Impl("Judge this implementation on the inputs, instead of the recorded outputs")
      .Profile("Judge by this profile, instead of each case's own")
      .Ops()
      .Text("--log", "FILE", options.log,
            "Judge the replies that a board printed, instead of the recorded outputs")
      .Out("Save counterexamples here")
      .Hosting()
      .Shrinking()
      .JobsAndVerbose()
      .Json();
  return command->footer(R"(Examples:
  qverify replay testdata/vectors/tflite.jsonl
  qverify replay testdata/models/*.jsonl --impl highway:all
  qverify replay board/cases.jsonl --log serial.txt
  qverify replay dump.jsonl --profile my-npu.toml --json report.json)");
}

CLI::App* AddProve(CLI::App& app, Options& options) {
  CLI::App* command = app.add_subcommand("prove", "Run every possible input, for given parameters");
  Flags(*command, options)
      .Parameters("Give two to list the inputs on which they differ")
      .Impl("As for check (default: those of qverify.toml, or else highway:all)")
      .Text("--shard", "I/N", options.shard, "Only the I-th of N shares of the inputs")
      .Text("--resume", "FILE", options.resume,
            "Keep the progress here, and go on from it if it exists")
      .Out("Where counterexamples are saved (default: qverify-failures)")
      .Hosting()
      .Shrinking()
      .Jobs()
      .Switch("-v,--verbose", options.verbose, "List up to a thousand ranges of mismatches")
      .Json();
  return command->footer(R"(Examples:
  qverify prove --op quantize --set scale=0.1 --set dtype=int8
  qverify prove --op requantize --set input_scale=0.002 --set output_scale=0.05 \
      --impl lib:./libkernel.so --profile tflite --resume progress.json
  qverify prove --op quantize --set scale=0.1 --profile onnx --profile pytorch
  qverify prove layers.jsonl --shard 1/4)");
}

CLI::App* AddBounds(CLI::App& app, Options& options) {
  CLI::App* command = app.add_subcommand("bounds", "Certify worst errors and accumulator ranges");
  Flags(*command, options)
      .Parameters("Give two for their largest difference")
      .Out("Where witnesses are saved (default: qverify-witnesses)")
      .Jobs()
      .Switch("-v,--verbose", options.verbose, "The accumulators of every channel")
      .Json();
  return command->footer(R"(Examples:
  qverify bounds testdata/models/unet_int8.jsonl
  qverify bounds --op fake_quant_min_max --set min=-0.1 --set max=6
  qverify bounds layer.json --profile tflite --profile xnnpack    (a tolerance that you can justify))");
}

CLI::App* AddIdentify(CLI::App& app, Options& options) {
  CLI::App* command = app.add_subcommand("identify", "Find which arithmetic this is");
  command->add_option("FILE", options.files, "Cases with outputs, or with --dump a model");
  Flags(*command, options)
      .Impl("A black box to question, as for check")
      .Ops()
      .Dumps("")
      .Seed()
      .Count("--cases", options.cases,
             fmt::format("The most answers for each operator (default: {})",
                         identify::kDefaultAnswers))
      .Out("Where a profile and telling inputs are saved (default: qverify-identified)")
      .Hosting()
      .Shrinking()
      .Jobs()
      .Switch("-v,--verbose", options.verbose, "Every telling input, and all that was probed")
      .Json();
  return command->footer(R"(Examples:
  qverify identify --impl 'cmd:python3 kernel.py'
  qverify identify recorded.jsonl
  qverify identify --op quantize --input x.npy --output y.npy --scale 0.1 --zero-point 3)");
}

CLI::App* AddCompare(CLI::App& app, Options& options) {
  CLI::App* command =
      app.add_subcommand("compare", "Where, and by how much, implementations differ");
  command
      ->add_option("I", options.files,
                   "Two or more implementations or profiles; then any case files or models")
      ->required();
  Flags(*command, options)
      .Profile("For the implementations that have none of their own")
      .Ops()
      .Seed()
      .Count("--cases", options.cases,
             fmt::format("Generated cases for each operator (default: {})", compare::kDefaultCases))
      .Out("Where separating cases are saved (default: qverify-differences)")
      .Hosting()
      .Shrinking()
      .Jobs()
      .Switch("-v,--verbose", options.verbose, "Every reason for a skip")
      .Json();
  return command->footer(R"(Examples:
  qverify compare tflite xnnpack --op conv2d_transpose
  qverify compare highway@tflite 'cmd:python3 kernel.py' unet.tflite)");
}

CLI::App* AddModel(CLI::App& app, Options& options) {
  CLI::App* command =
      app.add_subcommand("model", "Check, bound and time a model's layers, or judge its dumps");
  command->add_option("FILE", options.files, "A .tflite or .onnx file")->expected(0, 1);
  Flags(*command, options)
      .Impl("As for check (default: highway)")
      .Profile("The arithmetic to judge by (default: tflite or onnxruntime, by the format)")
      .Ops()
      .Dumps("; give two to compare them")
      .Text("--export", "LAYER", options.export_layer,
            "Save this layer as a small case, without its weights")
      .Seed()
      .Out("Where cases are saved (default: qverify-failures, or qverify-export)")
      .Hosting()
      .Shrinking()
      .Jobs()
      .Switch("-v,--verbose", options.verbose, "Every layer of a large model")
      .Json();
  return command->footer(R"(Examples:
  qverify model unet.tflite
  qverify model unet.tflite --dump cpu --dump npu    (why do they disagree?)
  qverify model unet.tflite --impl lib:./libkernel.so --export node4)");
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
  CLI::App* command = app.add_subcommand("bench", "Time the kernels, beside their peers");
  command->add_option("--filter", options.filter, "Only benchmarks whose names contain this");
  AddNumber(*command, "--threads", options.threads, 1, 1024, "Also time ours on this many threads");
  AddNumber(*command, "--random", options.random_layers, 1, 10000,
            "Time this many random layers instead of the suite");
  Flags(*command, options)
      .Seed()
      .Switch("--peers", options.peers, "Time oneDNN too, and the frameworks that are installed")
      .Repeated("--peer", "NAME", options.peer_names, "Only this peer; may be repeated")
      .Text("--python", "PATH", options.python,
            "The one that has the frameworks (default: python3)")
      .Impl("highway (the default) or highway:TARGET")
      .Profile("The arithmetic (default: tflite, tensorflow or pytorch-fbgemm, by operator)")
      .Ops()
      .Time("The time to spend on timing, over all benchmarks")
      .Json();
  return command->footer(R"(Examples:
  qverify bench --peers --op conv2d_transpose
  qverify bench --peer onednn --random 30 --threads 2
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
      .Impl("reference (the default), highway, highway:TARGET, fault:NAME or lib:PATH")
      .Profile("Answer by this profile, instead of each request's own");
  return command->footer(R"(Example:
  qverify serve --profile onnx < cases.jsonl)");
}

int Main(int argc, char** argv) {
  if (argc == 3 && argv[1] == hosts::kLibraryCommand) {
    hosts::ServeLibrary(argv[2]);
    return kExitPass;
  }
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
      {AddRecord(app, options), RunRecord},     {AddInit(app, options), RunInit},
      {AddProve(app, options), RunProve},       {AddBounds(app, options), RunBounds},
      {AddIdentify(app, options), RunIdentify}, {AddCompare(app, options), RunCompare},
      {AddModel(app, options), RunModel},       {AddInstall(app, options), RunInstall},
  };
  app.footer(R"(Examples:
  qverify check                 verify every kernel on every target of this CPU
  qverify init c my-kernel      start to check a kernel of your own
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
