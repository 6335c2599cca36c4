#include "properties/identify/contrast.h"

#include "properties/judge/judge.h"
#include "properties/judge/knob_change.h"

namespace qverify::identify {
namespace {

Contrast Contrasted(const std::vector<ExpectedTensor>& first,
                    const std::vector<ExpectedTensor>& second) {
  Contrast contrast;
  for (size_t output = 0; output < first.size(); ++output) {
    const ExpectedTensor& own = first[output];
    const ExpectedTensor& other = second[output];
    if (own.value == other.value && own.allowed == other.allowed) continue;
    for (size_t index = 0; index < own.allowed.size(); ++index) {
      if (own.allowed[index] == Allowed::kUndefined) continue;
      const bool is_defined = other.allowed[index] != Allowed::kUndefined;
      if (!is_defined) contrast.abstains = true;
      if (!Allows(own, other.value, index))
        (is_defined ? contrast.contradicts : contrast.strays) = true;
    }
  }
  return contrast;
}

}  // namespace

const Expectation* Predictions::Of(const Profile& profile) {
  const Choice* choice = profile.Choose(input_);
  if (choice == nullptr) return nullptr;
  auto found = known_.begin();
  while (found != known_.end() && found->first != *choice) ++found;
  const auto& expectation =
      (found != known_.end() ? *found : known_.emplace_back(*choice, TryExpect(input_, profile)))
          .second;
  return expectation ? &*expectation : nullptr;
}

void Predictions::Remember(const Profile& profile, Expectation expectation) {
  known_.emplace_back(*profile.Choose(input_), std::move(expectation));
}

Contrast Predictions::Between(const Profile& first, const Profile& second) {
  const Choice* own_choice = first.Choose(input_);
  const Choice* other_choice = second.Choose(input_);
  if (own_choice == nullptr || (other_choice != nullptr && *own_choice == *other_choice)) return {};
  const Expectation* own = Of(first);
  if (own == nullptr) return {};
  const Expectation* other = Of(second);
  if (other == nullptr) return {.abstains = ChecksSomething(*own)};

  const Contrast plain = Contrasted(own->outputs, other->outputs);
  if (own->corrected.empty()) return plain;
  // The first allows its defect's outputs and the right ones alike.
  const Contrast corrected = Contrasted(own->corrected, other->outputs);
  const bool rejects =
      (plain.contradicts || plain.strays) && (corrected.contradicts || corrected.strays);
  const bool contradicts = plain.contradicts && corrected.contradicts;
  return {contradicts, rejects && !contradicts, plain.abstains};
}

}  // namespace qverify::identify
