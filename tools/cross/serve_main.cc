// The kernels as a `cmd:` program, for a build that runs under an emulator: serve TARGET LANES
// Highway falls back to a lesser target in silence, so it refuses to run on any other.
#include <iostream>
#include <string>

#include "core/formats/server.h"
#include "core/input_error.h"
#include "optimized/implementation.h"
#include "optimized/kernels/conv/routines.h"

namespace qverify {
namespace {

int Serve(const std::string& wanted) {
  const kernels::Target target = kernels::Target::Best();
  const int64_t lanes = kernels::internal::conv::MicrokernelsFor(target).lanes;
  const std::string found = target.name() + " " + std::to_string(lanes);
  if (found != wanted) throw InputError("this is " + found + ", and not " + wanted);

  const auto kernels = optimized::MakeImplementations("");
  ServeStandardInput([&](const Case& input, const std::string& profile) {
    return kernels.front()->Run(input, *BuiltinProfile(profile));
  });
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
