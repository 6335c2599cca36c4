#include "properties/model/two_dumps.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "core/input_error.h"
#include "core/support/text.h"
#include "properties/model/any_numbers.h"
#include "properties/model/likeness.h"
#include "properties/model/output_changes.h"
#include "properties/model/reinterpretation.h"

namespace qverify::model {
namespace {

// Where the model states none: that of the arrays, if they have the same, or are int8 and uint8.
std::optional<DType> SharedType(const ArrayFile& first, const ArrayFile& second) {
  if (first.is_bare() || second.is_bare()) return (first.is_bare() ? second : first).StoredType();
  const std::optional<DType> one = first.StoredType();
  const std::optional<DType> other = second.StoredType();
  return one && other && (one == other || OtherByteType(*one) == other) ? one : std::nullopt;
}

}  // namespace

std::optional<TensorComparison> CompareTensor(const Dump& first, const Dump& second,
                                              const ModelTensor& tensor) {
  if (!first.arrays.contains(tensor.name) || !second.arrays.contains(tensor.name))
    return std::nullopt;
  // Where the model states no type or shape, the second dump must follow the first.
  ModelTensor described = tensor;
  const ArrayFile& in_first = first.arrays.at(tensor.name);
  const ArrayFile& in_second = second.arrays.at(tensor.name);
  if (!described.dtype) described.dtype = SharedType(in_first, in_second);
  if (!described.dtype)
    return TensorComparison{{CompareAnyNumbers(in_first, in_second, tensor), /*is_real=*/true}};
  const Loaded one = Load(first, described).value();
  if (one.tensor.rank() > 1) described.shape = one.tensor.shape();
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
  // A few elements that differ widely may lie near by chance.
  constexpr size_t kFewestElements = 16;
  for (const Reinterpretation& reading : ReinterpretationsOf(aligned, /*type_is_guessed=*/false)) {
    if (aligned.size() < kFewestElements || aligned == one.tensor) break;
    const Tensor read = reading.Apply(aligned);
    if (!AreNear(one.tensor, read)) continue;
    aligned = read;
    if (!reading.Fault().empty()) {
      comparison.faults.push_back(fmt::format("Beside {}, {} in {} {}", first.name,
                                              Quoted(tensor.name), second.name, reading.Fault()));
    }
    break;
  }
  comparison.distance = DistanceBetween(one.tensor, aligned, tensor.step);
  if (LabelOf(aligned)) comparison.labels_differ = LabelOf(one.tensor) != LabelOf(aligned);
  return comparison;
}

bool InputsDiffer(const DumpedRun& first, const DumpedRun& second, Report& report) {
  std::vector<std::string> differences;
  for (const ModelTensor& input : first.model.inputs) {
    const std::optional<TensorComparison> comparison =
        CompareTensor(first.dump, second.dump, input);
    if (first.model.overridden.contains(input.name) !=
        second.model.overridden.contains(input.name)) {
      differences.push_back("only one overrides " + Quoted(input.name));
    } else if (comparison && comparison->distance.differing() > 0) {
      differences.push_back(fmt::format("{} differs in {} of {} elements", Quoted(input.name),
                                        comparison->distance.differing(),
                                        comparison->distance.elements.elements));
    }
    if (comparison) AppendAll(comparison->faults, report.bad_dumps);
  }
  for (const std::string& difference : differences)
    report.bad_dumps.push_back("The runs had different inputs: " + difference);
  return !differences.empty();
}

OutputChanges CompareOutputs(const DumpedRun& first, const DumpedRun& second, Report& report) {
  OutputChanges changes = {.inputs = 1};
  const Histogram& all = changes.distance.elements;
  std::vector<std::string> missing;
  for (const ModelTensor& output : first.model.outputs) {
    const std::optional<TensorComparison> comparison =
        CompareTensor(first.dump, second.dump, output);
    if (comparison) {
      changes.distance += comparison->distance;
      if (&output == &first.model.outputs.front())
        changes.labels_differ = comparison->labels_differ;
    } else {
      missing.push_back(Quoted(output.name));
    }
  }
  if (!missing.empty()) {
    report.unjudged.push_back(
        fmt::format("a dump lacks the model's output {}{}", missing.front(),
                    missing.size() > 1 ? fmt::format(" and {} more", missing.size() - 1) : ""));
  } else if (all.elements == 0) {
    report.unjudged.emplace_back("the outputs are empty");
  }
  if (all.differing() > 0) {
    report.scope.push_back(
        fmt::format("the outputs differ in {} of {} elements", all.differing(), all.elements));
  } else if (all.elements == 0) {
    report.scope.emplace_back("the outputs were not compared");
  } else {
    report.scope.emplace_back(missing.empty() ? "the outputs agree"
                                              : "only some outputs were compared");
  }
  changes.outputs_differ = all.differing() > 0 ? 1 : 0;
  return changes;
}

}  // namespace qverify::model
