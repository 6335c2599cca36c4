#include <iostream>

#include "core/formats/wire.h"
#include "core/input_error.h"
#include "properties/trial.h"
#include "tools/cli/commands.h"
#include "tools/cli/profile_source.h"
#include "tools/cli/subjects.h"

namespace qverify::cli {
namespace {

Reply Answer(const Request& request, const Implementation& implementation,
             ProfileSource& profiles) {
  if (request.hello) return Reply::Unsupported("there is nothing to negotiate");
  if (!request.input) return Reply::Error(request.error);
  try {
    return Ask(implementation, *request.input,
               *profiles.For(request.input->op().name, request.profile));
  } catch (const InputError& error) {
    return Reply::Error(error.what());
  }
}

int RunServe(const Options& options) {
  const Subject subject = config::MakeSubject({.run = options.impl.value_or("reference")});
  if (subject.implementations.size() != 1)
    throw InputError("--impl", "serve needs one target, not all");
  ProfileSource profiles(options.profile, subject.profiles);
  std::ios::sync_with_stdio(false);
  for (std::string line; std::getline(std::cin, line);) {
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    const Request request = ParseRequest(line);
    std::cout << ReplyJson(Answer(request, *subject.implementations.front(), profiles), request.id)
              << '\n'
              << std::flush;
    if (!std::cout) throw InputError("cannot write to standard output");
  }
  return kExitPass;
}

}  // namespace

void DeclareServe(CommandLine& line, Options& /*options*/) {
  line.Add("serve", "Answer cases from standard input, one a line", RunServe)
      .Impl("reference (the default), highway, highway:TARGET, fault:NAME or lib:PATH")
      .Profile("Answer by this profile, instead of each request's own")
      .Examples(R"(
  qverify serve --profile onnx < cases.jsonl)");
}

}  // namespace qverify::cli
