#include "tools/saved/counterexample_file.h"

#include <fmt/format.h>

#include "core/profile.h"
#include "core/support/input_files.h"
#include "core/support/text.h"
#include "reports/json.h"
#include "tools/hosts/files.h"

namespace qverify::saved {

namespace fs = std::filesystem;

std::string ProfileSeenFrom(const fs::path& folder, const std::string& profile) {
  if (!NamesProfileFile(profile)) return profile;
  return (fs::path(".") / fs::proximate(profile, folder)).string();
}

std::string AsArgument(const fs::path& path) {
  return (path.string().starts_with('-') ? "./" : "") + path.string();
}

void Locate(Counterexample& found, const fs::path& path, const std::string& arguments,
            const std::string& whole_command) {
  const std::vector<std::string>& culprits = found.failure.implementations;
  const std::string file = ShellWord(AsArgument(path));
  found.file = path.string();
  if (!whole_command.empty()) {
    found.replay_command = whole_command;
  } else if (culprits.empty()) {
    found.replay_command = "qverify replay " + file;
  } else if (found.baseline.empty()) {
    found.replay_command =
        fmt::format("qverify replay {} --impl {}{}", file, ShellWord(culprits.front()), arguments);
  } else {
    found.replay_command = fmt::format("qverify compare {} {} {}{}", ShellWord(culprits.front()),
                                       ShellWord(culprits.back()), file, arguments);
  }
}

void SaveCounterexample(Counterexample& found, const fs::path& folder, const std::string& arguments,
                        const std::string& whole_command) {
  constexpr size_t kDigits = 8;
  Counterexample written = found;
  written.failure.profile = ProfileSeenFrom(folder, found.failure.profile);
  for (EarlierCall& call : written.earlier_calls)
    call.profile = ProfileSeenFrom(folder, call.profile);
  Locate(written, {}, arguments, whole_command);
  const std::string digest = hosts::HexDigest(reports::CaseFileJson(written)).substr(0, kDigits);
  const fs::path path = folder / fmt::format("{}-{}.json", found.failure.op, digest);
  Locate(written, path, arguments, whole_command);
  // A saved failure may be what is being replayed.
  if (!InputFileAt(path)) hosts::ReplaceFile(path, reports::CaseFileJson(written) + "\n");
  Locate(found, path, arguments, whole_command);
}

}  // namespace qverify::saved
