// The parts of cases and conditions, as shards and campaigns store them.
#include <bit>

#include "core/formats/internal/base64.h"
#include "core/operator.h"
#include "reports/json/fields.h"

// NOLINTBEGIN(readability-identifier-naming)

// A float goes by its bits, since JSON has no NaN.
template <>
struct nlohmann::adl_serializer<qverify::Attr> {
  static void to_json(json& node, const qverify::Attr& attr) {
    std::visit([&](const auto& value) { node = value; }, attr);
    if (const auto* real = std::get_if<float>(&attr))
      node = {{"bits", std::bit_cast<uint32_t>(*real)}};
  }
  static void from_json(const json& node, qverify::Attr& attr) {
    if (node.is_boolean()) attr = node.get<bool>();
    if (node.is_number()) attr = node.get<int64_t>();
    if (node.is_string()) attr = node.get<std::string>();
    if (node.is_array()) attr = node.get<std::vector<int64_t>>();
    if (node.is_object()) attr = std::bit_cast<float>(node.at("bits").get<uint32_t>());
  }
};

namespace qverify {

void to_json(reports::StoredNode& node, const Tensor& tensor) {
  node = {Name(tensor.dtype()), tensor.shape(), internal::EncodeBase64(tensor.bytes())};
}

void from_json(const reports::StoredNode& node, Tensor& tensor) {
  tensor = Tensor(ParseDType(node.at(0).get<std::string>()), node.at(1).get<Shape>(),
                  internal::DecodeBase64(node.at(2).get<std::string>()));
}

void to_json(reports::StoredNode& node, const Guard& guard) {
  node = {{"fact", guard.fact}};
  std::visit(
      [&](const auto& allowed) {
        node[guard.allowed.index() == 0 ? "words" : "numbers"] = allowed;
      },
      guard.allowed);
}

void from_json(const reports::StoredNode& node, Guard& guard) {
  node.at("fact").get_to(guard.fact);
  if (node.contains("words")) guard.allowed = node.at("words").get<Guard::Words>();
  if (node.contains("numbers")) guard.allowed = node.at("numbers").get<Guard::Numbers>();
}

void to_json(reports::StoredNode& node, FailureKind kind) { node = Name(kind); }

void from_json(const reports::StoredNode& node, FailureKind& kind) {
  for (uint8_t number = 0; number <= static_cast<uint8_t>(FailureKind::kInconsistent); ++number) {
    kind = static_cast<FailureKind>(number);
    if (node == Name(kind)) return;
  }
  throw InputError("unknown kind of failure");
}

// NOLINTEND(readability-identifier-naming)

void reports::ListFields(Fields& fields, CaseData& data) {
  fields.Stored("op", data.op).Stored("attrs", data.attrs).Stored("inputs", data.inputs);
}

void reports::ListFields(Fields& fields, IntSet& set) {
  fields.Stored("min", set.min)
      .Stored("max", set.max)
      .Stored("multiple_of", set.multiple_of)
      .Stored("not_multiple_of", set.not_multiple_of);
}

}  // namespace qverify
