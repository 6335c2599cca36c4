#include "properties/proof/counterexample.h"

#include <algorithm>

#include "core/operator.h"
#include "properties/proof/call.h"

namespace qverify::proof {
namespace {

constexpr size_t kMostElementsAsFound = 512;

Stretch Around(const std::vector<Stretch>& stretches, int64_t position) {
  return *std::ranges::upper_bound(stretches, position, {}, &Stretch::end);
}

}  // namespace

Case CaseOfMismatch(const SweepPlan& plan, int64_t position) {
  const Stretch inputs = Around(plan.inputs, position).Within(Around(plan.slices, position));
  // It may take its neighbours to go wrong.
  for (const int64_t neighbours : {0, 1, 32}) {
    const Stretch window = inputs.Within({position - neighbours, position + neighbours + 1});
    for (const auto& [length, allowance] : plan.tails) {
      if (length < window.size()) continue;
      Wrong wrong;
      Call(plan.implementation, plan.function, plan.profile, length, allowance)
          .Check(window, wrong);
      if (!wrong[0].empty() && !wrong[1].empty()) return plan.function.CaseOf(length, window);
    }
  }
  const int64_t length = plan.sweep.elements;
  const int64_t begin = position - (position - inputs.begin) % length;
  return plan.function.CaseOf(length, inputs.Within({begin, begin + length}));
}

// The gate would shrink it too, but would run the reference on every attempt.
Case CaseOfMishap(const Claim& claim, const Implementation& implementation, Mishap mishap) {
  const auto fails = [&](Stretch inputs) {
    const Case input = claim.function.CaseOf(inputs.size(), inputs);
    return Ask(implementation, input, *claim.profile).kind == mishap.reply.kind;
  };
  while (mishap.inputs.size() > 1) {
    const int64_t middle = mishap.inputs.begin + mishap.inputs.size() / 2;
    Stretch half = {mishap.inputs.begin, middle};
    if (!fails(half)) {
      half = {middle, mishap.inputs.end};
      if (!fails(half)) break;
    }
    mishap.inputs = half;
    mishap.length = half.size();
  }
  return claim.function.CaseOf(mishap.length, mishap.inputs);
}

std::vector<Counterexample> Investigate(const Case& input, const Claim& claim,
                                        const Subject& subject, const InvestigationLimits& limits) {
  const auto run_gate = [&](const InvestigationLimits& allowed) {
    Gate gate(subject, {.investigation = allowed});
    gate.Run(1, [&](size_t /*index*/) { return Trial{input, claim.profile, claim.where}; });
    return std::move(gate).Finish().counterexamples;
  };
  std::vector<Counterexample> found = run_gate(limits);
  const bool is_small = DataOf(input.data()).size() <= kMostElementsAsFound;
  if (found.empty() || found.front().input == input.data() || !is_small) return found;

  // Shrinking changes the parameters too, and may end at another fault of the same kernel.
  for (Counterexample& as_found : run_gate({.calls = 0})) {
    as_found.diagnosis = {
        "It has the parameters that were given. The next case is shrunk further."};
    as_found.picture.clear();
    found.insert(found.begin(), std::move(as_found));
  }
  return found;
}

}  // namespace qverify::proof
