// The table of operators: what each one's cases may hold. core/operators/ has the rows.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/dtype.h"
#include "core/operations.h"

namespace qverify {

class Validator;

struct InputSpec {
  std::string_view name;
  // The type that a bare number or list stands for. Quantized data has none.
  std::optional<DType> usual_type;
};

// In the order of Attr's alternatives.
enum class AttrKind : uint8_t { kBool, kInt, kFloat, kText, kIntList };

struct AttrSpec {
  std::string_view name;
  AttrKind kind;
};

struct Operator {
  std::string_view name;
  std::vector<InputSpec> inputs;
  std::vector<AttrSpec> attrs;
  // The facts that its cases have, by which a profile's rules may choose.
  std::vector<std::string_view> facts;
  Arithmetic default_arithmetic;
  Operation (*validate)(Validator&);
  // What the body of a rule may count. Empty if results cannot depend on position.
  std::vector<std::string_view> body_units;

  // These throw InputError, listing the choices.
  const InputSpec& InputNamed(std::string_view input) const;
  const AttrSpec& AttrNamed(std::string_view attr) const;
};

std::span<const Operator> AllOperators();

// Throws InputError, listing the choices.
const Operator& OperatorNamed(std::string_view name);

// The type of that name, in any letter case. Throws InputError, listing the choices.
DType ParseDType(std::string_view name);

}  // namespace qverify
