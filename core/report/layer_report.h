// What `model` finds out about each layer.

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/report/bounds.h"
#include "core/report/comparison.h"
#include "core/report/identification.h"
#include "core/report/tally.h"

namespace qverify {

// One dump of one covered layer.
struct DumpFinding {
  enum class Status : uint8_t {
    kAbsent,    // The dump lacks the input or the output.
    kAgrees,    // With the profile.
    kDiverges,  // From the profile.
    kBadDump,   // It cannot be the kernel's output for this input, as it stands.
  };

  Status status = Status::kAbsent;
  std::string detail;
  Identification arithmetic;  // For a bad dump, of the tensors as they should have been read.
};

struct LayerRow {
  std::string name;
  size_t node = 0;
  std::string kind;
  std::vector<std::string> inputs;  // The names of its tensors.
  std::vector<std::string> outputs;
  std::string not_covered;  // Empty if it is covered.

  CaseVerdict verdict = CaseVerdict::kSkipped;
  std::string reason;  // Of a failure or a skip.

  // These are for a covered layer.
  std::string profile;
  CaseData parameters;  // Its case, without x and w.
  Shape input_shape;
  Shape kernel_shape;
  Shape output_shape;
  std::optional<LayerBounds> bounds;
  std::optional<Throughput> throughput;
  std::vector<DumpFinding> dumps;

  // Between the outputs of two dumps, where both have one.
  std::optional<Histogram> difference;
};

struct ModelFindings {
  std::string path;
  std::vector<std::string> dumps;
  std::vector<LayerRow> layers;
  std::string first_divergence;         // The name of a layer.
  std::vector<std::string> conclusion;  // One finding a sentence.
};

}  // namespace qverify
