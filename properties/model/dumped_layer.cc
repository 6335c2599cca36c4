#include "properties/model/dumped_layer.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/input_error.h"
#include "core/numbers/float_bits.h"
#include "core/operator.h"
#include "core/support/text.h"
#include "properties/diagnosis/hypothesis.h"
#include "properties/judge/knob_change.h"
#include "properties/model/likeness.h"
#include "properties/model/reinterpretation.h"
#include "reference/oracle.h"

namespace qverify::model {
namespace {

// A few stretches of the output are enough to tell a reading that is far off.
bool IsNearExpected(const Case& input, const Tensor& y, const Profile& profile) {
  constexpr size_t kStretches = 8;
  constexpr size_t kLength = 128;
  const Choice* choice = profile.Choose(input);
  if (choice == nullptr) return true;
  reference::Oracle oracle(input, choice->Corrected().arithmetic, std::nullopt);
  if (!oracle.TakesCase()) return true;
  Nearness nearness(y.dtype());
  const size_t period = std::max(y.size() / kStretches, kLength);
  for (size_t index = 0; index < y.size(); ++index) {
    if (index % period >= kLength) continue;
    const AllowedElement expected = oracle.At(0, index);
    if (expected.allowed == Allowed::kUndefined) continue;
    nearness.Add(IsFloat(y.dtype()) ? DecodeFloat(y.dtype(), expected.value)
                                    : static_cast<double>(static_cast<int64_t>(expected.value)),
                 y.FloatAt(index));
  }
  return nearness.IsNear();
}

// A 1-D convolution's case has an axis that its tensors lack.
Shape OutputPattern(const Case& input, const Tensor& x) {
  Shape shape = input.outputs().front().shape;
  if (shape.size() == x.rank() + 1) shape.erase(shape.end() - 2);
  return shape;
}

class Examination {
 public:
  Examination(const Model& model, const Layer& layer, ProfilePtr profile, Tensor x, Tensor y)
      : layer_(layer),
        profile_(std::move(profile)),
        where_(model.PlaceOf(layer)),
        types_are_guessed_(model.path.empty()),
        x_(std::move(x)),
        y_(std::move(y)) {}

  DumpedLayer Conclude() const {
    const std::vector<Reinterpretation> of_x = layer_.constant_x
                                                   ? std::vector<Reinterpretation>(1)
                                                   : ReinterpretationsOf(x_, types_are_guessed_);
    for (const Reinterpretation& x : of_x) {
      for (const Reinterpretation& y : ReinterpretationsOf(y_, types_are_guessed_)) {
        if (std::optional<DumpedLayer> found = ReadAs(x, y)) return *std::move(found);
      }
    }
    DumpedLayer found = {SampleOf(layer_.CaseOn(x_), y_)};
    found.is_unrelated = IsUnrelated(found.sample);
    if (found.is_unrelated) {
      found.faults.push_back(
          fmt::format("{} is unrelated to the layer's input: it may be from another run or tensor, "
                      "or from a buffer that was used again, or never written",
                      Quoted(layer_.outputs.front().name)));
    }
    return found;
  }

 private:
  identify::Sample SampleOf(const Case& input, const Tensor& y) const {
    const OutputSpec& spec = input.outputs().front();
    return {input, Reply::Outputs({{std::string(spec.name), y.Reshaped(spec.shape)}}), where_};
  }

  // Absent unless that makes the output near to what the input gives.
  std::optional<DumpedLayer> ReadAs(const Reinterpretation& of_x,
                                    const Reinterpretation& of_y) const {
    const Tensor y = of_y.Apply(y_);
    CaseData data = layer_.bind(of_x.Apply(x_));
    if (y.dtype() != y_.dtype()) data.attrs["dtype"] = std::string(Name(y.dtype()));
    const std::optional<Case> input = Case::IfValid(std::move(data));
    if (!input || !IsNearExpected(*input, y, *profile_)) return std::nullopt;
    DumpedLayer found = {SampleOf(*input, y)};
    if (!of_x.Fault().empty())
      found.faults.push_back(Quoted(layer_.inputs.front().name) + " " + of_x.Fault());
    if (!of_y.Fault().empty())
      found.faults.push_back(Quoted(layer_.outputs.front().name) + " " + of_y.Fault());
    return found;
  }

