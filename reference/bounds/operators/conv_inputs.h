// Inputs that give one output of a convolution a wanted sum, and cases that hold them.

#pragma once

#include <optional>
#include <vector>

#include "core/case.h"
#include "reference/bounds/operators/conv_terms.h"

namespace qverify::reference {

// One group's data less the zero point, as [channel][row][column].
using GroupImage = std::vector<int64_t>;

GroupImage ImageOfLeast(const ConvTerms& terms, const ConvPlace& place);
GroupImage ImageOfGreatest(const ConvTerms& terms, const ConvPlace& place);

// Absent if none was found. There may still be one.
std::optional<GroupImage> ImageOfSum(const ConvTerms& terms, const ConvPlace& place, int64_t sum);

// The same layer on one image with as few pixels as keep all its tap sets.
Case OnFewestPixels(const Case& layer);

// The layer of `terms`, with `image` in every group of every image of x.
Case WithImage(const Case& layer, const GroupImage& image);

// One output channel of the layer alone, on a batch of these images, with raw int64 sums.
Case ChannelAlone(const Case& layer, const ConvTerms& terms, size_t channel,
                  const std::vector<GroupImage>& images);

}  // namespace qverify::reference
