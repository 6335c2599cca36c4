#include "core/case.h"

#include <algorithm>
#include <utility>

#include "core/input_error.h"
#include "core/numbers/float_bits.h"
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

// The FNV-1a hash.
void Absorb(uint64_t& digest, std::span<const std::byte> bytes) {
  for (const std::byte byte : bytes)
    digest = (digest ^ static_cast<uint64_t>(byte)) * 0x100000001b3;
}

void Absorb(uint64_t& digest, const std::string& text) {
  Absorb(digest, std::as_bytes(std::span(text.c_str(), text.size() + 1)));
}

CaseMeaning Validate(const Operator& op, CaseData& data) {
  Validator validator(op, data);
  Operation operation = op.validate(validator);
  return std::move(validator).Finish(std::move(operation));
}

}  // namespace

std::string AttrText(const Attr& attr) { return std::visit(AttrPrinter{}, attr); }

uint64_t Digest(const CaseData& data) {
  uint64_t digest = 0xcbf29ce484222325;
  Absorb(digest, data.op);
  for (const auto& [name, attr] : data.attrs) Absorb(digest, name + "=" + AttrText(attr));
  for (const auto& [name, tensor] : data.inputs) {
    Absorb(digest, name + "=" + std::string(Name(tensor.dtype())) + ShapeText(tensor.shape()));
    Absorb(digest, tensor.bytes());
  }
  return digest;
}

Case::Case(CaseData data)
    : data_(std::move(data)),
      op_(Within("op", [&] { return &OperatorNamed(data_.op); })),
      meaning_(Validate(*op_, data_)) {}

const Format& Case::format() const {
  return *std::ranges::find_if(op_->formats,
                               [&](const Format& one) { return Holds(one.cases, facts()); });
}

Case Case::MisreadAs(Operation operation) const {
  Case misread = *this;
  misread.meaning_.operation = std::move(operation);
  misread.is_misread_ = true;
  return misread;
}

std::optional<Case> Case::IfValid(CaseData data) {
  try {
    return Case(std::move(data));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

const Tensor* Case::Find(std::string_view input) const {
  const auto found = data_.inputs.find(input);
  return found == data_.inputs.end() ? nullptr : &found->second;
}

Attrs TellingAttrs(const CaseData& data) {
  Attrs telling;
  for (const auto& attr : data.attrs) {
    CaseData without = data;
    without.attrs.erase(attr.first);
    const std::optional<Case> same = Case::IfValid(std::move(without));
    if (!same || same->data() != data) telling.insert(attr);
  }
  return telling;
}

}  // namespace qverify
