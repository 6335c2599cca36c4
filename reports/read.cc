#include "reports/read.h"

#include <fmt/format.h>

#include <limits>

namespace qverify::reports {
namespace {

// Copying and printing a node recurse.
constexpr int kDeepest = 64;

const Node* Find(const Node& node, const char* key) {
  const auto found = node.find(key);
  return found == node.end() || found->is_null() ? nullptr : &*found;
}

template <class T>
const T& ValueAt(const Node& node, const char* key) {
  static const T kEmpty{};
  const Node* found = Find(node, key);
  return found != nullptr ? found->get_ref<const T&>() : kEmpty;
}

}  // namespace

Node ReadReport(std::string_view text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    throw InputError("is UTF-16; save it as UTF-8");
  const auto limit_depth = [](int depth, Node::parse_event_t, const Node&) {
    if (depth > kDeepest) throw InputError("is not a report of qverify", "it is nested too deeply");
    return true;
  };
  return Reading([&] {
    Node report = Node::parse(text, limit_depth);
    const size_t version = CountOf(report.at("version"));
    if (version != kReportVersion)
      throw InputError(
          fmt::format("is a report of version {}, but this release reads only version {}", version,
                      kReportVersion));
    const std::string verdict = report.at("verdict");
    if (verdict != "pass" && verdict != "fail" && verdict != "inconclusive")
      throw InputError("has an unknown verdict");
    return report;
  });
}

std::string TextAt(const Node& node, const char* key) { return ValueAt<std::string>(node, key); }
bool FlagAt(const Node& node, const char* key) { return ValueAt<bool>(node, key); }
const Node::array_t& ListAt(const Node& node, const char* key) {
  return ValueAt<Node::array_t>(node, key);
}
const Node::object_t& MembersAt(const Node& node, const char* key) {
  return ValueAt<Node::object_t>(node, key);
}

std::vector<std::string> TextsAt(const Node& node, const char* key) {
  const Node::array_t& items = ListAt(node, key);
  return {items.begin(), items.end()};
}

size_t CountOf(const Node& number) { return number.get_ref<const Node::number_unsigned_t&>(); }

size_t CountAt(const Node& node, const char* key) {
  return ValueAt<Node::number_unsigned_t>(node, key);
}

double RealAt(const Node& node, const char* key) {
  const Node* found = Find(node, key);
  return found != nullptr ? found->get<double>() : 0;
}

double BoundOf(const Node& error) {
  return error.at("bound").is_null() ? std::numeric_limits<double>::infinity()
                                     : RealAt(error, "bound");
}

CaseCounts CasesOf(const Node& counts) {
  return {CountAt(counts, "passed"), CountAt(counts, "failed"), CountAt(counts, "skipped")};
}

}  // namespace qverify::reports
