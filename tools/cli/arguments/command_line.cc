#include "tools/cli/arguments/command_line.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <filesystem>
#include <iostream>

#include "core/input_error.h"
#include "core/operator.h"
#include "core/support/text.h"
#include "properties/diagnosis/findings.h"
#include "reports/baseline.h"
#include "tools/cli/version.h"
#include "tools/config/config.h"

namespace qverify::cli {
namespace {

// CLI11's own conversion lets -1 wrap around.
uint64_t WholeNumber(const std::string& text, uint64_t least, uint64_t most) {
  uint64_t number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end || number < least || number > most) {
    throw InputError(
        fmt::format("{} is not a whole number from {} to {}", Quoted(text), least, most));
  }
  return number;
}

CommandHelp HelpOf(const CLI::App& command) {
  CommandHelp help = {command.get_group(), command.get_name(), command.get_description(),
                      command.get_footer()};
  for (const CLI::Option* option : command.get_options()) {
    if (option == command.get_help_ptr()) continue;
    OptionHelp own = {.text = option->get_description(),
                      .is_required = option->get_required(),
                      .repeats = option->get_items_expected_max() > 1};
    if (option->get_positional()) {
      help.options.push_back(own);
      help.options.back().value = option->get_name(/*positional=*/true);
      own.text = "The same as " + help.options.back().value;
    }
    for (const std::string& name : option->get_snames()) own.flags.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) own.flags.push_back("--" + name);
    if (option->get_items_expected_max() > 0) own.value = option->get_type_name();
    if (!own.flags.empty()) help.options.push_back(own);
  }
  return help;
}

}  // namespace

Flags& Flags::Parsed(Name flag, Name type, const std::function<void(const std::string&)>& parse,
                     Help help) {
  const auto parse_within = [flag, parse](const std::string& text) {
    Within(flag, [&] { parse(text); });
  };
  command_.add_option_function<std::string>(flag, parse_within, help)->type_name(type);
  return *this;
}

Flags& Flags::Words(Name name, std::vector<std::string>& values, Help help, Arity arity) {
  CLI::Option* option = command_.add_option(name, values, help)->type_name("FILE...");
  if (arity == Arity::kSome || arity == Arity::kOne) option->required();
  if (arity == Arity::kOne) option->expected(1);
  if (arity == Arity::kAtMostOne) option->expected(0, 1);
  return *this;
}

Flags& Flags::Text(Name flag, Name type, std::optional<std::string>& value, Help help) {
  return Parsed(flag, type, [&value](const std::string& text) { value = text; }, help);
}

Flags& Flags::Repeated(Name flag, Name type, std::vector<std::string>& values, Help help) {
  command_.add_option(flag, values, help)->type_name(type)->allow_extra_args(false);
  return *this;
}

Flags& Flags::Number(Name flag, size_t& value, uint64_t least, uint64_t most, Help help) {
  const auto parse = [&value, least, most](const std::string& text) {
    value = WholeNumber(text, least, most);
  };
  return Parsed(flag, "N", parse, help);
}

Flags& Flags::Count(Name flag, std::optional<size_t>& value, Help help) {
  const auto parse = [&value](const std::string& text) {
    value = WholeNumber(text, 0, uint64_t{1} << 48);
  };
  return Parsed(flag, "N", parse, help);
}

Flags& Flags::Duration(Name flag, std::optional<double>& seconds, Help help) {
  const auto parse = [&seconds](const std::string& text) { seconds = config::ParseDuration(text); };
  return Parsed(flag, "TIME", parse, help);
}

Flags& Flags::Switch(Name flag, bool& value, Help help) {
  command_.add_flag(flag, value, help);
  return *this;
}

Flags& Flags::PassOnTheRest() {
  command_.allow_extras();
  return *this;
}

void Flags::Examples(const std::string& lines) { command_.footer(lines); }

Flags& Flags::Ops() {
  return Repeated("--op", "OP", run().ops, "Only this operator; may be repeated");
}

Flags& Flags::Seed() {
  return Number("--seed", run().seed, 0, UINT64_MAX, "Chooses the cases (default: 0)");
}

Flags& Flags::Jobs() {
  return Number("--jobs", run().jobs, 1, 1024, "Threads (default: one for each core)");
}

Flags& Flags::Force(bool& force) { return Switch("--force", force, "Overwrite files that exist"); }

Flags& Flags::Shrinking() {
  return Count(
      "--shrink-calls", run().shrink_calls,
      fmt::format("Calls to spend on shrinking each cause (default: {})", kDefaultShrinkCalls));
}

