#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/guard.h"
#include "core/operations.h"
#include "core/tensor.h"

namespace qverify {

struct Format;
struct Operator;

using Attr = std::variant<bool, int64_t, float, std::string, std::vector<int64_t>>;
using Attrs = std::map<std::string, Attr, std::less<>>;

// For example "8", "NHWC" or "[2, 1]".
std::string AttrText(const Attr& attr);

// A case as it is written: by names, and not yet known to make sense.
struct CaseData {
  std::string op;
  Attrs attrs;
  Tensors inputs;

  bool operator==(const CaseData&) const = default;
};

// A hash that is the same on every machine.
uint64_t Digest(const CaseData& data);

struct OutputSpec {
  std::string_view name;
  DType dtype;
  Shape shape;
};

// What validation makes of a CaseData.
struct CaseMeaning {
  Operation operation;
  std::vector<OutputSpec> outputs;
  Facts facts;
  // Each element of its first output depends on the same element of its data, and on no other.
  bool is_elementwise = false;
  Placement placement;  // Of the parameters; or of the scales, if it works them out for blocks.
  std::optional<size_t> channel_axis;  // Of the first output, for an operator with weights.
  IntRange levels;                     // Of the grid on which its codes or results lie.
};

// An operator, its attributes and its inputs, known to be valid.
class Case {
 public:
  // Throws InputError, naming the field.
  explicit Case(CaseData data);
  static std::optional<Case> IfValid(CaseData data);

  const Operator& op() const { return *op_; }
  // As given, with every default attribute spelled out.
  const CaseData& data() const { return data_; }
  const Operation& operation() const { return meaning_.operation; }
  const std::vector<OutputSpec>& outputs() const { return meaning_.outputs; }
  const Facts& facts() const { return meaning_.facts; }
  const Format& format() const;
  bool is_elementwise() const { return meaning_.is_elementwise; }
  Placement placement() const { return meaning_.placement; }
  // Its first output has a code for each element of the data, and its second a scale for each
  // block.
  bool scales_blocks() const {
    return !is_elementwise() && placement().granularity == Granularity::kBlock;
  }
  std::optional<size_t> channel_axis() const { return meaning_.channel_axis; }
  IntRange levels() const { return meaning_.levels; }
  // Null if the case has no input of that name.
  const Tensor* Find(std::string_view input) const;

  // The same case, misread as `operation`: what a faulty kernel might make of it. Its outputs and
  // facts stay, and nothing is validated.
  Case MisreadAs(Operation operation) const;
  // If so, data() and placement() no longer describe operation().
  bool is_misread() const { return is_misread_; }

 private:
  CaseData data_;
  const Operator* op_;
  CaseMeaning meaning_;
  bool is_misread_ = false;
};

// The attributes without which it would be another case, or none.
Attrs TellingAttrs(const CaseData& data);

}  // namespace qverify
