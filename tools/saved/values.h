// Reports as JSON that reads back whole, for what shards and campaigns store. Users' scripts read
// the rendering of reports/json.h instead.
//
// The keys are the members' names, and a missing one takes its default. So a member may be added,
// but renaming one needs a migration.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "core/input_error.h"
#include "core/report/report.h"

// NOLINTBEGIN(readability-identifier-naming): the library looks for these names.
template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& node, const std::optional<T>& value) {
    node = value ? json(*value) : json();
  }
  static void from_json(const json& node, std::optional<T>& value) {
    value = node.is_null() ? std::nullopt : std::optional(node.get<T>());
  }
};

namespace qverify {

void to_json(nlohmann::json& node, const Report& report);
void from_json(const nlohmann::json& node, Report& report);
void to_json(nlohmann::json& node, const Counterexample& found);
void from_json(const nlohmann::json& node, Counterexample& found);
void to_json(nlohmann::json& node, const Campaign& campaign);
void from_json(const nlohmann::json& node, Campaign& campaign);
void to_json(nlohmann::json& node, const Proof& proof);
void from_json(const nlohmann::json& node, Proof& proof);
void to_json(nlohmann::json& node, const InputRange& range);
void from_json(const nlohmann::json& node, InputRange& range);
// NOLINTEND(readability-identifier-naming)

namespace saved {

// The value with a version and a digest, on one line.
std::string Sealed(const nlohmann::json& value);

// Throws InputError if it is damaged, or from a later release.
nlohmann::json Unsealed(const nlohmann::json& sealed);

// Both steps, from text to a value. Throws InputError.
template <class T>
T ParseSealed(std::string_view text) {
  try {
    return Unsealed(nlohmann::json::parse(text)).get<T>();
  } catch (const nlohmann::json::exception&) {
    throw InputError("is damaged");
  }
}

}  // namespace saved
}  // namespace qverify
