#include "properties/identify/evidence.h"

#include <algorithm>

#include "properties/judge/judge.h"
#include "reference/oracle.h"

namespace qverify::identify {
namespace {

using reference::Oracle;

constexpr size_t kMostTelling = 8;
constexpr size_t kElementsOfALargeSample = 4096;

const Tensor& OutputOf(const Sample& sample, size_t output) {
  return sample.reply.outputs.find(sample.input.outputs()[output].name)->second;
}

bool Covers(const Region& region, const Case& input, size_t index) {
  return !region.body || reference::InBody(input, *region.body, index) == region.in_body;
}

// `got` is an output of the sample.
bool Accepts(const AllowedElement& expected, const Sample& sample, const Tensor& got,
             size_t index) {
  if (!sample.is_exact) return Allows(expected, got, index);
  return expected.allowed != Allowed::kUndefined &&
         Allows({Allowed::kExact, expected.value, expected.value, expected.value}, got, index);
}

// On any other case, an implementation may fail in any way.
bool IsWhollyDefined(Oracle& oracle, const Case& input) {
  for (size_t output = 0; output < input.outputs().size(); ++output) {
    const size_t size = ElementCount(input.outputs()[output].shape);
    for (size_t index = 0; index < size; ++index) {
      if (oracle.At(output, index).allowed == Allowed::kUndefined) return false;
    }
  }
  return true;
}

}  // namespace

bool Sample::IsWellFormed() const {
  return reply.kind == Reply::Kind::kOutputs && !FormFault(input.outputs(), reply.outputs);
}

void Evidence::Add(Sample sample) {
  well_formed_.push_back(sample.IsWellFormed());
  samples_.push_back(std::move(sample));
  known_.emplace_back();
}

size_t Evidence::elements() const {
  size_t total = 0;
  for (const Sample& sample : samples_) {
    for (const auto& output : sample.reply.outputs) total += output.second.size();
  }
  return total;
}

bool Evidence::Admits(Candidate& candidate, const Region& region) {
  if (candidate.verified < samples_.size() && !candidate.refuted)
    candidate.refuted = RefutesAtOnce(candidate, region);
  for (; !candidate.refuted && candidate.verified < samples_.size(); ++candidate.verified) {
    const Case& input = samples_[candidate.verified].input;
    const Choice* choice = candidate.profile->Choose(input);
    if (!Holds(region.when, input.facts())) continue;
    candidate.refuted = choice == nullptr && is_exact();
    if (choice == nullptr) continue;
    const Checked checked = Test(candidate.verified, *choice, region);
    candidate.checked += checked.value_or(0);
    candidate.refuted = !checked;
  }
  return !candidate.refuted;
}

bool Evidence::RefutesAtOnce(const Candidate& candidate, const Region& region) {
  const auto refutes = [&](const Element& element) {
    const Sample& sample = samples_[element.sample];
    if (element.sample < candidate.verified || !Holds(region.when, sample.input.facts()))
      return false;
    const Choice* choice = candidate.profile->Choose(sample.input);
    if (choice == nullptr || choice->defect || !Covers(region, sample.input, element.index))
      return false;
    Oracle oracle(sample.input, choice->arithmetic, choice->body);
    return oracle.TakesCase() && !Accepts(oracle.At(element.output, element.index), sample,
                                          OutputOf(sample, element.output), element.index);
  };
  const auto found = std::ranges::find_if(telling_, refutes);
  if (found == telling_.end()) return false;
  std::rotate(telling_.begin(), found, found + 1);
  return true;
}

Evidence::Checked Evidence::Test(size_t sample, const Choice& choice, const Region& region) {
  const Shape& shape = samples_[sample].input.outputs().front().shape;
  const bool is_kept = !region.body && ElementCount(shape) >= kElementsOfALargeSample;
  for (const auto& [known, checked] : known_[sample]) {
    if (is_kept && known == choice) return checked;
  }
  Checked checked = Test(sample, choice.arithmetic, choice.body, region);
  if (!checked && choice.defect)
    checked = Test(sample, choice.defect->arithmetic, choice.defect->body, region);
  if (is_kept) known_[sample].emplace_back(choice, checked);
  return checked;
}

Evidence::Checked Evidence::Test(size_t sample, const Arithmetic& arithmetic,
                                 const std::optional<Body>& body, const Region& region) {
  const Case& input = samples_[sample].input;
  Oracle oracle(input, arithmetic, body);
  if (!oracle.TakesCase()) return is_exact() ? std::nullopt : Checked(0);
  if (!well_formed_[sample]) {
    const bool has_outputs = samples_[sample].reply.kind == Reply::Kind::kOutputs;
    return has_outputs || IsWhollyDefined(oracle, input) ? std::nullopt : Checked(0);
  }
  size_t checked = 0;
  for (size_t output = 0; output < input.outputs().size(); ++output) {
    const Tensor& got = OutputOf(samples_[sample], output);
    for (size_t index = 0; index < got.size(); ++index) {
      if (!Covers(region, input, index)) continue;
      const AllowedElement expected = oracle.At(output, index);
      if (expected.allowed != Allowed::kUndefined) ++checked;
      if (Accepts(expected, samples_[sample], got, index)) continue;
      telling_.push_front({sample, output, index});
      telling_.resize(std::min(telling_.size(), kMostTelling));
      return std::nullopt;
    }
  }
  return checked;
}

}  // namespace qverify::identify
