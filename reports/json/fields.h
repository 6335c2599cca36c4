// Each type of a report lists its fields once. That one list shows it to users' scripts, stores it
// for a shard or a campaign, and loads it again.
//
// docs/json.md promises the keys that are shown. A stored key that is missing takes its default,
// so one may be added, but renaming one needs a migration.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <ranges>

#include "core/report/report.h"
#include "reports/read.h"

// NOLINTBEGIN(readability-identifier-naming): the library looks for these names.

template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  template <class Json>
  static void to_json(Json& node, const std::optional<T>& value) {
    node = value ? Json(*value) : Json();
  }
  static void from_json(const json& node, std::optional<T>& value) {
    value = node.is_null() ? std::nullopt : std::optional(node.get<T>());
  }
};

namespace qverify {
namespace reports {

// A Node is what is shown. This is what is stored; its keys are sorted, for the sake of digests.
using StoredNode = nlohmann::json;

// One of the three pointers is set.
struct Fields {
  // Shown and stored.
  template <class T>
  Fields& Key(const char* key, T& value) {
    return Stored(key, value).Shown(key, value);
  }
  // The same, but not shown while it is empty or 0.
  template <class T>
  Fields& KeyIfSet(const char* key, T& value) {
    return Stored(key, value).ShownIfSet(key, value);
  }

  template <class T>
  Fields& Stored(const char* key, T& value) {
    if (stored != nullptr) (*stored)[key] = value;
    if (loaded != nullptr && loaded->contains(key)) loaded->at(key).get_to(value);
    return *this;
  }
  template <class T>
  Fields& Shown(const char* key, const T& value) {
    if (shown != nullptr) (*shown)[key] = value;
    return *this;
  }
  template <class T>
  Fields& ShownIfSet(const char* key, const T& value) {
    if constexpr (std::ranges::range<T>) {
      return value.empty() ? *this : Shown(key, value);
    } else {
      return value ? Shown(key, value) : *this;
    }
  }

  Node* shown = nullptr;
  StoredNode* stored = nullptr;
  const StoredNode* loaded = nullptr;
};

void ListFields(Fields& fields, CaseData& data);
void ListFields(Fields& fields, IntSet& set);
void ListFields(Fields& fields, Failure& failure);
void ListFields(Fields& fields, BadExit& exit);
void ListFields(Fields& fields, Counterexample& found);
void ListFields(Fields& fields, InputRange& range);
void ListFields(Fields& fields, Proof& proof);
void ListFields(Fields& fields, Campaign& campaign);
void ListFields(Fields& fields, Report& report);

template <class T>
concept HasFields = requires(Fields& fields, T& value) { ListFields(fields, value); };

}  // namespace reports

// Only loading writes to the value.
template <reports::HasFields T>
void to_json(reports::Node& node, const T& value) {
  reports::Fields fields = {.shown = &node};
  ListFields(fields, const_cast<T&>(value));
}

template <reports::HasFields T>
void to_json(reports::StoredNode& node, const T& value) {
  reports::Fields fields = {.stored = &node};
  ListFields(fields, const_cast<T&>(value));
}

template <reports::HasFields T>
void from_json(const reports::StoredNode& node, T& value) {
  if (!node.is_object()) throw InputError("is damaged");
  reports::Fields fields = {.loaded = &node};
  ListFields(fields, value);
}

// These are only stored. They are shown in the case format, or as text.
void to_json(reports::StoredNode& node, const Tensor& tensor);
void from_json(const reports::StoredNode& node, Tensor& tensor);
void to_json(reports::StoredNode& node, const Guard& guard);
void from_json(const reports::StoredNode& node, Guard& guard);
void to_json(reports::StoredNode& node, FailureKind kind);
void from_json(const reports::StoredNode& node, FailureKind& kind);

}  // namespace qverify

// NOLINTEND(readability-identifier-naming)
