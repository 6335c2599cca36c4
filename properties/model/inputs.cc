#include "properties/model/inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "core/formats/model/moves.h"
#include "core/input_error.h"
#include "core/numbers/float_bits.h"
#include "core/operator.h"
#include "core/support/text.h"
#include "properties/generators/layer_data.h"
#include "properties/model/reinterpretation.h"

namespace qverify::model {
namespace {

std::vector<ModelTensor> NeededInputs(const Model& model) {
  std::vector<ModelTensor> needed = model.inputs;
  std::erase_if(needed,
                [&](const ModelTensor& input) { return model.defaulted.contains(input.name); });
  for (const ModelTensor& input : needed) {
    if (!input.dtype)
      throw InputError(model.path, fmt::format("its input {} has a type that qverify lacks",
                                               Quoted(input.name)));
  }
  return needed;
}

// NumPy's reals are float64 unless one asks otherwise, so those are rounded.
Tensor ValuesOf(const ArrayFile& array, const ModelTensor& input) {
  if (IsReal(*input.dtype) && !array.is_bare() && !array.StoredType()) {
    const StoredArray stored = array.ReadAsStored(std::nullopt);
    std::vector<double> values(stored.bytes.size() / sizeof(double));
    if (stored.kind == 'f' && stored.width == sizeof(double) && !values.empty()) {
      std::memcpy(values.data(), stored.bytes.data(), stored.bytes.size());
      return Tensor::OfFloats(*input.dtype, stored.shape, values);
    }
  }
  const bool has_reals = !array.is_bare() && array.ReadAsStored(std::nullopt).kind == 'f';
  if (IsFloat(*input.dtype) || !has_reals) return array.Read(input.dtype);
  return Within(fmt::format("{} takes {} codes, so real numbers must be quantized first",
                            Quoted(input.name), Name(*input.dtype)),
                [&] { return array.Read(input.dtype); });
}

// One tensor for each run that the array holds.
TensorList RunsIn(const ArrayFile& array, const ModelTensor& input) {
  const Tensor values = ValuesOf(array, input);
  if (!input.shape) return {values};
  const std::optional<Shape> shape = FittedShape(values.shape(), *input.shape);
  // With an axis more than the input has, it is a stack, even if it would pass for an open batch.
  const bool has_own_axis = values.rank() == input.shape->size() + 1 && values.rank() > 1;
  if (shape && !has_own_axis) return {values.Reshaped(*shape)};
  const bool is_stack = values.rank() > 1 && values.size() > 0;
  const std::optional<Shape> each =
      is_stack ? FittedShape({values.shape().begin() + 1, values.shape().end()}, *input.shape)
               : std::nullopt;
  if (!each && shape) return {values.Reshaped(*shape)};
  if (!each) {
    throw InputError(array.where(), fmt::format("has shape {}, but the input {} has shape {}",
                                                ShapeText(values.shape()), Quoted(input.name),
                                                PatternText(*input.shape)));
  }
  TensorList runs = SplitEvenly(values, 0, values.shape().front());
  for (Tensor& run : runs) run = run.Reshaped(*each);
  return runs;
}

// Collects arrays until each input has one.
class InputSets {
 public:
  explicit InputSets(const Model& model) : model_(model), needed_(NeededInputs(model)) {}

  void AddFile(const std::string& file) {
    const std::vector<ArrayFile> arrays = ArrayFile::In(file);
    if (arrays.empty()) throw InputError(file, "holds no array");
    // A file such as 1.npy is more likely the first of several inputs than the tensor with that
    // index.
    Model by_names = {.inputs = model_.inputs};
    for (ModelTensor& input : by_names.inputs) input.index.reset();
    const Dump named = MatchArrays(file, by_names);
    const auto is_named = [&](const ModelTensor& input) {
      return named.arrays.contains(input.name);
    };
    for (const ModelTensor& input : model_.inputs) {
      if (!is_named(input)) continue;
      if (model_.defaulted.contains(input.name))
        throw InputError(file, fmt::format("would override the constant {}, which a run cannot",
                                           Quoted(input.name)));
      Add(named.arrays.at(input.name), input);
    }
    if (std::ranges::any_of(needed_, is_named)) return;
    for (const ArrayFile& array : arrays) {
      const auto next = std::ranges::find_if(
          needed_, [&](const ModelTensor& input) { return !open_.contains(input.name); });
      if (next == needed_.end()) throw InputError(file, "is for a model that has no input");
      Add(array, *next);
    }
  }

  std::vector<Tensors> Finish() && {
    for (const ModelTensor& input : needed_) {
      if (!open_.empty() && !open_.contains(input.name))
        throw InputError(fmt::format("no array is given for the input {}", Quoted(input.name)));
    }
    return std::move(sets_);
  }

