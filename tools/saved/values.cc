#include "tools/saved/values.h"

#include <fmt/format.h>

#include <bit>

#include "core/formats/internal/base64.h"
#include "core/input_error.h"
#include "core/operator.h"
#include "tools/hosts/files.h"

using nlohmann::json;

// NOLINTBEGIN(readability-identifier-naming)
template <>
struct nlohmann::adl_serializer<qverify::Tensor> {
  static void to_json(json& node, const qverify::Tensor& tensor) {
    node = {Name(tensor.dtype()), tensor.shape(), qverify::internal::EncodeBase64(tensor.bytes())};
  }
  static void from_json(const json& node, qverify::Tensor& tensor) {
    tensor = qverify::Tensor(qverify::ParseDType(node.at(0).get<std::string>()),
                             node.at(1).get<qverify::Shape>(),
                             qverify::internal::DecodeBase64(node.at(2).get<std::string>()));
  }
};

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

// The library's own macro defines inline functions, or templates, which other files cannot call.
#define QVERIFY_SAVED_IN_PART(Type, ...)                                                    \
  void to_json(json& nlohmann_json_j, const Type& nlohmann_json_t) {                        \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))                \
  }                                                                                         \
  void from_json(const json& nlohmann_json_j,                                               \
                 Type& nlohmann_json_t) { /* NOLINT(bugprone-macro-parentheses) */          \
    const Type nlohmann_json_default_obj{};                                                 \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_FROM_WITH_DEFAULT, __VA_ARGS__)) \
  }

// The binding does not compile if a member is missing from the list.
#define QVERIFY_SAVED(Type, ...)                                     \
  QVERIFY_SAVED_IN_PART(Type, __VA_ARGS__)                           \
  [[maybe_unused]] static void ListsEveryMember(const Type& whole) { \
    [[maybe_unused]] const auto& [__VA_ARGS__] = whole;              \
  }

QVERIFY_SAVED(IntSet, min, max, multiple_of, not_multiple_of)

void to_json(json& node, const Guard& guard) {
  node = {{"fact", guard.fact}};
  std::visit(
      [&](const auto& allowed) {
        node[guard.allowed.index() == 0 ? "words" : "numbers"] = allowed;
      },
      guard.allowed);
}

void from_json(const json& node, Guard& guard) {
  node.at("fact").get_to(guard.fact);
  if (node.contains("words")) guard.allowed = node.at("words").get<Guard::Words>();
  if (node.contains("numbers")) guard.allowed = node.at("numbers").get<Guard::Numbers>();
}

void to_json(json& node, FailureKind kind) { node = Name(kind); }

void from_json(const json& node, FailureKind& kind) {
  for (uint8_t number = 0; number <= static_cast<uint8_t>(FailureKind::kInconsistent); ++number) {
    kind = static_cast<FailureKind>(number);
    if (node == Name(kind)) return;
  }
  throw InputError("unknown kind of failure");
}

QVERIFY_SAVED(CaseData, op, attrs, inputs)
QVERIFY_SAVED(CaseCounts, passed, failed, skipped)
QVERIFY_SAVED(ElementCounts, exact, either, enclosed, undefined, waived)
QVERIFY_SAVED(ErrorSummary, bound, seen, histogram)
QVERIFY_SAVED(ResultRow, op, profile, cases, clampable, clamped, error, by_implementation)
QVERIFY_SAVED(ImplementationRow, name, cases, version)
QVERIFY_SAVED(Failure, where, op, profile, implementations, reason, kind, name)
QVERIFY_SAVED(BadExit, implementation, reason, log)
QVERIFY_SAVED(MismatchMap, output, rows, columns, wrong)
QVERIFY_SAVED(NearbyInput, x, expected, actual)
QVERIFY_SAVED(Counterexample, failure, input, invalid, expected, actual, diagnosis, picture,
              trigger, intermittent, log, allowance, file, replay_command, baseline, cause, map,
              stairs)
QVERIFY_SAVED(CoverageRow, op, trait, value, cases)
QVERIFY_SAVED(WaiverRow, where, op, reason, matched, waived, stale)
QVERIFY_SAVED(RequirementRow, where, op, when, needed, checked, lapses)
QVERIFY_SAVED(LimitRow, implementation, op, refused, taken)
QVERIFY_SAVED(InputRange, first, last, first_bits, last_bits, count, outputs, position)
// Without its timings.
QVERIFY_SAVED_IN_PART(Proof, op, where, fixed, profile, implementation, subject, inputs, checked,
                      either, undefined, undeclared, mismatches, ranges, edges, lengths, defect,
                      skipped, stopped, notes, declined, refusal, one_sided)
QVERIFY_SAVED(FuzzTarget, name, passed, skipped, executions, seconds, edges, corpus, peak_megabytes)
QVERIFY_SAVED(FuzzFinding, target, cause, file, times, fixed, intermittent, log, replay_command)
QVERIFY_SAVED(Campaign, folder, targets, findings)
// Only what check, prove and fuzz fill in before their shards are joined.
QVERIFY_SAVED_IN_PART(Report, command, seed, required_ops, results, implementations, elements,
                      skips, defects, failures, counterexamples, coverage, waivers, requirements,
                      limits, notes, is_of_outside, interrupted, campaign, exits, unjudged, scope)
// NOLINTEND(readability-identifier-naming)

namespace saved {
namespace {

constexpr int kSavedVersion = 1;

// Users' text may not be UTF-8.
std::string TextOf(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

std::string DigestOf(const json& value) { return hosts::HexDigest(TextOf(value)); }

}  // namespace

std::string Sealed(const json& value) {
  const json valid = json::parse(TextOf(value));
  return TextOf({{"version", kSavedVersion}, {"digest", DigestOf(valid)}, {"value", valid}});
}

json Unsealed(const json& sealed) {
  const bool is_sealed =
      sealed.is_object() && sealed.contains("value") && sealed.value("version", json()).is_number();
  if (is_sealed && sealed.at("version") > kSavedVersion)
    throw InputError("was written by a later release of qverify");
  if (!is_sealed || sealed.value("digest", json()) != DigestOf(sealed.at("value")))
    throw InputError("is damaged");
  return sealed.at("value");
}

}  // namespace saved
}  // namespace qverify
