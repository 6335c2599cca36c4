// Where the options say that the renderings of a report go.
#ifndef QVERIFY_TOOLS_CLI_DESTINATIONS_H_
#define QVERIFY_TOOLS_CLI_DESTINATIONS_H_

#include <string>
#include <vector>

#include "reports/render.h"
#include "tools/cli/options.h"

namespace qverify::cli {

struct Destination {
  const char* flag;
  reports::Format format;
  std::string file;
};

std::vector<Destination> DestinationsOf(const Options& options);

// Refuses a rendering or an --out that cannot be written or would overwrite an input, and a
// baseline that is no report, before any time is spent.
void CheckDestinations(const Options& options);

}  // namespace qverify::cli

#endif  // QVERIFY_TOOLS_CLI_DESTINATIONS_H_
