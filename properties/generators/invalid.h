#ifndef QVERIFY_PROPERTIES_GENERATORS_INVALID_H_
#define QVERIFY_PROPERTIES_GENERATORS_INVALID_H_

#include <string>

#include "core/case.h"
#include "properties/generators/choices.h"

namespace qverify {

struct InvalidCase {
  CaseData data;
  std::string spoilt;  // What was done to it, such as "qmin is above qmax".
};

// `valid` with one thing wrong, which the case format itself forbids.
InvalidCase Spoil(const Case& valid, Choices& choices);

}  // namespace qverify

#endif  // QVERIFY_PROPERTIES_GENERATORS_INVALID_H_
