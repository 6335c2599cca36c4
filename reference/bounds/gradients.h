// The bounds of the fake quantizations' gradients.

#ifndef QVERIFY_REFERENCE_BOUNDS_GRADIENTS_H_
#define QVERIFY_REFERENCE_BOUNDS_GRADIENTS_H_

#include "reference/bounds/survey.h"

namespace qverify::reference {

bool IsGradient(const Case& input);

// Where the gradient passes, and where that disagrees with the forward pass or the given range.
void OfferMaskBounds(const Survey& survey, const Profile& profile, Findings& findings);

// The inputs that one passes and the other masks.
void OfferMaskDifference(const Survey& first, const Survey& second, const std::string& name,
                         Findings& findings);

// Nothing unless the case has gradients of its parameters.
void OfferSumBound(const Case& input, Findings& findings);

}  // namespace qverify::reference

#endif  // QVERIFY_REFERENCE_BOUNDS_GRADIENTS_H_