 private:
  void Add(const ArrayFile& array, const ModelTensor& input) {
    const TensorList runs = RunsIn(array, input);
    const size_t count = open_.empty() ? runs.size() : open_.begin()->second.size();
    if (runs.size() != count)
      throw InputError(array.where(), fmt::format("holds {} input{}, but the array before it {}",
                                                  runs.size(), runs.size() == 1 ? "" : "s", count));
    if (!open_.emplace(input.name, runs).second)
      throw InputError(
          array.where(),
          fmt::format("gives {} again, before every other input has an array", Quoted(input.name)));
    if (open_.size() < needed_.size()) return;
    for (size_t run = 0; run < count; ++run) {
      Tensors& set = sets_.emplace_back();
      for (const auto& [name, tensors] : open_) set.emplace(name, tensors[run]);
    }
    open_.clear();
  }

  const Model& model_;
  std::vector<ModelTensor> needed_;
  std::map<std::string, TensorList> open_;
  std::vector<Tensors> sets_;
};

// The reals that the first layer's codes cover, if that quantizes the input. Or else -1 to 1.
std::pair<double, double> RealRangeOf(const Model& model, const ModelTensor& input) {
  for (const Layer& layer : model.layers) {
    if (!layer.is_covered() || layer.inputs.size() != 1 || layer.inputs.front().name != input.name)
      continue;
    const Case first = layer.UsualCase();
    const Tensor* scale = first.Find(first.op().NameOf(Role::kScale));
    const Tensor* zero_point = first.Find(first.op().NameOf(Role::kZeroPoint));
    if (scale == nullptr || scale->size() != 1) continue;
    if (const DType codes = first.outputs().front().dtype; IsSmallFloat(codes)) {
      const double top = DecodeFloat(codes, FormatOf(codes).largest()) * scale->FloatAt(0);
      return IsSigned(codes) ? std::pair(-top, top) : std::pair(0.0, 1.0);
    }
    const auto real = [&](int64_t code) {
      return (static_cast<double>(code) - (zero_point == nullptr ? 0 : zero_point->FloatAt(0))) *
             scale->FloatAt(0);
    };
    return {real(first.levels().min), real(first.levels().max)};
  }
  return {-1, 1};
}

}  // namespace

std::vector<Tensors> ReadInputs(const Model& model, const std::vector<std::string>& files) {
  InputSets sets(model);
  for (const std::string& file : files) sets.AddFile(file);
  return std::move(sets).Finish();
}

// A wide integer is a token or a mask, and 0 and 1 suit both.
Tensors NoiseFor(const Model& model, uint64_t seed, uint64_t index) {
  Dice dice(seed, index);
  Tensors noise;
  for (const ModelTensor& input : NeededInputs(model)) {
    if (!input.shape)
      throw InputError(model.path, fmt::format("does not state the shape of {}; give --input",
                                               Quoted(input.name)));
    const DType dtype = *input.dtype;
    const Shape shape = FilledIn(*input.shape);
    const Tensor like(dtype, shape, std::vector<std::byte>(ElementCount(shape) * Bytes(dtype)));
    if (IsSmallFloat(dtype)) {
      const FloatFormat& format = FormatOf(dtype);
      noise[input.name] = FilledWithBits(like, [&](size_t) {
        const double magnitude = DecodeFloat(format, dice.UpTo(format.largest()));
        return EncodeFloat(format, dice.Chance(1, 2) ? -magnitude : magnitude);
      });
      continue;
    }
    if (!IsFloat(dtype)) {
      noise[input.name] =
          DrawCodesLike(like, Bits(dtype) <= 16 ? RangeOf(dtype) : IntRange{0, 1}, dice);
      continue;
    }
    const auto [low, high] = RealRangeOf(model, input);
    noise[input.name] = FilledWithBits(
        like, [&](size_t) { return EncodeFloat(dtype, low + (high - low) * dice.Fraction()); });
  }
  return noise;
}

Tensors InputsOf(const DumpedRun& run) {
  Tensors inputs;
  if (!run.model.overridden.empty())
    throw InputError(run.dump.name, "overrides a constant, which a run cannot");
  for (const ModelTensor& input : NeededInputs(run.model)) {
    const std::optional<Loaded> loaded = Load(run.dump, input);
    if (!loaded)
      throw InputError(run.dump.name,
                       fmt::format("lacks the model's input {}; give --input", Quoted(input.name)));
    inputs[input.name] = loaded->tensor;
  }
  return inputs;
}

}  // namespace qverify::model
