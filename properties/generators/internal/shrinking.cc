#include "properties/generators/internal/shrinking.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <utility>

#include "core/input_error.h"
#include "core/numbers/float_bits.h"
#include "core/operator.h"
#include "properties/generators/internal/numbers.h"
#include "properties/generators/internal/parameters.h"
#include "properties/generators/internal/tensor_edits.h"

namespace qverify::generators {
namespace {

using Names = std::initializer_list<std::string_view>;

// Calls `edit` on each of those inputs that is present and is not a scalar.
void EditArrays(CaseData& data, Names names, const std::function<Tensor(const Tensor&)>& edit) {
  for (const std::string_view name : names) {
    const auto found = data.inputs.find(name);
    if (found != data.inputs.end() && found->second.rank() > 0) found->second = edit(found->second);
  }
}

void EditData(CaseData& data, const std::function<Tensor(const Tensor&)>& edit) {
  for (const InputSpec& input : OperatorNamed(data.op).inputs) {
    if (input.lies_along_data()) EditArrays(data, {input.name}, edit);
  }
}

const Tensor* FindScalar(const CaseData& data, std::string_view name) {
  const auto found = data.inputs.find(name);
  return found != data.inputs.end() && found->second.rank() == 0 ? &found->second : nullptr;
}

std::optional<int64_t> IntAttr(const CaseData& data, std::string_view name) {
  const auto found = data.attrs.find(name);
  if (found == data.attrs.end()) return std::nullopt;
  return std::get<int64_t>(found->second);
}

const Shape& DataShape(const CaseData& data) { return DataOf(data).shape(); }

// Counted from the front.
std::optional<size_t> ParameterAxis(const CaseData& data) {
  const std::optional<int64_t> axis = IntAttr(data, "axis");
  if (!axis) return std::nullopt;
  const auto rank = static_cast<int64_t>(DataShape(data).size());
  return static_cast<size_t>((*axis + rank) % rank);
}

void KeepAlong(CaseData& data, Names parameters, size_t axis, const std::vector<int64_t>& kept) {
  const bool on_parameter_axis = ParameterAxis(data) == axis;
  const std::optional<int64_t> block_size = IntAttr(data, "block_size");
  EditData(data, [&](const Tensor& x) { return Gathered(x, axis, kept); });
  EditArrays(data, parameters, [&](const Tensor& parameter) {
    if (!block_size) return on_parameter_axis ? Gathered(parameter, 0, kept) : parameter;
    if (!on_parameter_axis) return Gathered(parameter, axis, kept);
    std::vector<int64_t> blocks;
    for (size_t i = 0; i < kept.size(); i += static_cast<size_t>(*block_size)) {
      blocks.push_back(kept[i] / *block_size);
    }
    return Gathered(parameter, axis, blocks);
  });
}

// Keeps some positions of every block.
void KeepInBlocks(CaseData& data, const std::vector<int64_t>& kept) {
  const size_t axis = *ParameterAxis(data);
  const int64_t block_size = *IntAttr(data, "block_size");
  std::vector<int64_t> positions = Sequence(0, DataShape(data)[axis]);
  std::erase_if(positions,
                [&](int64_t at) { return !std::ranges::binary_search(kept, at % block_size); });
  EditData(data, [&](const Tensor& x) { return Gathered(x, axis, positions); });
  data.attrs["block_size"] = static_cast<int64_t>(kept.size());
}

// Folds `axis` into the one after it, or drops it if it is the last and has one position.
void RemoveAxis(CaseData& data, Names parameters, size_t axis) {
  const std::optional<size_t> parameter_axis = ParameterAxis(data);
  const auto remove = [&](const Tensor& tensor) {
    Shape shape = tensor.shape();
    if (axis + 1 < shape.size()) shape[axis + 1] *= shape[axis];
    shape.erase(shape.begin() + static_cast<ptrdiff_t>(axis));
    return tensor.Reshaped(shape);
  };
  if (data.attrs.contains("block_size")) EditArrays(data, parameters, remove);
  EditData(data, remove);
  if (parameter_axis) {
    data.attrs["axis"] = static_cast<int64_t>(*parameter_axis - (axis < *parameter_axis ? 1 : 0));
  }
}

}  // namespace

Shrinking::Shrinking(Case failing, Predicate still_fails, size_t max_calls)
    : best_(std::move(failing)),
      still_fails_(std::move(still_fails)),
      calls_left_(max_calls),
      tried_({Digest(best_.data())}) {}

bool Shrinking::TryEdit(const std::function<void(CaseData&)>& edit) {
  if (exhausted()) return false;
  std::optional<Case> candidate;
  try {
    CaseData edited = data();
    edit(edited);
    candidate.emplace(std::move(edited));
  } catch (const InputError&) {
    // Moves are proposed freely, and validation is their filter.
    return false;
  }
  if (!tried_.insert(Digest(candidate->data())).second) return false;
  --calls_left_;
  if (!still_fails_(*candidate)) return false;
  best_ = std::move(*candidate);
  ++successes_;
  return true;
}

void ShrinkDimension(Shrinking& shrinking, int64_t extent, const KeepPositions& keep) {
  const auto try_without = [&](int64_t begin, int64_t end) {
    std::vector<int64_t> kept = Sequence(0, extent);
    kept.erase(kept.begin() + begin, kept.begin() + end);
    if (!shrinking.TryEdit([&](CaseData& data) { keep(data, kept); })) return false;
    extent -= end - begin;
    return true;
  };
  if (extent < 2 || try_without(1, extent)) return;
  // Removing a power of two keeps the rest in its place within a vector.
  for (auto cut = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(extent))); cut > 0;) {
    const bool removed = cut < extent && (try_without(extent - cut, extent) || try_without(0, cut));
    if (!removed) cut /= 2;
  }
  // The fault may need both ends.
  while (extent > 2 && (try_without(1, extent - 1) || try_without(1, (extent + 1) / 2))) continue;
}

