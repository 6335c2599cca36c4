#include <csignal>
#include <exception>
#include <iostream>
#include <new>

#include "core/formats/signatures.h"
#include "core/support/text.h"
#include "tools/cli/arguments/model_runner.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/output/destinations.h"
#include "tools/cli/output/files.h"
#include "tools/cli/output/saved_reports.h"
#include "tools/hosts/library.h"

namespace qverify::cli {
namespace {

// The help lists them in this order.
void DeclareCommands(CommandLine& line) {
  const auto for_job = [&](const char* job,
                           std::initializer_list<void (*)(CommandLine&)> commands) {
    line.StartJob(job);
    for (const auto declare : commands) declare(line);
  };
  for_job("Check a kernel", {DeclareInit, DeclareCheck, DeclareProve, DeclareFuzz, DeclareRecord,
                             DeclareReplay, DeclareBench});
  for_job("Find out why numbers differ", {DeclareModel, DeclareRun, DeclareCompare, DeclareIdentify,
                                          DeclareExplain, DeclareBounds, DeclareProfiles});
  for_job("Run in CI, or on many machines", {DeclareReport, DeclareMerge, DeclareCampaign});
  for_job("Connect other tools", {DeclareInstall, DeclareServe, DeclareCompletion});
}

// Before a command, this does only what precedes its run: it removes earlier reports, and checks
// the usage and the destinations. `qverify campaign` runs the rest on other machines.
constexpr std::string_view kPrepareCommand = "--prepare";

int Main(int argc, char** argv) {
  if (argc == 3 && argv[1] == hosts::kLibraryCommand) {
    hosts::ServeLibrary(argv[2]);
    return kExitPass;
  }
  // The build of the Python package runs this.
  if (argc == 2 && argv[1] == std::string_view("--signatures")) {
    std::cout << SignaturesJson();
    return kExitPass;
  }
  // A reader that has gone must not end the run before its files are written.
  std::signal(SIGPIPE, SIG_IGN);
  const bool only_prepares = argc > 1 && argv[1] == kPrepareCommand;
  const std::vector<std::string> arguments(argv + (only_prepares ? 2 : 1), argv + argc);
  RemoveEarlierReports(arguments);
  CommandLine line;
  DeclareCommands(line);
  const Command command = line.Parse(arguments);
  if (command.options) CheckDestinations(*command.options);
  if (only_prepares) return kExitPass;
  const int status = command.run();
  Show(std::cout, "");
  // A failure that was found matters more than a file that was not written.
  return HasLostOutput() && status != kExitFail ? kExitBadInput : status;
}

}  // namespace
}  // namespace qverify::cli

int main(int argc, char** argv) {
  try {
    return qverify::cli::Main(argc, argv);
  } catch (const qverify::model::Stopped& stop) {
    return qverify::cli::ReportStop(stop);
  } catch (const std::bad_alloc&) {
    std::cerr << "qverify: out of memory; a case is too large for this machine\n";
  } catch (const std::exception& error) {
    std::cerr << "qverify: " << qverify::Printable(error.what()) << "\n";
  }
  return qverify::cli::kExitBadInput;
}
