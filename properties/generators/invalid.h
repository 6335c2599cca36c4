#pragma once

#include <string>

#include "core/case.h"
#include "properties/generators/dice.h"

namespace qverify {

struct InvalidCase {
  CaseData data;
  std::string spoilt;  // What was done to it, such as "qmin is above qmax".
};

// `valid` with one thing wrong, which the case format itself forbids.
InvalidCase Spoil(const Case& valid, Dice& dice);

}  // namespace qverify
