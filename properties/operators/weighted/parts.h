// The parts of the records of the operators with weights, each of which has a file of its own.

#pragma once

#include <cstdint>
#include <vector>

#include "properties/operator_properties.h"
#include "properties/operators/weighted/geometry.h"

namespace qverify::generators {

CaseData OutlineConv(Dice& dice, const Aim& aim, const Operator& op);
CaseData OutlineDense(Dice& dice, const Aim& aim, const Operator& op);
CaseData FillWeighted(Dice& dice, const Case& outline, const Arithmetic& arithmetic);
void ShrinkConv(Shrinking& shrinking);
void ShrinkDense(Shrinking& shrinking);
std::vector<Trait> ConvTraits(const Operator& op);
std::vector<Trait> DenseTraits(const Operator& op);
// Those of the sizes, strides and padding, which the pools have too.
std::vector<Trait> WindowTraits(WindowKind kind);

// The channel of each element of the output.
std::vector<size_t> OutputChannels(const Case& weighted);
// The output channel that each weight feeds.
std::vector<size_t> WeightChannels(const Operation& weighted);

// Edits of a valid convolution, which the shrinker and the laws share.

// Keeps only those groups.
void KeepGroups(CaseData& conv, const std::vector<int64_t>& groups);
// Stores the data and the kernel in other layouts. `out_layout` stays.
void SetLayouts(CaseData& conv, const std::string& data_layout, const std::string& kernel_layout);

}  // namespace qverify::generators

namespace qverify::diagnosis {

// These two are for a pool or a resize too.
std::vector<OutputAxis> ConvOutputAxes(const Case& input);
std::vector<Landmark> ConvLandmarks(const Case& input);
std::vector<OutputAxis> DenseOutputAxes(const Case& input);
std::vector<Hypothesis> WeightedMisreadings(const Operator& op);
std::vector<Hypothesis> WindowMisreadings(generators::WindowKind kind);

}  // namespace qverify::diagnosis
