#include "properties/gate/coverage.h"

#include <algorithm>
#include <utility>

#include "properties/generators/traits.h"

namespace qverify {

Coverage::Coverage(const Operator& op) : op_(&op) {
  for (const Trait& trait : TraitsOf(op)) {
    std::vector<Bucket>& own = buckets_.emplace_back();
    for (Guard& guard : Buckets(trait)) own.push_back({std::move(guard)});
  }
}

void Coverage::Add(const Facts& traits, CaseVerdict verdict) {
  for (std::vector<Bucket>& own : buckets_) {
    const Fact& value = traits.at(own.front().guard.fact);
    const auto found =
        std::ranges::find_if(own, [&](const Bucket& b) { return b.guard.Allows(value); });
    if (found != own.end()) found->cases.Add(verdict);
  }
}

std::vector<CoverageRow> Coverage::Rows() const {
  std::vector<CoverageRow> rows;
  for (const std::vector<Bucket>& own : buckets_) {
    for (const auto& [guard, cases] : own) {
      rows.push_back({std::string(op_->name), guard.fact, AllowedText(guard), cases});
    }
  }
  return rows;
}

}  // namespace qverify
