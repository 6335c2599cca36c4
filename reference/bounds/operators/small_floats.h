// Bounds of the operators on small floats, and on blocks. docs/bounds.md defines each.
#pragma once

#include "reference/bounds/survey.h"

namespace qverify::reference {

// Whether its bounds are those of this file.
bool IsOfSmallFloats(const Case& input);

// `mark` follows the name of each bound, and is empty unless the survey shows a defect.
void OfferSmallFloatBounds(const Survey& survey, const std::string& mark, BestBounds& best);

// How many codes apart two arithmetics can be.
void OfferCodeDifference(const Survey& first, const Survey& second, const std::string& mark,
                         BestBounds& best);

}  // namespace qverify::reference
