// The parts of the convolution's record, each of which has a file of its own.
#pragma once

#include <cstdint>
#include <vector>

#include "properties/operator_properties.h"

namespace qverify::generators {

CaseData OutlineConv(Dice& dice, const Aim& aim);
CaseData FillConv(Dice& dice, const Case& outline, const Arithmetic& arithmetic);
void ShrinkConv(Shrinking& shrinking);
std::vector<Trait> ConvTraits();

// The channel of each element of the output.
std::vector<size_t> OutputChannels(const Case& conv);
// The output channel that each weight feeds.
std::vector<size_t> WeightChannels(const TransposedConvOp& op);

// Edits of a valid convolution, which the shrinker and the laws share.

// Keeps only those groups.
void KeepGroups(CaseData& conv, const std::vector<int64_t>& groups);
// Stores the data and the kernel in other layouts. `out_layout` stays.
void SetLayouts(CaseData& conv, const std::string& data_layout, const std::string& kernel_layout);

}  // namespace qverify::generators

namespace qverify::diagnosis {

std::vector<OutputAxis> ConvOutputAxes(const Case& input);
std::vector<Landmark> ConvLandmarks(const Case& input);
std::vector<Hypothesis> ConvMisreadings();

}  // namespace qverify::diagnosis
