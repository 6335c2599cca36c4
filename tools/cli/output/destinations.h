// Where the options say that the renderings of a report go.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reports/render.h"
#include "tools/cli/arguments/options.h"

namespace qverify::cli {

struct Destination {
  const char* flag;
  reports::Format format;
  std::string file;
};

bool IsRenderingFlag(std::string_view word);

// The file to which standard output is redirected counts as "-".
std::vector<Destination> DestinationsOf(const Options& options);

// Refuses an output that cannot be written, or would replace an input or another output, and a
// baseline that is no report, before any time is spent. An input that only a case or a model names
// is known later, and WriteOutput() keeps it.
void CheckDestinations(const Options& options);

}  // namespace qverify::cli
