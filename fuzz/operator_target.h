#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "fuzz/target.h"
#include "properties/gate/stream.h"
#include "tools/campaign/job.h"

namespace qverify::fuzz {

// Reads an input as the choices of a profile and a case, and judges an implementation on that.
class OperatorTarget {
 public:
  // In the user's working folder. Throws InputError.
  explicit OperatorTarget(const campaign::Job& job);

  // From now on a lib: runs in this process.
  void LoadLibrary();

  // From now on an input runs on one of the kernels' targets and by one strategy, and only some
  // inputs compare the reference's two speeds. A hash of the input chooses.
  void SpreadOverInputs();

  InputResult Run(Bytes input) const;

  // Shrinks and diagnoses the cases of these inputs, as `check` would.
  campaign::Examination Examine(const std::vector<std::filesystem::path>& inputs) const;

  const std::string& obstacle() const { return obstacle_; }

 private:
  std::optional<Trial> TrialOf(Bytes input) const;

  const Operator& op_;
  InvestigationLimits investigation_;
  config::Entry entry_;
  Subject subject_;
  bool draws_arithmetic_ = false;  // The Highway kernels must follow any.
  std::vector<std::unique_ptr<Implementation>> single_ways_;
  std::optional<Stream> stream_;
  std::string obstacle_;
};

}  // namespace qverify::fuzz
