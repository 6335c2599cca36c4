#include <iostream>

#include "core/formats/wire.h"
#include "core/input_error.h"
#include "tools/cli/commands.h"
#include "tools/cli/impl_spec.h"
#include "tools/cli/profile_source.h"

namespace qverify::cli {
namespace {

Reply Answer(const Request& request, const Implementation& implementation,
             ProfileSource& profiles) {
  if (request.hello) return Reply::Unsupported("there is nothing to negotiate");
  if (!request.input) return Reply::Error(request.error);
  try {
    return Ask(implementation, *request.input, *profiles.For(request.profile));
  } catch (const InputError& error) {
    return Reply::Error(error.what());
  }
}

}  // namespace

int RunServe(const Options& options) {
  const ImplSpec spec = ImplSpec::Parse(options.impl.value_or("reference"));
  if (spec.argument == "all") throw InputError("--impl", "serve needs one target, not all");
  const Implementations implementations = spec.Make();
  ProfileSource profiles(options.profile, spec.own_profile);

  std::ios::sync_with_stdio(false);
  for (std::string line; std::getline(std::cin, line);) {
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    const Request request = ParseRequest(line);
    std::cout << ReplyJson(Answer(request, *implementations.front(), profiles), request.id) << '\n'
              << std::flush;
    if (!std::cout) throw InputError("cannot write to standard output");
  }
  return kExitPass;
}

}  // namespace qverify::cli
