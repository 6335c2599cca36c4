#include "tools/cli/output/destinations.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "core/input_error.h"
#include "core/support/input_files.h"
#include "core/support/text.h"
#include "tools/cli/output/files.h"
#include "tools/cli/output/saved_reports.h"
#include "tools/config/impl_spec.h"

namespace qverify::cli {
namespace {

namespace fs = std::filesystem;
using reports::Format;

struct Rendering {
  const char* flag;
  Format format;
  std::optional<std::string> Options::* file;
};

constexpr std::array<Rendering, 4> kRenderings = {
    {{"--json", Format::kJson, &Options::json},
     {"--junit", Format::kJUnit, &Options::junit},
     {"--markdown", Format::kMarkdown, &Options::markdown},
     {"--html", Format::kHtml, &Options::html}}};

void NoteInputsOf(const Options& options, const FilesOfRun& files) {
  for (const char* file : {"/proc/self/exe", "/dev/stdin"}) NoteInputFile(file);
  for (const std::string& input : files.inputs) NoteInputFile(input);
  if (options.baseline) NoteInputFile(*options.baseline);
  // The words of `compare` are implementations too.
  for (const std::string& word : options.files) config::NoteFilesOf(word, {});
  if (files.wanted.impl) config::NoteFilesOf(*files.wanted.impl, {});
  try {
    // Reading these notes the files that they name.
    Select(files.wanted, /*by_default=*/files.uses_configuration);
    if (files.profile) LoadProfile(*files.profile);
  } catch (const InputError&) {
    return;  // The command says so, if it uses them.
  }
}

void CheckFileDestination(const fs::path& file, bool makes_folders) {
  std::error_code ignored;
  RefuseToReplaceInput(file);
  if (!file.has_filename() || fs::is_directory(file, ignored))
    throw InputError("needs a file's name");
  if (!makes_folders && file.has_parent_path() && !fs::is_directory(file.parent_path(), ignored))
    throw InputError("there is no folder " + Quoted(file.parent_path().string()));
}

// A campaign keeps these in its folder, whether or not they exist yet.
void RefuseInsideCampaign(const fs::path& file, const fs::path& campaign) {
  const fs::path inside = PlaceOf(file).lexically_relative(PlaceOf(campaign / "."));
  for (const char* entry : {"campaign.json", "corpus", "findings", "work"}) {
    if (!inside.empty() && *inside.begin() == entry)
      throw InputError(Quoted(file.string()) + " belongs to the campaign in " +
                       Quoted(campaign.string()));
  }
}

}  // namespace

bool IsRenderingFlag(std::string_view word) {
  return std::ranges::count(kRenderings, word, &Rendering::flag) > 0;
}

std::vector<Destination> DestinationsOf(const Options& options) {
  std::vector<Destination> all;
  for (const auto& [flag, format, member] : kRenderings) {
    const std::optional<std::string>& file = options.*member;
    if (!file) continue;
    std::error_code ignored;
    const bool is_output =
        fs::is_regular_file(*file, ignored) && fs::equivalent(*file, "/dev/stdout", ignored);
    all.push_back({flag, format, is_output ? "-" : *file});
  }
  return all;
}

void CheckDestinations(const Options& options) {
  const FilesOfRun files = options.Files();
  NoteInputsOf(options, files);
  std::vector<std::pair<std::string, std::string>> outputs;  // Each flag, and its file.
  for (const Destination& destination : DestinationsOf(options))
    outputs.emplace_back(destination.flag, destination.file);
  // Only a draft or an example may replace a configuration, even one that is not in use.
  const std::optional<std::string> configuration = config::NearestConfig();
  if (configuration && !files.may_replace_configuration && !outputs.empty())
    NoteInputFile(*configuration);
  outputs.insert(outputs.end(), files.outputs.begin(), files.outputs.end());
  std::vector<std::pair<std::string, fs::path>> taken;
  if (options.out && !options.out->empty()) taken.emplace_back("--out", PlaceOf(*options.out));
  std::error_code ignored;
  for (const auto& [flag, file] : outputs) {
    Within(flag, [&] {
      if (file != "-") CheckFileDestination(file, /*makes_folders=*/!IsRenderingFlag(flag));
      for (const std::string& campaign : files.campaigns) RefuseInsideCampaign(file, campaign);
      for (const auto& [other_flag, other] : taken) {
        if (other == PlaceOf(file) || fs::equivalent(other, file, ignored))
          throw InputError("another output, that of " + other_flag + ", goes to " + Quoted(file));
      }
      taken.emplace_back(flag, PlaceOf(file));
    });
  }
  if (options.baseline)
    Within("--baseline",
           [&] { reports::Render(ReadReportText(*options.baseline), Format::kText, false); });
  if (options.out && !files.out_is_a_file && fs::exists(*options.out, ignored) &&
      !fs::is_directory(*options.out, ignored)) {
    throw InputError("--out", Quoted(*options.out) + " is not a folder");
  }
}

}  // namespace qverify::cli
