#include "properties/model/dumped_layer.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/input_error.h"
#include "core/numbers/float_bits.h"
#include "core/operator.h"
#include "core/support/text.h"
#include "properties/diagnosis/hypothesis.h"
#include "properties/identify/identify.h"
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

// It gives up at the first element that is wrong.
bool Fits(const Form& form, const identify::Sample& sample) {
  identify::Evidence evidence;
  evidence.Add(sample);
  identify::Candidate candidate = {form.profile};
  return evidence.Admits(candidate) && candidate.checked > 0;
}

class Examination {
 public:
  Examination(const Model& model, const Layer& layer, ProfilePtr profile, LayerTensors tensors)
      : layer_(layer),
        profile_(std::move(profile)),
        where_(model.PlaceOf(layer)),
        types_are_guessed_(model.path.empty()),
        tensors_(std::move(tensors)) {}

  DumpedLayer Conclude() const {
    const CaseData stored = layer_.bind(tensors_.inputs);
    const std::vector<Form> own = FormsUnder(layer_, stored, profile_);
    for (const Form& form : own) {
      if (own.size() > 1 && Fits(form, SampleOf(form))) return Identified(form);
    }
    std::vector<Form> forms = AllForms(layer_, stored, profile_);
    std::erase_if(forms,
                  [&](const Form& form) { return form.input.data() == own.front().input.data(); });
    forms.insert(forms.begin(), own.front());
    for (const Form& form : forms) {
      if (DumpedLayer found = Identified(form); found.named.fits()) return found;
    }
    return Misfit(own.size() > 1 ? std::ranges::min(
                                       own, {}, [&](const Form& form) { return WrongUnder(form); })
                                 : own.front());
  }

 private:
  identify::Sample SampleOf(const Form& form) const { return SampleOf(form, tensors_.outputs); }
  identify::Sample SampleOf(const Form& form, const TensorList& outputs) const {
    return {form.input, Reply::Outputs(form.CaseOutputs(outputs)), where_};
  }

  DumpedLayer Identified(const Form& form) const {
    DumpedLayer found = {form, SampleOf(form)};
    found.named = identify::ProfilesOf(found.sample);
    // A runtime that makes these codes uint8 does other arithmetic than was just tested.
    std::erase_if(found.named.matches, [&](const Identification::Match& match) {
      const ProfilePtr profile = BuiltinProfile(match.profile);
      const auto usual = std::ranges::find(layer_.rewrites, profile->graph, &Rewrite::by);
      return usual != layer_.rewrites.end() && usual->is_unsigned && !form.rewrite.is_unsigned &&
             profile->name != profile_->name;
    });
    return found;
  }

  size_t WrongUnder(const Form& form) const {
    const std::optional<Expectation> expectation = TryExpect(form.input, *form.profile);
    return expectation ? Judge(*expectation, SampleOf(form).reply).mismatches.size() : SIZE_MAX;
  }

  // No profile matches the tensors as they stand.
  DumpedLayer Misfit(const Form& form) const {
    const ProfilePtr able =
        TakesCase(*form.profile, form.input) ? form.profile : BuiltinProfile("exact");
    DumpedLayer found = {form, SampleOf(form)};
    if (tensors_.outputs.size() > 1) return found;
    const std::vector<Reinterpretation> of_x =
        layer_.inputs.empty() ? std::vector<Reinterpretation>(1)
                              : ReinterpretationsOf(tensors_.inputs.front(), types_are_guessed_);
    for (const Reinterpretation& x : of_x) {
      for (const Reinterpretation& y :
           ReinterpretationsOf(tensors_.outputs.front(), types_are_guessed_)) {
        if (std::optional<DumpedLayer> read = ReadAs(form, *able, x, y)) return *std::move(read);
      }
    }
    found.is_unrelated = IsUnrelated(found.sample, able);
    if (found.is_unrelated) {
      found.faults.push_back(
          fmt::format("{} is unrelated to the layer's input: it may be from another run or tensor, "
                      "or from a buffer that was used again, or never written",
                      Quoted(layer_.outputs.front().name)));
    }
    return found;
  }

