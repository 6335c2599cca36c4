#include "properties/proof/expected.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace qverify::proof {

Allowance Expected::For(int64_t length) {
  const Choice* choice = profile_.Choose(function_.CaseOf(length, 0));
  if (choice == nullptr) {
    throw CannotProve{
        fmt::format("profile {} has no rule for this {}", profile_.name, function_.op())};
  }
  const Outputs as_framework = OutputsOf(choice->arithmetic, choice->body, length);
  const std::optional<Defect>& defect = choice->defect;
  if (!defect) return {as_framework, as_framework};
  const Outputs corrected = OutputsOf(defect->arithmetic, defect->body, length);
  return {corrected, as_framework, defect->NameWhere([&](const Arithmetic& alone) {
            return !Differences(StaircaseOf(alone), *corrected.tail, {0, function_.domain().size()})
                        .empty();
          })};
}

int64_t Expected::WithoutTail(int64_t length) const {
  const Choice* choice = profile_.Choose(function_.CaseOf(length, 0));
  // A body that is longer than any tensor of the sweep would only be a tail.
  if (choice == nullptr || !choice->body || choice->body->multiple > length) return length;
  const int64_t multiple = choice->body->multiple;
  return (length + multiple - 1) / multiple * multiple;
}

std::vector<Stretch> Expected::Defined() const {
  std::vector<Stretch> undefined;
  for (const auto& [arithmetic, staircase] : known_) {
    for (const reference::Stair& stair : staircase.stairs()) {
      if (!stair.reading.defined()) undefined.push_back(stair);
    }
  }
  const std::vector<int64_t> kinds = function_.domain().KindBoundaries();
  std::vector<Stretch> each_kind;
  for (size_t i = 1; i < kinds.size(); ++i) each_kind.push_back({kinds[i - 1], kinds[i]});
  return Without(each_kind, Joined(std::move(undefined)));
}

std::vector<int64_t> Expected::Edges() const {
  std::vector<int64_t> edges;
  for (const auto& [arithmetic, staircase] : known_) {
    for (const reference::Stair& stair : staircase.stairs()) {
      edges.insert(edges.end(), {stair.begin, stair.last()});
    }
  }
  std::ranges::sort(edges);
  edges.erase(std::ranges::unique(edges).begin(), edges.end());
  return edges;
}

const Staircase& Expected::StaircaseOf(const Arithmetic& arithmetic) {
  for (const auto& [known, staircase] : known_) {
    if (known == arithmetic) return staircase;
  }
  auto found = Staircase::Of(function_, arithmetic);
  if (const auto* unsupported = std::get_if<reference::Unsupported>(&found)) {
    throw CannotProve{unsupported->why};
  }
  return known_.emplace_back(arithmetic, std::get<Staircase>(std::move(found))).second;
}

Outputs Expected::OutputsOf(const Arithmetic& arithmetic, const std::optional<Body>& body,
                            int64_t length) {
  const int64_t body_length = body ? length - length % body->multiple : 0;
  const Staircase* first = &StaircaseOf(body_length > 0 ? body->arithmetic : arithmetic);
  if (body_length == 0 || body_length == length) return {first, first, length};
  return {first, &StaircaseOf(arithmetic), body_length};
}

std::vector<int64_t> TailLengths() {
  std::vector<int64_t> lengths(64);
  std::iota(lengths.begin(), lengths.end(), 1);
  lengths.insert(lengths.end(), {127, 511});
  return lengths;
}

}  // namespace qverify::proof
