// What `model` finds out about each layer.

#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/report/bounds.h"
#include "core/report/comparison.h"
#include "core/report/explanation.h"
#include "core/report/identification.h"
#include "core/report/tally.h"

namespace qverify {

// One dump of one layer that is covered, or moves data.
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
  std::string follows;        // The profile by which it is best known. Empty if none matches.
  std::string rewritten;      // How the runtime had changed the layer, if it had.
  bool saturates = false;     // Only profiles whose pairs of products saturate match it.
};

// How far a tensor of one dump lies from that of another.
struct Distance {
  Distance& operator+=(const Distance& other) {
    elements += other.elements;
    is_real = is_real || other.is_real;
    if (other.steps) steps = std::max(steps.value_or(0), *other.steps);
    largest = std::max(largest, other.largest);
    magnitude = std::max(magnitude, other.magnitude);
    return *this;
  }
  size_t differing() const { return elements.differing(); }

  Histogram elements;
  bool is_real = false;
  double largest = 0;           // Of the differences. It is 0 for a type that no case has.
  double magnitude = 0;         // The largest of the finite elements.
  std::optional<double> steps;  // The largest difference, for codes and for dequantized ones.
};

// Where a layer's difference between two dumps comes from.
enum class Origin : uint8_t {
  kNone,
  kNew,        // On the same inputs, the two would differ here.
  kInherited,  // Its inputs differ, and the layer adds nothing to that.
  kUnknown,    // Its inputs differ, and it was not judged.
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
  std::optional<Distance> difference;
  Origin origin = Origin::kNone;
  size_t new_elements = 0;  // Those that would differ on the same inputs.
  bool is_part = false;     // Of a group, whose row speaks for it.
};

// What the final outputs of two runs make of several inputs.
struct OutputChanges {
  size_t inputs = 0;
  size_t outputs_differ = 0;            // On so many inputs.
  std::optional<size_t> labels_differ;  // Absent unless the first output is a row of scores.
  Distance distance;
};

// The first profile's run, with one layer alone under the second.
struct LayerSwitch {
  std::string layer;
  std::string kind;
  OutputChanges changes;
};

struct ModelRun {
  std::string name;
  std::string version;  // Of a runtime that was run live.
};

struct ModelFindings {
  std::string path;
  std::string sha256;
  std::string release;  // Of qverify.
  std::string cpu;
  std::vector<ModelRun> dumps;
  std::vector<LayerRow> layers;
  std::string first_divergence;         // The name of a layer.
  std::string cause;                    // Of that: a word that docs/json.md has.
  std::vector<std::string> conclusion;  // One finding a sentence.
  std::optional<Explanation> explanation;
  std::optional<OutputChanges> outputs;
  std::vector<LayerSwitch> switches;
};

}  // namespace qverify
