// An operator's record: what its cases may hold. Generic code asks it for the role of an input, and
// never for a name. core/operators/ has the records.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/case.h"
#include "core/dtype.h"
#include "core/operations.h"

namespace qverify {

class Validator;

// What an input is to its operator.
enum class Role : uint8_t {
  kReals,  // This and kCodes are data.
  kCodes,
  kWeights,
  kGradients,
  kBias,
  kScale,  // This and the rest are parameters of a tensor.
  kZeroPoint,
  kLowerBound,
  kUpperBound,
  kMultiplier,  // With the shift, it stands in for the scales.
  kShift,
  kTensorScale,  // A scalar that multiplies the scales of all blocks.
};

struct InputSpec {
  bool is_data() const { return role <= Role::kCodes; }
  // Whether it has an element for each element of an elementwise output.
  bool lies_along_data() const { return is_data() || role == Role::kGradients; }
  // The type that a bare number or list stands for. Codes and weights have none.
  std::optional<DType> usual_type() const;

  std::string_view name;
  Role role;
  std::string_view of;  // For a parameter, the input or output that it describes.
};

// In the order of Attr's alternatives.
enum class AttrKind : uint8_t { kBool, kInt, kFloat, kText, kIntList };

struct AttrSpec {
  std::string_view name;
  AttrKind kind;
  std::string_view entries;  // What those of a list are, such as "height, width".
};

// Something that every case of an operator has, and by which a profile's rules may choose.
struct FactSpec {
  static FactSpec Flag(std::string_view name) { return {name, {"false", "true"}}; }
  static FactSpec Granularity() { return {"granularity", {"tensor", "axis", "block"}}; }
  static FactSpec Type(std::string_view name);
  static FactSpec TypeOrNone(std::string_view name);

  std::string_view name;
  std::vector<std::string_view> words;  // What it can be. Empty for a number.
};

// Those cases of an operator that one type of arithmetic computes. Integer codes and small floats
// have few knobs in common, so each is a format of `quantize`. Most operators have only one.
struct Format {
  std::string_view name;  // As the key `format` of a rule gives it. Empty if it is the only one.
  Arithmetic default_arithmetic;
  Condition cases;  // At most one guard, on a fact that is a type.
  std::string_view usual_profile;
  // What `identify` names, whether or not a built-in profile fits.
  std::vector<std::string_view> telling_knobs;
  // What its sample has in place of the operator's usual ones.
  Attrs sample_attrs;
  std::optional<DType> sample_codes;

  bool Has(const Arithmetic& arithmetic) const {
    return arithmetic.index() == default_arithmetic.index();
  }
};

// A guard that the fact is one of the types for which `is_allowed` holds.
Guard TypeGuard(std::string_view fact, bool (*is_allowed)(DType));

struct Operator {
  // These throw InputError, listing the choices.
  const InputSpec& InputNamed(std::string_view input) const;
  const AttrSpec& AttrNamed(std::string_view attr) const;

  // The name of the first input with that role; with `of`, among the parameters of that tensor.
  // Empty if there is none.
  std::string_view NameOf(Role role, std::string_view of = "") const;
  // The name of the first input that is data, which the docs call x. Empty if there is none.
  std::string_view data_name() const;
  bool Has(Role role) const { return !NameOf(role).empty(); }

  // A case of one element, which has every output and takes no short cut through the formulas.
  Case Sample(const Format& format) const;
  Case Sample() const { return Sample(formats.front()); }
  // The arithmetic must be one of this operator's.
  const Format& FormatOf(const Arithmetic& arithmetic) const;

  std::string_view name;
  std::vector<InputSpec> inputs;
  std::vector<AttrSpec> attrs;
  std::vector<FactSpec> facts;
  Operation (*validate)(Validator&);

  // The built-in profile that defines the most inputs. It serves where the user names none.
  std::string_view usual_profile;
  // What --set and the Python functions take for granted.
  Attrs usual_attrs;
  DType usual_codes = DType::kInt8;
  // What Sample() needs besides those.
  Attrs sample_attrs;
  Shape sample_shape = {1, 1, 1, 1};

  // What the body of a rule may count. Empty if results cannot depend on position.
  std::vector<std::string_view> body_units;
  // The operator whose tables it takes from a profile file that has none of its own.
  std::string_view follows;
  // For a gradient, the operator that it differentiates.
  std::string_view gradient_of;
  // Each output depends on one code of each data input and on no other, in a way that need not be
  // monotone. Proofs and bounds then go through every code, or every pair.
  bool is_tabular = false;
  // The products that reach an output. Null for an operator that has no weights.
  int64_t (*multiply_adds)(const Case&) = nullptr;

  // If a record has none, AllOperators() gives it one for all its cases.
  std::vector<Format> formats;
  size_t index = 0;  // In the list. AllOperators() fills it in.
};

std::span<const Operator> AllOperators();
// Throws InputError, listing the choices.
const Operator& OperatorNamed(std::string_view name);

// The input that Operator::data_name() names, which must be there.
Tensor& DataOf(CaseData& data);
const Tensor& DataOf(const CaseData& data);

// The type of that name, in any letter case. Throws InputError, listing the choices.
DType ParseDType(std::string_view name);

}  // namespace qverify
