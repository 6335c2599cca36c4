// The bounds of the elementwise operators.

#ifndef QVERIFY_REFERENCE_BOUNDS_ELEMENTWISE_H_
#define QVERIFY_REFERENCE_BOUNDS_ELEMENTWISE_H_

#include "reference/bounds/survey.h"

namespace qverify::reference {

// Of the worst error alone, under `name`.
void OfferError(const Survey& survey, const std::string& name, bool shows_defect,
                Findings& findings);

// The worst and the mean error, the range that does not clip, and the nudging.
void OfferForwardBounds(const Survey& survey, Findings& findings);

// Nothing unless the operator nudges its range.
void OfferNudging(const Survey& survey, Findings& findings);

void OfferDifference(const Survey& first, const Survey& second, const std::string& name,
                     bool shows_defect, Findings& findings);

}  // namespace qverify::reference

#endif  // QVERIFY_REFERENCE_BOUNDS_ELEMENTWISE_H_
