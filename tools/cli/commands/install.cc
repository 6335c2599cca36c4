#include <fmt/format.h>

#include <iostream>

#include "core/support/text.h"
#include "tools/adapters/adapters.h"
#include "tools/cli/commands/commands.h"

namespace qverify::cli {

namespace {

struct InstallOptions : Options {
  std::optional<std::string> python;
};

int RunInstall(const InstallOptions& options) {
  for (const std::string& adapter : options.files) {
    adapters::Install(adapter, options.python);
    std::cout << Printable(fmt::format("Installed. Try: qverify check --impl adapter:{}", adapter))
              << "\n"
              << std::flush;
  }
  if (!options.files.empty()) return kExitPass;
  for (const std::string_view name : adapters::Names()) {
    const std::string state = adapters::IsInstalled(name)
                                  ? "installed in " + adapters::FolderOf(name).string()
                                  : "not installed";
    std::cout << Printable(fmt::format("{:<13} {}", name, state)) << "\n";
  }
  return kExitPass;
}

}  // namespace

void DeclareInstall(CommandLine& line) {
  auto [options, flags] =
      line.Add("install", "Install a framework's adapter, or list them", RunInstall);
  flags.Words("ADAPTER", options.files, "Each gets an environment of its own")
      .Text("--python", "PATH", options.python,
            "What makes the environment; for tvm, a Python that has TVM's Relay (default: python3)")
      .Examples(R"(
  qverify install litert && qverify check --impl adapter:litert-xnnpack
  qverify install tvm --python ~/tvm/env/bin/python)");
}

}  // namespace qverify::cli
