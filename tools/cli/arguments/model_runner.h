// From `run --impl` or `model --run` to something that writes a model's dump.

#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/model.h"
#include "properties/model/execute.h"
#include "properties/model/layers.h"
#include "tools/cli/arguments/options.h"
#include "tools/cli/output/progress_line.h"

namespace qverify::cli {

// What the reader of a dump must know, a sentence each.
struct DumpRemarks {
  std::vector<std::string> notes;
  std::string undefined;  // Empty unless the profile promises nothing for some of its elements.
};

// It refers to the model. Functions throw InputError, and model::Stopped.
class ModelRunner {
 public:
  // `name` is an implementation or a profile. Without `given`, one that can follow any profile
  // follows the model's.
  ModelRunner(const std::string& name, const Model& model, const RunOptions& options,
              const ProfilePtr& given);

  const std::string& name() const { return name_; }
  std::string version() const;
  // The one that it means to follow. Null if it does not say.
  const ProfilePtr& profile() const { return profile_; }
  bool is_reference() const { return subject_.implementations.empty(); }
  // Whether a runtime is given the file, rather than one layer at a time.
  bool runs_whole() const { return runs_whole_; }
  const model::ModelPlan& plan() const { return plan_; }

  // For one that is given a layer at a time.
  model::Execution MakeExecution() const;

  // Writes an .npz file.
  DumpRemarks Dump(const Tensors& inputs, const std::filesystem::path& path,
                   const ProgressLine& line) const;

  // Ends its program. Adds to the report if that ends badly.
  void Finish(Report& report) const { subject_.Finish(report); }

 private:
  DumpRemarks DumpWhole(const Tensors& inputs, const std::filesystem::path& path) const;

  const Model& model_;
  std::string name_;
  Subject subject_;
  ProfilePtr profile_;
  model::ModelPlan plan_;
  bool runs_whole_ = false;
};

// Those of the files, or else `count` of seeded noise.
std::vector<Tensors> InputsFor(const Model& model, const std::vector<std::string>& files,
                               uint64_t seed, size_t count);

// Says on standard error why the run stopped, and returns the exit status.
int ReportStop(const model::Stopped& stop);

}  // namespace qverify::cli
