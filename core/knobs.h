// The arithmetics by name: each is a list of axes, and each axis a choice among a few words.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/operations.h"

namespace qverify {

// A view of one enum member of an arithmetic.
struct Knob {
  std::string_view name;
  std::vector<std::string_view> choices;  // In the order of the enum.
  uint8_t* index;

  std::string_view value() const { return choices[*index]; }
};

std::vector<Knob> KnobsOf(Arithmetic& arithmetic);

// Null for an arithmetic that has none.
RatioLimits* RatioLimitsOf(Arithmetic& arithmetic);

std::string_view Name(Rounding rounding);

std::string_view Conflict(const Arithmetic& arithmetic);

// The same arithmetic, with the default on each axis that its other choices leave without effect.
Arithmetic WithoutIdleKnobs(Arithmetic arithmetic);

// The axes on which `arithmetic` departs from `base`, each as "name = value".
std::vector<std::string> Departures(Arithmetic arithmetic, Arithmetic base);

}  // namespace qverify
