// The progress of `prove`, kept in a file until the run is complete.

#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <string>

#include "properties/proof/tally.h"

namespace qverify::cli {

class ResumeFile {
 public:
  // `run` describes all on which the results depend. Reads the file if it exists. Throws InputError
  // if that is of another run or no such file at all, or cannot be written.
  ResumeFile(std::filesystem::path path, const std::string& run);

  // Proofs are numbered in the order of the run.
  proof::Tally TallyOf(size_t proof) const;

  // Writes the file at most once a second.
  void Note(size_t proof, const proof::Tally& tally);
  void Write();

  // A finished run must not vouch for the next version of the kernel.
  void Remove() const;

 private:
  void Read();

  std::filesystem::path path_;
  std::string run_;
  std::map<size_t, proof::Tally> tallies_;
  std::chrono::steady_clock::time_point written_;
};

// The size and time of a file, so that a rebuilt one does not pass for the old. Empty if it is
// none.
std::string StampOf(const std::filesystem::path& path);

}  // namespace qverify::cli
