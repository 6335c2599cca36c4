#include "tools/cli/output/resume_file.h"

#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "core/input_error.h"
#include "tools/hosts/files.h"

namespace qverify {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stretch, begin, end)

namespace proof {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Inputs, count, ranges)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tally, slices, checked, either, declined, wrong)

}  // namespace proof

namespace cli {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr std::string_view kKind = "qverify prove progress";

}  // namespace

ResumeFile::ResumeFile(fs::path path, const std::string& run)
    : path_(std::move(path)), run_(hosts::HexDigest(run)) {
  Within("--resume", [&] {
    if (path_.empty()) throw InputError("needs a file's name");
    if (fs::exists(path_)) Read();
    Write();
  });
}

void ResumeFile::Read() {
  std::ifstream file(path_);
  const json saved = fs::is_regular_file(path_) ? json::parse(file, nullptr, false) : json();
  if (!saved.is_object() || saved.value("kind", json()) != kKind) {
    throw InputError(path_.string(), "holds something else; choose another name");
  }
  if (saved.value("run", json()) != run_) {
    throw InputError(path_.string(),
                     "is the progress of another run, or the implementation, a profile or qverify "
                     "has changed since; delete it to start again");
  }
  const json proofs = saved.value("proofs", json());
  if (saved.value("digest", json()) != hosts::HexDigest(proofs.dump())) {
    throw InputError(path_.string(), "is damaged; delete it to start again");
  }
  proofs.get_to(tallies_);
}

proof::Tally ResumeFile::TallyOf(size_t proof) const {
  const auto found = tallies_.find(proof);
  return found == tallies_.end() ? proof::Tally() : found->second;
}

void ResumeFile::Note(size_t proof, const proof::Tally& tally) {
  tallies_[proof] = tally;
  if (std::chrono::steady_clock::now() - written_ >= std::chrono::seconds(1)) Write();
}

void ResumeFile::Write() {
  const json proofs = tallies_;
  const json saved = {{"kind", kKind},
                      {"run", run_},
                      {"digest", hosts::HexDigest(proofs.dump())},
                      {"proofs", proofs}};
  hosts::ReplaceFile(path_, saved.dump() + "\n");
  written_ = std::chrono::steady_clock::now();
}

void ResumeFile::Remove() const { fs::remove(path_); }

std::string StampOf(const fs::path& path) {
  std::error_code error;
  if (!fs::is_regular_file(path, error)) return "";
  return fmt::format("{} {}", fs::file_size(path),
                     fs::last_write_time(path).time_since_epoch().count());
}

}  // namespace cli
}  // namespace qverify