Flags& Flags::Renderings() {
  return Text("--json", "FILE", options_.json, "Write the report as JSON; - is standard output")
      .Text("--junit", "FILE", options_.junit, "Likewise as JUnit XML")
      .Text("--markdown", "FILE", options_.markdown, "Likewise as Markdown")
      .Text("--html", "FILE", options_.html, "Likewise as one HTML file");
}

Flags& Flags::Baseline() {
  return Text("--baseline", "FILE", options_.baseline,
              "Fail on a loss of coverage or speed against this JSON report")
      .Number("--max-loss", options_.max_loss, 0, 100,
              fmt::format("The percentage of either that may be lost (default: {})",
                          reports::kDefaultMaxLoss));
}

Flags& Flags::DataRoot(std::string& root) {
  const auto parse = [&root](const std::string& text) {
    if (!std::filesystem::is_directory(text)) throw InputError(Quoted(text) + " is not a folder");
    root = text;
  };
  return Parsed("--data-root", "DIR", parse,
                "Let the raw and npy files of a case lie here too, and not only in its own folder");
}

Flags& Flags::Parameters(ParameterOptions& options, Help of_two_profiles) {
  return Words("FILE", options.files,
               "Cases or a model, whose parameters are used; - is standard input")
      .Repeated("--op", "OP", options.ops, "The operator; with files, only this one")
      .Repeated("--set", "NAME=VALUE", options.settings,
                "A parameter or an attribute; x=TYPE gives the type of the input")
      .Repeated("--profile", "PROFILE", options.profiles,
                "Default: the case's own. " + of_two_profiles)
      .DataRoot(options.data_root);
}

Flags& Flags::Dumps(DumpOptions& options, Help how_often, Help of_input) {
  return Repeated(
             "--dump", "PATH", options.dumps,
             "The tensors of one run, named as in the model: an .npz file, or a folder" + how_often)
      .Repeated("--input", "FILE", options.inputs, of_input)
      .Repeated("--output", "FILE", options.outputs, "Its y" + how_often)
      .Text("--scale", "S", options.scale, "Its scale: a number, a list or a .npy file")
      .Text("--zero-point", "Z", options.zero_point, "Its zero point, likewise")
      .Repeated("--set", "NAME=VALUE", options.settings,
                "Any other of its parameters or attributes");
}

Flags& Flags::Hosting() {
  return Text("--config", "FILE", run().config,
              "Implementations, profiles and waivers (default: qverify.toml)")
      .Duration("--timeout", run().timeout,
                fmt::format("For one case of cmd: or lib: (default: {}s), or a whole model (15m)",
                            hosts::kDefaultTimeout))
      .Duration("--start-timeout", run().start_timeout,
                "For its start (default: 3 timeouts, and at least 10s)");
}

CommandLine::CommandLine() : app_(std::make_unique<CLI::App>("", "qverify")) {
  app_->formatter_fn([this](const CLI::App* app, const std::string&, CLI::AppFormatMode) {
    return app == app_.get() ? ProgramHelp(Helps()) : HelpText(HelpOf(*app));
  });
  app_->set_version_flag("--version", fmt::format("qverify {}", kRelease));
  app_->require_subcommand(0, 1);
}

CommandLine::~CommandLine() = default;

Flags CommandLine::Add(const std::string& name, const std::string& summary, Command command) {
  Options& options = *command.options;
  options.command = name;
  CLI::App* parser = app_->add_subcommand(name, summary)->group(job_);
  commands_.emplace_back(parser, std::move(command));
  return {*parser, options};
}

std::vector<CommandHelp> CommandLine::Helps() const {
  std::vector<CommandHelp> helps;
  helps.reserve(commands_.size());
  for (const auto& [parser, command] : commands_) helps.push_back(HelpOf(*parser));
  return helps;
}

Command CommandLine::Parse(const std::vector<std::string>& arguments) {
  try {
    app_->parse(std::vector(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::Success& done) {
    return {nullptr, [status = app_->exit(done)] { return status; }};
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}; see --help", error.what()));
  }
  for (auto& [parser, command] : commands_) {
    if (!parser->parsed()) continue;
    command.options->arguments = arguments;
    if (const auto* options = dynamic_cast<const RunOptions*>(command.options.get())) {
      for (const std::string& op : options->ops) OperatorNamed(op);
    }
    return std::move(command);
  }
  std::cerr << app_->help();
  return {nullptr, [] { return kExitBadInput; }};
}

}  // namespace qverify::cli
