#include "core/case.h"

#include <utility>

#include "core/float_bits.h"
#include "core/input_error.h"
#include "core/operator.h"
#include "core/operators/validator.h"

namespace qverify {
namespace {

struct AttrPrinter {
  std::string operator()(bool value) const { return value ? "true" : "false"; }
  std::string operator()(int64_t value) const { return std::to_string(value); }
  std::string operator()(float value) const { return FloatText(value); }
  std::string operator()(const std::string& value) const { return value; }
  std::string operator()(const std::vector<int64_t>& value) const { return ShapeText(value); }
};

CaseMeaning Validate(const Operator& op, CaseData& data) {
  Validator validator(op, data);
  Operation operation = op.validate(validator);
  return std::move(validator).Finish(std::move(operation));
}

}  // namespace

std::string AttrText(const Attr& attr) { return std::visit(AttrPrinter{}, attr); }

Case::Case(CaseData data)
    : data_(std::move(data)),
      op_(Within("op", [&] { return &OperatorNamed(data_.op); })),
      meaning_(Validate(*op_, data_)) {}

std::optional<Case> Case::IfValid(CaseData data) {
  try {
    return Case(std::move(data));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace qverify