  // Some faults of a kernel, such as a flipped one, scramble its output too.
  bool IsUnrelated(const identify::Sample& sample) const {
    const std::optional<Expectation> expectation = TryExpect(sample.input, *profile_);
    const Tensor& got = sample.reply.outputs.begin()->second;
    if (!expectation || !AreUnrelated(expectation->outputs.front().value, got)) return false;
    const bool is_blank = std::ranges::count(got.bytes(), std::byte{0}) == std::ssize(got.bytes());
    if (is_blank || got.size() > diagnosis::kMostElementsToExplain) return true;
    const Observation seen = {sample.input, profile_, sample.reply, *expectation,
                              Judge(*expectation, sample.reply)};
    return std::ranges::none_of(diagnosis::SimpleHypotheses(sample.input.op()),
                                [&](const diagnosis::Hypothesis& hypothesis) {
                                  return hypothesis.RightElementsSpoilt(seen) == 0;
                                });
  }

  const Layer& layer_;
  ProfilePtr profile_;
  std::string where_;
  bool types_are_guessed_;
  Tensor x_;
  Tensor y_;
};

// The rounded bias must explain most of what the model's own does not.
void TryRoundedBias(const Tensor& bias, const Profile& profile, DumpedLayer& found) {
  const auto wrong_under = [&](const Case& input) {
    const std::optional<Expectation> expectation = TryExpect(input, profile);
    return expectation ? Judge(*expectation, found.sample.reply).mismatches.size() : 0;
  };
  const size_t wrong = wrong_under(found.sample.input);
  if (wrong == 0) return;
  CaseData data = found.sample.input.data();
  data.inputs[std::string(found.sample.input.op().NameOf(Role::kBias))] = bias;
  Case optimized(std::move(data));
  if (2 * wrong_under(optimized) >= wrong) return;
  found.sample.input = std::move(optimized);
  found.has_rounded_bias = true;
}

}  // namespace

std::optional<DumpedLayer> Examine(const DumpedRun& run, size_t place, const ProfilePtr& profile) {
  const Model& model = run.model;
  const Dump& dump = run.dump;
  const Layer& layer = model.layers[place];
  if (!layer.is_covered()) return std::nullopt;
  ModelTensor output = layer.outputs.front();
  if (!dump.arrays.contains(output.name)) return std::nullopt;
  const std::optional<Loaded> x =
      layer.constant_x ? Loaded{*layer.constant_x} : Load(dump, layer.inputs.front());
  if (!x) return std::nullopt;
  const std::string where = fmt::format("{}, on the input of shape {} in {}", model.PlaceOf(layer),
                                        ShapeText(x->tensor.shape()), dump.name);
  const Case input = Within(where, [&] { return layer.CaseOn(x->tensor); });
  output.shape = OutputPattern(input, x->tensor);
  const Loaded y = Load(dump, output).value();

  const ProfilePtr able = TakesCase(*profile, input) ? profile : BuiltinProfile("exact");
  DumpedLayer found = Examination(model, layer, able, x->tensor, y.tensor).Conclude();
  for (const std::string& fault : {y.fault, x->fault}) {
    if (!fault.empty()) found.faults.insert(found.faults.begin(), fault);
  }
  if (layer.rounded_bias && profile->Spelling() == model.profile)
    TryRoundedBias(*layer.rounded_bias, *profile, found);
  return found;
}

std::string RoundedBiasNote(const Dump& dump, size_t layers) {
  return fmt::format(
      "{} of the convolutions in {} fit with the float bias rounded to int32, as ONNX Runtime's "
      "optimizer rounds it. They were judged, and matched to profiles, with that bias.",
      layers, dump.name);
}

}  // namespace qverify::model
