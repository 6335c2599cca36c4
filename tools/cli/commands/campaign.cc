// The Python package has this command. The program only lists it.

#include "core/input_error.h"
#include "tools/cli/commands/commands.h"

namespace qverify::cli {

namespace {

int RefuseCampaign(const Options& /*options*/) {
  throw InputError("campaign is a command of the Python package, and of ./qverify in a checkout");
}

}  // namespace

void DeclareCampaign(CommandLine& line) {
  auto [options, flags] =
      line.Add("campaign", "Run check, prove or fuzz on a Dask cluster", RefuseCampaign);
  flags
      .Words("COMMAND", options.files,
             "check, prove or fuzz, and then its own options. The Python package has this command, "
             "and there its --help has more",
             Arity::kSome)
      .PassOnTheRest()
      .Examples(R"(
  qverify campaign check --cases 1000000 --junit all.xml)");
}

}  // namespace qverify::cli