  // Absent unless that makes the output near to what the inputs give.
  std::optional<DumpedLayer> ReadAs(const Form& form, const Profile& able,
                                    const Reinterpretation& of_x,
                                    const Reinterpretation& of_y) const {
    const Tensor y = of_y.Apply(tensors_.outputs.front());
    TensorList inputs = tensors_.inputs;
    for (Tensor& input : inputs) {
      if (input.rank() == inputs.front().rank() && input.dtype() == tensors_.inputs.front().dtype())
        input = of_x.Apply(input);
    }
    CaseData data = layer_.bind(inputs);
    if (y.dtype() != tensors_.outputs.front().dtype())
      data.attrs["dtype"] = std::string(Name(y.dtype()));
    if (!Case::IfValid(data)) return std::nullopt;
    const Form read(std::move(data), form.rewrite, form.profile);
    DumpedLayer found = {read, SampleOf(read, {y})};
    if (!IsNearExpected(read.input, found.sample.reply.outputs.begin()->second, able))
      return std::nullopt;
    if (!of_x.Fault().empty())
      found.faults.push_back(Quoted(layer_.inputs.front().name) + " " + of_x.Fault());
    if (!of_y.Fault().empty())
      found.faults.push_back(Quoted(layer_.outputs.front().name) + " " + of_y.Fault());
    if (!found.faults.empty()) found.named = identify::ProfilesOf(found.sample);
    return found;
  }

  // Some faults of a kernel, such as a flipped one, scramble its output too.
  static bool IsUnrelated(const identify::Sample& sample, const ProfilePtr& profile) {
    const std::optional<Expectation> expectation = TryExpect(sample.input, *profile);
    const Tensor& got = sample.reply.outputs.begin()->second;
    if (!expectation || !AreUnrelated(expectation->outputs.front().value, got)) return false;
    const bool is_blank = std::ranges::count(got.bytes(), std::byte{0}) == std::ssize(got.bytes());
    if (is_blank || got.size() > diagnosis::kMostElementsToExplain) return true;
    const Observation seen = {sample.input, profile, sample.reply, *expectation,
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
  LayerTensors tensors_;
};

// Bare bytes, and types that qverify lacks, need the model to say what they are.
bool CanLoad(const Dump& dump, const ModelTensor& tensor) {
  const auto array = dump.arrays.find(tensor.name);
  return array != dump.arrays.end() && (tensor.dtype || array->second.StoredType());
}

// With the types and the shapes that the inputs give them.
std::vector<ModelTensor> OutputsFor(const Layer& layer, const TensorList& inputs) {
  std::vector<ModelTensor> outputs = layer.outputs;
  if (layer.move) {
    const TensorList moved = layer.move(inputs);
    for (size_t place = 0; place < outputs.size(); ++place) {
      outputs[place].dtype = moved[place].dtype();
      outputs[place].shape = moved[place].shape();
    }
    return outputs;
  }
  const Case input = layer.CaseOn(inputs);
  for (size_t place = 0; place < outputs.size(); ++place)
    outputs[place].shape = layer.ShapeOf(input.outputs()[place]);
  return outputs;
}

}  // namespace

std::optional<LayerTensors> LoadLayer(const DumpedRun& run, size_t place) {
  const Layer& layer = run.model.layers[place];
  const auto can_load = [&](const ModelTensor& tensor) { return CanLoad(run.dump, tensor); };
  if (!std::ranges::all_of(layer.inputs, can_load) || !std::ranges::all_of(layer.outputs, can_load))
    return std::nullopt;
  LayerTensors tensors;
  const auto load = [&](const std::vector<ModelTensor>& all, TensorList& into) {
    for (const ModelTensor& tensor : all) {
      const Loaded loaded = Load(run.dump, tensor).value();
      into.push_back(loaded.tensor);
      if (!loaded.fault.empty()) tensors.faults.push_back(loaded.fault);
    }
  };
  load(layer.inputs, tensors.inputs);
  std::string where = run.model.PlaceOf(layer);
  if (!layer.inputs.empty())
    where += fmt::format(", on the input of shape {} in {}",
                         ShapeText(tensors.inputs.front().shape()), run.dump.name);
  load(Within(where, [&] { return OutputsFor(layer, tensors.inputs); }), tensors.outputs);
  return tensors;
}

std::optional<DumpedLayer> Examine(const DumpedRun& run, size_t place, const ProfilePtr& profile) {
  const Layer& layer = run.model.layers[place];
  const std::optional<LayerTensors> tensors =
      layer.is_covered() ? LoadLayer(run, place) : std::nullopt;
  if (!tensors) return std::nullopt;
  DumpedLayer found = Examination(run.model, layer, profile, *tensors).Conclude();
  found.faults.insert(found.faults.begin(), tensors->faults.begin(), tensors->faults.end());
  return found;
}

std::string RoundedBiasNote(const Dump& dump, size_t layers) {
  return fmt::format(
      "{} of the layers in {} fit with the float bias rounded to int32, as ONNX Runtime's "
      "optimizer rounds it. They were judged, and matched to profiles, with that bias.",
      layers, dump.name);
}

}  // namespace qverify::model
