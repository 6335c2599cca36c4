// An arithmetic by names: a list of knobs, each of which has a few settings. Profile files,
// waivers, random arithmetics, `identify` and the diagnosis all read these tables.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/operations.h"

namespace qverify {

struct Setting {
  std::string_view name;
  std::string_view meaning;  // For a diagnosis, where the name alone says too little.
  // Above 0 if it changes no value, and only leaves some inputs undefined. Of one knob's limits,
  // the one that leaves the fewest is 1, the next 2, and so on.
  int limit = 0;
  int odds = 1;  // In a random arithmetic, against the knob's other settings.
};

// A view of one enum member of an arithmetic.
struct Knob {
  // The settings are in the order of the enum.
  template <class Enum>
  Knob(std::string_view own_name, Enum& member, std::vector<Setting> own_settings)
      : name(own_name),
        settings(std::move(own_settings)),
        index(reinterpret_cast<uint8_t*>(&member)) {
    static_assert(std::is_same_v<std::underlying_type_t<Enum>, uint8_t>);
  }
  explicit Knob(Rounding& member);
  explicit Knob(ZeroScale& member);
  explicit Knob(FloatRounding& member);

  const Setting& setting() const { return settings[*index]; }
  std::string_view value() const { return setting().name; }

  std::string_view name;
  std::vector<Setting> settings;
  uint8_t* index;
};

// It refers to the arithmetic. Each operator's file has a TableOf() for its own.
struct KnobTable {
  std::vector<Knob> knobs;
  RatioLimits* ratio_limits = nullptr;
  // Gives its default to each knob that the other settings leave without effect.
  std::function<void()> reset_idle_knobs;
};

std::vector<Knob> KnobsOf(Arithmetic& arithmetic);

// Null for an arithmetic that has none.
RatioLimits* RatioLimitsOf(Arithmetic& arithmetic);

std::string_view Name(Rounding rounding);
std::string_view Name(FloatRounding rounding);

// Why the settings mean nothing together. Empty if they are sound.
std::string_view ConflictIn(const Arithmetic& arithmetic);

Arithmetic WithoutIdleKnobs(Arithmetic arithmetic);

// The knobs on which `arithmetic` departs from `base`, each as "name = value".
std::vector<std::string> Departures(Arithmetic arithmetic, Arithmetic base);

}  // namespace qverify
