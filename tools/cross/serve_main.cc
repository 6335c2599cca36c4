// The kernels as a `cmd:` program, for a build that runs under an emulator: serve TARGET LANES
// Highway falls back to a lesser target in silence, so it refuses to run on any other.
#include <iostream>
#include <string>

#include "core/formats/wire.h"
#include "core/input_error.h"
#include "optimized/implementation.h"
#include "optimized/kernels/conv/routines.h"

namespace qverify {
namespace {

Reply Answer(const Request& request, const Implementation& kernels) {
  if (request.hello) return Reply::Unsupported("there is nothing to negotiate");
  if (!request.input) return Reply::Error(request.error);
  try {
    return kernels.Run(*request.input, *BuiltinProfile(request.profile));
  } catch (const InputError& error) {
    return Reply::Error(error.what());
  }
}

int Serve(const std::string& wanted) {
  const kernels::Target target = kernels::Target::Best();
  const int64_t lanes = kernels::internal::conv::MicrokernelsFor(target).lanes;
  const std::string found = target.name() + " " + std::to_string(lanes);
  if (found != wanted) throw InputError("this is " + found + ", and not " + wanted);

  const auto kernels = optimized::MakeImplementations("");
  std::ios::sync_with_stdio(false);
  for (std::string line; std::getline(std::cin, line);) {
    const Request request = ParseRequest(line);
    std::cout << ReplyJson(Answer(request, *kernels.front()), request.id) << '\n' << std::flush;
  }
  return 0;
}

}  // namespace
}  // namespace qverify

int main(int argc, char** argv) try {
  if (argc != 3) throw qverify::InputError("usage: serve TARGET LANES");
  return qverify::Serve(std::string(argv[1]) + " " + argv[2]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
