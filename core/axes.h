// The arithmetics by name: each is a list of axes, and each axis a choice among a few words.
#ifndef QVERIFY_CORE_AXES_H_
#define QVERIFY_CORE_AXES_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/operations.h"

namespace qverify {

// A view of one enum member of an arithmetic.
struct Axis {
  std::string_view name;
  std::vector<std::string_view> choices;  // In the order of the enum.
  uint8_t* index;

  std::string_view value() const { return choices[*index]; }
};

std::vector<Axis> AxesOf(Arithmetic& arithmetic);

// Null for an arithmetic that has none.
RatioLimits* RatioLimitsOf(Arithmetic& arithmetic);

std::string_view Name(Rounding rounding);

std::string_view Conflict(const Arithmetic& arithmetic);

// The same arithmetic, with the default on each axis that its other choices leave without effect.
Arithmetic WithoutIdleAxes(Arithmetic arithmetic);

// The axes on which `arithmetic` departs from `base`, each as "name = value".
std::vector<std::string> Departures(Arithmetic arithmetic, Arithmetic base);

}  // namespace qverify

#endif  // QVERIFY_CORE_AXES_H_
