#include "tools/hosts/taken_cases.h"

#include <functional>

namespace qverify::hosts {
namespace {

// These bound the memory of a run that goes on for days.
constexpr size_t kMostDigests = size_t{1} << 16;
constexpr size_t kMostSamples = 64;
constexpr size_t kMostBytesOfASample = 4096;

uint64_t DigestOfQuestion(const Question& question) {
  return Digest(question.input) ^ std::hash<std::string>()(question.profile);
}

}  // namespace

void TakenCases::Add(const Question& question, const std::vector<OutputSpec>& outputs) {
  if (digests_.size() < kMostDigests) digests_.insert(DigestOfQuestion(question));
  size_t bytes = 0;
  for (const auto& entry : question.input.inputs) bytes += entry.second.bytes().size();
  std::vector<Sample>& kept = samples_[question.input.op];
  if (kept.empty() || (kept.size() < kMostSamples && bytes <= kMostBytesOfASample))
    kept.push_back({question, outputs});
}

bool TakenCases::Has(const Question& question) const {
  return digests_.contains(DigestOfQuestion(question));
}

const TakenCases::Sample* TakenCases::Next(const std::string& op) {
  if (samples_.empty()) return nullptr;
  const auto own = samples_.find(op);
  const std::vector<Sample>& kept = (own == samples_.end() ? samples_.begin() : own)->second;
  return &kept[turn_++ % kept.size()];
}

}  // namespace qverify::hosts
