#include <algorithm>
#include <utility>

#include "core/formats/case_file.h"
#include "core/input_error.h"
#include "core/operator.h"
#include "properties/gate.h"
#include "tools/cli/commands.h"
#include "tools/cli/impl_spec.h"
#include "tools/cli/output.h"
#include "tools/cli/profile_source.h"
#include "tools/cli/progress_line.h"

namespace qverify::cli {
namespace {

// Cases are judged in batches, so that threads have work and a file need not fit in memory.
constexpr size_t kBatchCases = 256;
constexpr size_t kBatchElements = size_t{1} << 24;

size_t ElementsOf(const Case& input) {
  size_t elements = ElementCount(input.outputs().front().shape);
  for (const auto& entry : input.data().inputs) elements += entry.second.size();
  return elements;
}

class Replay {
 public:
  Replay(const Options& options, const std::optional<ImplSpec>& spec)
      : options_(options),
        implementations_(spec ? spec->Make() : Implementations()),
        profiles_(options.profile, spec ? spec->own_profile : nullptr),
        gate_(implementations_, options.jobs) {}

  void AddFile(const std::filesystem::path& path) {
    CaseReader reader(path);
    while (std::optional<CaseRecord> record = reader.Next()) {
      if (!options_.ops.empty() && std::ranges::count(options_.ops, record->op) == 0) continue;
      Within(record->where, [&] { Add(*record, path.parent_path()); });
      if (batch_.size() < kBatchCases && batch_elements_ < kBatchElements) continue;
      line_.Show("replaying " + record->where);
      RunBatch();
    }
  }

  Report Finish() && {
    RunBatch();
    Report report = std::move(gate_).Finish();
    report.command = "replay";
    report.required_ops = options_.ops;
    return report;
  }

 private:
  void Add(const CaseRecord& record, const std::filesystem::path& folder) {
    if (record.invalid) {
      RunBatch();  // Failures are listed in the order of the file.
      gate_.AddInvalid(record.op, record.where, /*refused=*/!record.input);
      return;
    }
    ProfilePtr profile = profiles_.For(record.profile, folder);
    if (implementations_.empty() && !record.outputs) {
      throw InputError("outputs", "the case has none to judge; use --impl to run it");
    }
    batch_elements_ += ElementsOf(*record.input);
    batch_.push_back({*record.input, std::move(profile), record.where, record.outputs});
  }

  void RunBatch() {
    gate_.Run(batch_.size(), [&](size_t index) { return batch_[index]; });
    batch_.clear();
    batch_elements_ = 0;
  }

  const Options& options_;
  Implementations implementations_;
  ProfileSource profiles_;
  Gate gate_;
  ProgressLine line_;
  std::vector<Trial> batch_;
  size_t batch_elements_ = 0;
};

Report ReplayFiles(const Options& options) {
  for (const std::string& op : options.ops) OperatorNamed(op);
  std::optional<ImplSpec> spec;
  if (options.impl) spec = ImplSpec::Parse(*options.impl);
  Replay replay(options, spec);
  for (const std::string& file : options.files) replay.AddFile(file);
  return std::move(replay).Finish();
}

}  // namespace

int RunReplay(const Options& options) {
  return Conclude(options, ReplayFiles(options), options.out);
}

}  // namespace qverify::cli