void ShrinkToScalars(Shrinking& shrinking, Names parameters) {
  const auto first = [](const Tensor& tensor) {
    return tensor.size() > 0 ? ElementOf(tensor, 0) : tensor;
  };
  const bool all_at_once = shrinking.TryEdit([&](CaseData& data) {
    EditArrays(data, parameters, first);
    data.attrs.erase("axis");
    data.attrs.erase("block_size");
  });
  if (all_at_once) return;
  for (const std::string_view name : parameters) {
    shrinking.TryEdit([&](CaseData& data) { EditArrays(data, {name}, first); });
  }
}

void ShrinkElementwise(Shrinking& shrinking, Names parameters) {
  ShrinkToScalars(shrinking, parameters);
  for (size_t axis = DataShape(shrinking.data()).size(); axis-- > 0;) {
    if (DataShape(shrinking.data()).size() == 1) break;
    shrinking.TryEdit([&](CaseData& data) { RemoveAxis(data, parameters, axis); });
  }
  for (size_t axis = 0; axis < DataShape(shrinking.data()).size(); ++axis) {
    ShrinkDimension(shrinking, DataShape(shrinking.data())[axis],
                    [&](CaseData& data, const std::vector<int64_t>& kept) {
                      KeepAlong(data, parameters, axis, kept);
                    });
  }
  if (const std::optional<size_t> axis = ParameterAxis(shrinking.data())) {
    shrinking.TryEdit([&](CaseData& data) { data.attrs["axis"] = static_cast<int64_t>(*axis); });
    const int64_t block_size = IntAttr(shrinking.data(), "block_size").value_or(0);
    if (block_size <= DataShape(shrinking.data())[*axis])
      ShrinkDimension(shrinking, block_size, KeepInBlocks);
  }
}

void ShrinkByDividing(Shrinking& shrinking, std::string_view dividend, std::string_view divisor) {
  const Tensor* scalar = FindScalar(shrinking.data(), divisor);
  if (scalar == nullptr || !std::isnormal(scalar->FloatAt(0))) return;
  const double whole = scalar->FloatAt(0);
  // Where the divisor's significand matters, its power of two can still go.
  for (const double factor : {whole, PowerOfTwo(Exponent(whole))}) {
    const bool done = factor == 1 || shrinking.TryEdit([&](CaseData& data) {
      std::vector<double> values = data.inputs.find(dividend)->second.Floats();
      for (double& value : values) value /= factor;
      SetFloats(data.inputs, dividend, values);
      SetFloats(data.inputs, divisor, {whole / factor});
    });
    if (done) return;
  }
}

void ShrinkByMultiplying(Shrinking& shrinking, std::string_view codes, std::string_view scale) {
  const Tensor* scalar = FindScalar(shrinking.data(), scale);
  if (scalar == nullptr || !std::isnormal(scalar->FloatAt(0))) return;
  const double old_scale = scalar->FloatAt(0);
  for (int exponent = 0; exponent >= -8 && PowerOfTwo(exponent) > std::fabs(old_scale);
       --exponent) {
    const bool done = shrinking.TryEdit([&](CaseData& data) {
      std::vector<int64_t> values = data.inputs.find(codes)->second.Ints();
      const double factor = old_scale / PowerOfTwo(exponent);
      for (int64_t& value : values) value = std::llround(static_cast<double>(value) * factor);
      SetInts(data.inputs, codes, values);
      SetFloats(data.inputs, scale, {PowerOfTwo(exponent)});
    });
    if (done) return;
  }
}

void ShrinkBySubtracting(Shrinking& shrinking, std::string_view codes,
                         std::string_view zero_point) {
  const Tensor* scalar = FindScalar(shrinking.data(), zero_point);
  if (scalar == nullptr || IsFloat(shrinking.data().inputs.find(codes)->second.dtype())) return;
  const int64_t offset = scalar->IntAt(0);
  shrinking.TryEdit([&](CaseData& data) {
    std::vector<int64_t> values = data.inputs.find(codes)->second.Ints();
    for (int64_t& value : values) value = SaturatingSum(value, -offset);
    SetInts(data.inputs, codes, values);
    SetInts(data.inputs, zero_point, {0});
  });
}

}  // namespace qverify::generators
