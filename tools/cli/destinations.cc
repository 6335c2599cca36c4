#include "tools/cli/destinations.h"

#include <filesystem>
#include <set>

#include "core/input_error.h"
#include "core/text.h"
#include "tools/config/config.h"
#include "tools/hosts/files.h"

namespace qverify::cli {
namespace {

namespace fs = std::filesystem;
using reports::Format;

std::vector<std::string> InputFilesOf(const Options& options) {
  std::vector<std::string> inputs = {std::string(config::kUsualFile)};
  for (const auto& input :
       {options.profile, options.config, options.log, options.input, options.baseline}) {
    if (input) inputs.push_back(*input);
  }
  for (const auto& list :
       {options.files, options.profiles, options.outputs, options.dumps, options.reruns})
    inputs.insert(inputs.end(), list.begin(), list.end());
  return inputs;
}

void CheckFileDestination(const fs::path& file, const std::vector<std::string>& inputs) {
  std::error_code ignored;
  for (const std::string& input : inputs) {
    if (fs::equivalent(file, input, ignored))
      throw InputError(Quoted(input) + " is an input, and would be overwritten");
  }
  if (file.empty() || fs::is_directory(file, ignored))
    throw InputError("needs a file's name, or - for standard output");
  if (file.has_parent_path() && !fs::is_directory(file.parent_path(), ignored))
    throw InputError("there is no folder " + Quoted(file.parent_path().string()));
}

}  // namespace

std::vector<Destination> DestinationsOf(const Options& options) {
  std::vector<Destination> all;
  if (options.json) all.push_back({"--json", Format::kJson, *options.json});
  if (options.junit) all.push_back({"--junit", Format::kJUnit, *options.junit});
  if (options.markdown) all.push_back({"--markdown", Format::kMarkdown, *options.markdown});
  if (options.html) all.push_back({"--html", Format::kHtml, *options.html});
  return all;
}

void CheckDestinations(const Options& options) {
  std::set<fs::path> taken;
  for (const Destination& destination : DestinationsOf(options)) {
    Within(destination.flag, [&] {
      if (destination.file != "-") CheckFileDestination(destination.file, InputFilesOf(options));
      if (!taken.insert(fs::absolute(destination.file).lexically_normal()).second)
        throw InputError("another rendering goes to " + Quoted(destination.file));
    });
  }
  if (options.baseline)
    Within("--baseline",
           [&] { reports::Render(hosts::ReadFile(*options.baseline), Format::kText, false); });
  std::error_code ignored;
  // record may be given the name of a file.
  const bool is_suite = options.out && Lowercase(*options.out).ends_with(".jsonl");
  if (options.out && !is_suite && fs::exists(*options.out, ignored) &&
      !fs::is_directory(*options.out, ignored)) {
    throw InputError("--out", Quoted(*options.out) + " is not a folder");
  }
}

}  // namespace qverify::cli
