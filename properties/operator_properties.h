// What an operator supplies to the generators, the shrinker, the diagnosis and the benchmarks.
// Its file in properties/operators/ fills this in.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "core/case.h"
#include "core/operator.h"
#include "properties/diagnosis/output_axes.h"
#include "properties/generators/dice.h"
#include "properties/generators/internal/aim.h"
#include "properties/generators/internal/shrinking.h"
#include "properties/generators/invalid.h"
#include "properties/generators/noise.h"
#include "properties/generators/traits.h"

namespace qverify {

namespace diagnosis {
struct Hypothesis;
}

// An ordinary case to time. Its data has DataShape(), and the benchmarks repeat its rows.
struct TimingSample {
  static constexpr int64_t kRows = 256;
  static constexpr int64_t kChannels = 64;
  static Shape DataShape() { return {kRows, kChannels}; }

  std::string_view suffix;  // Of the benchmark's name, after the operator's.
  std::string_view profile;
  CaseData (*make)(Noise& noise);
};

struct OperatorProperties {
  // A case is drawn in two steps, since its outline chooses the arithmetic at which its values aim.
  // This draws the attributes, types and shapes, which are valid unless the aim asks for what
  // cannot be. The values only hold places, but a zero point of 0 is to stay 0.
  std::function<CaseData(Dice& dice, const generators::Aim& aim)> outline;
  // Draws the values, and leaves the outline's facts as they are.
  CaseData (*fill)(Dice& dice, const Case& outline, const Arithmetic& arithmetic);
  // Tries smaller shapes, and those simplifications that change several fields at once.
  void (*shrink)(generators::Shrinking& shrinking);
  std::vector<Trait> traits;

  // The rest may be left out.

  // Whether an outline is worth filling under an arithmetic.
  bool (*suits)(const Case& outline, const Arithmetic& arithmetic) = nullptr;
  // Ways to make a case invalid, besides those that follow from the roles of its inputs.
  void (*spoil)(Spoilers& spoilers) = nullptr;
  // The data for a layer of a model; see WithDrawnData(). Without it, any codes.
  Tensor (*layer_data)(const Case& layer, int quietness, Dice& dice) = nullptr;

  // Without these, an output is told as elements, rows and channels, and has no landmarks.
  std::vector<diagnosis::OutputAxis> (*output_axes)(const Case& input) = nullptr;
  std::vector<diagnosis::Landmark> (*landmarks)(const Case& input) = nullptr;
  // How kernels misread it, besides the ways that follow from the roles of its inputs.
  std::vector<diagnosis::Hypothesis> (*misreadings)(const Operator& op) = nullptr;

  // Most programs do not offer it. If one gives the same reason for every refusal, the search for a
  // case that it takes is short, unless the operator was asked for.
  bool is_seldom_offered = false;
  // An outside program may not know its types, so gets it only if that is declared or asked for.
  bool is_on_request = false;

  std::vector<TimingSample> timing_samples;  // The first stands for the operator in a quick run.
};

const OperatorProperties& PropertiesOf(const Operator& op);

namespace generators {

// Each operator's file specializes this.
template <class Op>
OperatorProperties Properties();

}  // namespace generators
}  // namespace qverify
