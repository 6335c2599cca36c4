// The ways in which a dump may hold a tensor other than as the model has it.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/formats/model/dump.h"
#include "core/model.h"
#include "core/tensor.h"

namespace qverify::model {

struct Reinterpretation {
  enum class Layout : uint8_t {
    kSame,
    kChannelsFirst,  // The dump has its last axis second.
    kChannelsLast,   // The dump has its second axis last.
  };
  enum class Codes : uint8_t {
    kSame,
    kOffset,     // They are 128 too high, or too low.
    kOtherType,  // The same, and the tensor really has the other 8-bit type.
  };

  Layout layout = Layout::kSame;
  Codes codes = Codes::kSame;

  // The tensor as it should have been, if the dump is to be read in this way.
  Tensor Apply(const Tensor& dumped) const;

  // For example "has a swapped layout, ...". Empty for the plain reading.
  std::string Fault() const;
};

// Those that could apply, the plain one first. `type_is_guessed` if no model states the type.
std::vector<Reinterpretation> ReinterpretationsOf(const Tensor& dumped, bool type_is_guessed);

// uint8 for int8, and int8 for uint8.
std::optional<DType> OtherByteType(DType dtype);

// `shape` made to meet the pattern, by putting in or leaving out axes of one element, or by folding
// a vector. Absent if it cannot be.
std::optional<Shape> FittedShape(const Shape& shape, const Shape& pattern);

// Absent unless the model fixes the shape. Throws InputError.
std::optional<size_t> ElementsOf(const ModelTensor& tensor);

struct Loaded {
  Tensor tensor;
  std::string fault;  // What its shape alone shows to be wrong. That has been put right.
};

// In the model's type, and as far as it is known, its shape. Absent if the dump lacks the tensor.
// Throws InputError if the array cannot be that tensor.
std::optional<Loaded> Load(const Dump& dump, const ModelTensor& tensor);

}  // namespace qverify::model
