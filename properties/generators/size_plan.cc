#include "properties/generators/size_plan.h"

#include <algorithm>
#include <array>
#include <utility>

#include "properties/generators/traits.h"

namespace qverify {
namespace {

// The reach of 8-bit and 16-bit indices, the usual tiles and blocks, and the size of a thread's
// job.
constexpr std::array<int, 8> kThresholdBits = {7, 8, 10, 12, 15, 16, 17, 18};

// A fault is to fail at least five cases, and not every case that could show it does.
constexpr int kCasesOfASize = 7;
constexpr int kCasesOfARealSize = 2;

// How many cases to plan just past 2^bits. Those past 2^16 are past 2^15 too, so 2^15 gets only
// one. Sizes from 2^17 on are for kernels that start threads.
int CasesPast(int bits, const Dimension& dimension, const Operator& op) {
  if (bits < 15) return kCasesOfASize;
  // The sums of a gradient make it several times as slow, and all its dimensions add to its
  // elements.
  if (bits == 16)
    return op.gradient_of.empty() ? dimension.cases_past_16_bits : dimension.cases_past_16_bits / 2;
  return bits == 17 ? 2 : 1;
}

// Gives that type to the codes of the data and of the outputs. Only those have usual types.
Condition WithCodes(const Operator& op, std::string_view type) {
  Condition preferred;
  for (const Trait& trait : TraitsOf(op)) {
    if (!trait.usual.empty() && std::ranges::count(trait.words, type) > 0)
      preferred.push_back(Guard::Equal(trait.name, type));
  }
  return preferred;
}

// A parameter for each channel of a pixel. Empty if the operator's parameters have no such place.
Condition WithChannelsLast(const Operator& op) {
  if (std::ranges::count(TraitsOf(op), "channels", &Trait::name) == 0 ||
      std::ranges::count(TraitsOf(op), "negative_axis", &Trait::name) == 0)
    return {};
  return {Guard::Equal("granularity", "axis"), Guard::Equal("axis", "last"),
          Guard::Equal("rank", int64_t{2})};
}

void AddDimension(const Operator& op, std::string_view trait, const Dimension& dimension,
                  std::vector<SizeToCover>& plan) {
  for (const int bits : kThresholdBits) {
    const int64_t threshold = int64_t{1} << bits;
    if (threshold > dimension.last_threshold) break;
    // Far enough past it for a whole vector and a tail.
    plan.insert(plan.end(), CasesPast(bits, dimension, op),
                {trait, {threshold + 1, threshold + 70}});
    if (bits == kThresholdBits.back() && !WithChannelsLast(op).empty())
      plan.push_back({trait, {threshold + 1, threshold + 70}, WithChannelsLast(op)});
  }
  for (const int64_t size : dimension.real_sizes) {
    plan.insert(plan.end(), kCasesOfARealSize, {trait, {size, size}});
    for (const std::string_view type : dimension.types)
      plan.insert(plan.end(), kCasesOfASize, {trait, {size, size}, WithCodes(op, type)});
  }
}

}  // namespace

Wishes SizeToCover::WishesWithin(Subset subset, Dice& dice) const {
  constexpr int kAttempts = 24;
  int64_t size = dice.In(sizes);
  const auto is_allowed = [&](const Guard& guard) {
    return guard.fact != trait || guard.Allows(size);
  };
  // A kernel may take only multiples of something.
  for (int64_t tried = sizes.min;
       tried < sizes.max && !std::ranges::all_of(subset.required, is_allowed); ++tried)
    size = size == sizes.max ? sizes.min : size + 1;
  const int attempts = std::ranges::all_of(subset.required, is_allowed) ? kAttempts : 0;
  subset.required.push_back({std::string(trait), Guard::Numbers{{.min = sizes.min}}});
  return {std::move(subset), preferred, attempts, {trait, size}};
}

const std::vector<SizeToCover>& SizePlanOf(const Operator& op) {
  static const std::vector<std::vector<SizeToCover>> kPlans = [] {
    std::vector<std::vector<SizeToCover>> plans;
    for (const Operator& each : AllOperators()) {
      std::vector<SizeToCover>& plan = plans.emplace_back();
      for (const Trait& trait : TraitsOf(each)) {
        if (trait.dimension) AddDimension(each, trait.name, *trait.dimension, plan);
      }
    }
    return plans;
  }();
  return kPlans[op.index];
}

}  // namespace qverify
