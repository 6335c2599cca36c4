#include "properties/model/two_dumps.h"

#include <fmt/format.h>

#include "core/input_error.h"
#include "core/text.h"
#include "properties/model/likeness.h"
#include "properties/model/reading.h"

namespace qverify::model {

std::optional<TensorComparison> CompareTensor(const Dump& first, const Dump& second,
                                              const ModelTensor& tensor) {
  if (!first.arrays.contains(tensor.name) || !second.arrays.contains(tensor.name))
    return std::nullopt;
  // Where the model states no type or shape, the second dump must follow the first.
  ModelTensor described = tensor;
  for (const Dump* dump : {&first, &second}) {
    if (!described.dtype) described.dtype = dump->arrays.at(tensor.name).StoredType();
  }
  if (!described.dtype) return std::nullopt;
  const Loaded one = Load(first, described).value();
  if (one.tensor.rank() > 1 || !described.shape) described.shape = one.tensor.shape();
  const Loaded other = Load(second, described).value();
  if (other.tensor.size() != one.tensor.size()) {
    throw InputError(fmt::format("the tensor {} has shape {} in {}, but {} in {}",
                                 Quoted(tensor.name), ShapeText(one.tensor.shape()), first.name,
                                 ShapeText(other.tensor.shape()), second.name));
  }

  TensorComparison comparison;
  if (!one.fault.empty())
    comparison.faults.push_back(fmt::format("In {}, {}", first.name, one.fault));
  if (!other.fault.empty())
    comparison.faults.push_back(fmt::format("In {}, {}", second.name, other.fault));
  Tensor aligned = other.tensor.Reshaped(one.tensor.shape());
  for (const Reading& reading : ReadingsOf(aligned, /*type_is_guessed=*/false)) {
    const Tensor read = reading.Apply(aligned);
    if (!AreNear(one.tensor, read)) continue;
    aligned = read;
    if (!reading.Fault().empty()) {
      comparison.faults.push_back(fmt::format("Beside {}, {} in {} {}", first.name,
                                              Quoted(tensor.name), second.name, reading.Fault()));
    }
    break;
  }
  comparison.differences.Add(one.tensor, aligned);
  return comparison;
}

}  // namespace qverify::model
