// The bounds of the elementwise operators.

#pragma once

#include "reference/bounds/survey.h"

namespace qverify::reference {

// Of the worst error alone, under `name`.
void OfferError(const Survey& survey, const std::string& name, bool shows_defect, BestBounds& best);

// The worst and the mean error, the range that does not clip, and the nudging.
void OfferForwardBounds(const Survey& survey, BestBounds& best);

// Nothing unless the operator nudges its range.
void OfferNudging(const Survey& survey, BestBounds& best);

void OfferDifference(const Survey& first, const Survey& second, const std::string& name,
                     bool shows_defect, BestBounds& best);

}  // namespace qverify::reference
