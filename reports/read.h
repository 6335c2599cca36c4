// A JSON report in memory. Every rendering is made from this, so a saved report renders as its
// command did.
#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "core/input_error.h"
#include "core/report/tally.h"

namespace qverify::reports {

using Node = nlohmann::ordered_json;

inline constexpr int kReportVersion = 1;

// Checks only the envelope. Throws InputError.
Node ReadReport(std::string_view text);

// Calls `action`, and turns a missing key or a value of the wrong type into an InputError.
template <class Action>
auto Reading(const Action& action) -> decltype(action()) {
  try {
    return action();
  } catch (const Node::exception& error) {
    const std::string_view message = error.what();
    throw InputError("is not a report of qverify", message.substr(message.find(']') + 2));
  }
}

// A key that is missing or null gives an empty value. All of these throw within Reading().
std::string TextAt(const Node& node, const char* key);
std::vector<std::string> TextsAt(const Node& node, const char* key);
size_t CountAt(const Node& node, const char* key);
double RealAt(const Node& node, const char* key);
bool FlagAt(const Node& node, const char* key);
const Node::array_t& ListAt(const Node& node, const char* key);
const Node::object_t& MembersAt(const Node& node, const char* key);

// An error's `bound`, which JSON writes as null if it is infinite.
double BoundOf(const Node& error);

size_t CountOf(const Node& number);
CaseCounts CasesOf(const Node& counts);
inline CaseCounts CasesAt(const Node& node) { return CasesOf(node.at("cases")); }

}  // namespace qverify::reports
