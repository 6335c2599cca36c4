// The bounds of the fake quantizations' gradients.

#pragma once

#include "reference/bounds/survey.h"

namespace qverify::reference {

// Where the gradient passes, and where that disagrees with the forward pass or the given range.
void OfferMaskBounds(const Survey& survey, const Profile& profile, BestBounds& best);

// The inputs that one passes and the other masks.
void OfferMaskDifference(const Survey& first, const Survey& second, const std::string& name,
                         BestBounds& best);

// Nothing unless the case has gradients of its parameters.
void OfferSumBound(const Case& input, BestBounds& best);

}  // namespace qverify::reference
