#include "core/operator.h"

#include <algorithm>

#include "core/input_error.h"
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

std::optional<DType> InputSpec::usual_type() const {
  using enum Role;
  if (role == kCodes || role == kWeights) return std::nullopt;
  const bool is_integer =
      role == kBias || role == kZeroPoint || role == kMultiplier || role == kShift;
  return is_integer ? DType::kInt32 : DType::kFloat32;
}

FactSpec FactSpec::Type(std::string_view name) { return {name, NamesOf(kDTypes)}; }

FactSpec FactSpec::TypeOrNone(std::string_view name) {
  FactSpec fact = Type(name);
  fact.words.emplace_back("none");
  return fact;
}

std::string_view Operator::NameOf(Role role, std::string_view of) const {
  const auto found = std::ranges::find_if(inputs, [&](const InputSpec& input) {
    return input.role == role && (of.empty() || input.of == of);
  });
  return found == inputs.end() ? "" : found->name;
}

std::string_view Operator::data_name() const {
  const auto found = std::ranges::find_if(inputs, &InputSpec::is_data);
  return found == inputs.end() ? "" : found->name;
}

Guard TypeGuard(std::string_view fact, bool (*is_allowed)(DType)) {
  Guard::Words types;
  for (const DTypeInfo& info : kDTypes) {
    if (is_allowed(info.dtype)) types.emplace_back(info.name);
  }
  return {std::string(fact), std::move(types)};
}

const Format& Operator::FormatOf(const Arithmetic& arithmetic) const {
  return *std::ranges::find_if(formats, [&](const Format& one) { return one.Has(arithmetic); });
}

Case Operator::Sample(const Format& format) const {
  using enum Role;
  CaseData data = {std::string(name), format.sample_attrs};
  data.attrs.insert(sample_attrs.begin(), sample_attrs.end());
  data.attrs.insert(usual_attrs.begin(), usual_attrs.end());
  for (const auto& [input, role, of] : inputs) {
    if (role == kBias || role >= kMultiplier) continue;
    const DType dtype =
        InputNamed(input).usual_type().value_or(format.sample_codes.value_or(DType::kInt8));
    const Shape shape = role < kBias ? sample_shape : Shape{};
    const double real = role == kLowerBound ? -1 : 1;
    data.inputs.emplace(input, IsFloat(dtype)
                                   ? Tensor::OfFloats(dtype, shape, {real})
                                   : Tensor::OfInts(dtype, shape, {role == kZeroPoint ? 0 : 1}));
  }
  return Case(std::move(data));
}

std::span<const Operator> AllOperators() {
  static const std::vector<Operator> kOperators = [] {
    std::vector<Operator> operators;
    ForEachOperationType([&]<class Op>(std::type_identity<Op>) {
      Operator& op = operators.emplace_back(Op::Record());
      if (op.formats.empty()) op.formats = {{"", typename Op::Arithmetic(), {}, op.usual_profile}};
      op.index = operators.size() - 1;
    });
    return operators;
  }();
  return kOperators;
}

Tensor& DataOf(CaseData& data) {
  return data.inputs.at(std::string(OperatorNamed(data.op).data_name()));
}

const Tensor& DataOf(const CaseData& data) {
  return data.inputs.at(std::string(OperatorNamed(data.op).data_name()));
}

const Operator& OperatorNamed(std::string_view name) {
  return FindNamed(AllOperators(), "operator", name);
}

DType ParseDType(std::string_view name) {
  return FindNamed(kDTypes, "type", Lowercase(name)).dtype;
}

}  // namespace qverify
