#include "core/operator.h"

#include <algorithm>
#include <array>

#include "core/input_error.h"
#include "core/operators/operators.h"
#include "core/support/text.h"

namespace qverify {
namespace {

template <class Items>
const auto& FindNamed(const Items& items, std::string_view kind, std::string_view name) {
  const auto found = std::ranges::find(items, name, &Items::value_type::name);
  if (found == items.end()) throw InputError(UnknownChoice(kind, name, NamesOf(items)));
  return *found;
}

}  // namespace

const InputSpec& Operator::InputNamed(std::string_view input) const {
  return FindNamed(inputs, "input", input);
}

const AttrSpec& Operator::AttrNamed(std::string_view attr) const {
  return FindNamed(attrs, "attribute", attr);
}

std::span<const Operator> AllOperators() {
  static const std::array kOperators = {
      QuantizeOperator(),      DequantizeOperator(),    RequantizeOperator(),
      ChooseQParamsOperator(), MinMaxOperator(),        MinMaxGradOperator(),
      FakeQuantOperator(),     FakeQuantGradOperator(), TransposedConvOperator(),
  };
  return kOperators;
}

const Operator& OperatorNamed(std::string_view name) {
  return FindNamed(AllOperators(), "operator", name);
}

DType ParseDType(std::string_view name) {
  return FindNamed(kDTypes, "type", Lowercase(name)).dtype;
}

}  // namespace qverify
