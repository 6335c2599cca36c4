#include <iostream>

#include "core/formats/server.h"
#include "core/input_error.h"
#include "core/support/text.h"
#include "properties/judge/trial.h"
#include "tools/cli/arguments/profile_source.h"
#include "tools/cli/commands/commands.h"

namespace qverify::cli {
namespace {

int RunServe(const RunOptions& options) {
  const Subject subject = config::MakeSubject({.run = options.impl.value_or("reference")});
  if (subject.implementations.size() != 1)
    throw InputError("--impl", "serve needs one target, not all");
  ProfileSource profiles(options.profile, subject.profiles);
  ServeStandardInput(
      [&](const Case& input, const std::string& profile) {
        return Ask(*subject.implementations.front(), input,
                   *profiles.For(input.op().name, profile));
      },
      options.data_root);
  Report ending;
  subject.Finish(ending);
  for (const BadExit& exit : ending.exits) std::cerr << exit.log << Printable(exit.reason) << "\n";
  if (!ending.exits.empty()) return kExitFail;
  return kExitPass;
}

}  // namespace

void DeclareServe(CommandLine& line) {
  auto [options, flags] = line.Add(
      "serve", "Answer cases on standard input, as the reference or the kernels", RunServe);
  flags.Impl("reference (the default), highway, highway:TARGET, fault:NAME or lib:PATH")
      .Profile("Answer by this profile, instead of each request's own")
      .DataRoot(options.data_root)
      .Examples(R"(
  qverify serve --profile onnx < cases.jsonl)");
}

}  // namespace qverify::cli
