// The fused activations of runtimes, which fix qmin and qmax by the output's scale and zero point.

#pragma once

#include "properties/generators/dice.h"
#include "properties/generators/traits.h"

namespace qverify::generators {

inline constexpr std::string_view kActivationTrait = "activation";

// "none", "relu", "relu6" or "other".
Trait ActivationTrait();

// A case with a clamp gets one of the two rectifiers in its place. Chance alone seldom gives one.
Case WithFusedActivation(const Case& input, Dice& dice);

}  // namespace qverify::generators
