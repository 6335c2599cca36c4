#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/case.h"
#include "core/operator.h"

namespace qverify {

[[noreturn]] void BadInput(std::string_view input, std::string_view problem);
[[noreturn]] void BadAttr(std::string_view attr, std::string_view problem);

// Reads the fields of a CaseData for an operator's validate(). Every method throws an InputError
// that names the field. An attribute that takes its default is written back into the data.
class Validator {
 public:
  // Refuses inputs and attributes that the operator does not have.
  Validator(const Operator& op, CaseData& data);

  bool HasInput(std::string_view name) const { return data_.inputs.contains(name); }
  bool HasAttr(std::string_view name) const { return data_.attrs.contains(name); }

  const Tensor& Input(std::string_view name) const;
  // An input of real data, which a small float is not.
  const Tensor& FloatInput(std::string_view name) const;
  const Tensor& IntInput(std::string_view name) const;
  // An integer input of at most 16 bits.
  const Tensor& CodesInput(std::string_view name) const;
  const Tensor& InputOfType(std::string_view name, DType dtype) const;
  // A float input without NaN or infinity.
  const Tensor& FiniteInput(std::string_view name) const;
  // A float input, which may also be one of the two small floats that serve as scales.
  const Tensor& ScaleInput(std::string_view name) const;
  void RequireFinite(std::string_view name) const;
  // The optional float32 scalar "tensor_scale", with the fact "has_tensor_scale".
  std::optional<Tensor> TensorScale();
  // The zero point of small floats. Absent if there is none, or if it is the integer 0.
  std::optional<Tensor> FloatZeroPoint(std::string_view name, DType dtype) const;
  // An integer input within `range`, which is described as `range_name`.
  const Tensor& BoundedInput(std::string_view name, IntRange range,
                             std::string_view range_name) const;
  // The zero point of data of type `dtype`, or a scalar 0 if there is none.
  Tensor ZeroPoint(std::string_view name, DType dtype) const;
  // Of those that are present.
  void RequireScalars(const std::vector<std::string_view>& names) const;
  void RequireSameShape(std::string_view name, std::string_view other) const;

  // Without a `fallback`, the attribute is required.
  template <class T>
  T& Get(std::string_view name, std::optional<T> fallback = std::nullopt) {
    if (!HasAttr(name)) {
      if (!fallback) BadAttr(name, "is required");
      data_.attrs.emplace(name, *fallback);
    }
    return std::get<T>(data_.attrs.find(name)->second);
  }
  int64_t Int(std::string_view name, IntRange range, std::optional<int64_t> fallback = {});
  float FiniteNumber(std::string_view name, std::optional<float> fallback = {});
  std::vector<int64_t> IntList(std::string_view name, IntRange range, size_t length,
                               std::optional<int64_t> each_by_default = {});
  // One of `choices`, in any letter case. The first is the default.
  std::string_view Word(std::string_view name, const std::vector<std::string_view>& choices);
  // An attribute that names a type.
  DType Type(std::optional<DType> fallback = {}, std::string_view name = "dtype");
  // The attributes "qmin" and "qmax", which lie within `limits`.
  IntRange Levels(IntRange limits, std::optional<IntRange> fallback = {});
  // The attributes "dtype", "qmin" and "qmax".
  Codes OutputCodes(std::optional<DType> fallback = {});

  // Checks the shapes of those `parameters` that are present against the input "x" and the
  // attributes "axis" and "block_size". That marks the case as elementwise, and adds the facts
  // "granularity", "input" and "elements".
  Placement Place(const std::vector<std::string_view>& parameters);

  // For an operator that works out a scale for each block: reads "axis" and "block_size".
  Placement PlaceBlocks(int64_t usual_block_size);

  // The scales, or else the multiplier and shift, and the output zero point.
  Rescaling ReadRescaling(DType output, bool has_kernel_scale) const;

  void AddOutput(std::string_view name, DType dtype, const Shape& shape);
  void AddFact(std::string_view name, Fact value) { meaning_.facts[name] = value; }
  void AddFlag(std::string_view name, bool value) {
    meaning_.facts[name] = value ? "true" : "false";
  }
  // The type of an input, or "none".
  void AddTypeFact(std::string_view name, std::string_view input);

  void SetChannelAxis(size_t axis) { meaning_.channel_axis = axis; }
  // For an operator that has no "qmin" and "qmax".
  void SetLevels(IntRange levels) { meaning_.levels = levels; }

  CaseMeaning Finish(Operation operation) &&;

 private:
  size_t Axis(size_t rank);

  CaseData& data_;
  CaseMeaning meaning_;
};

}  // namespace qverify
