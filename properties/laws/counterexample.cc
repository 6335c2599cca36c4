#include "properties/laws/counterexample.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/formats/case_file.h"
#include "core/knobs.h"
#include "core/operator.h"
#include "properties/generators/shrink.h"

namespace qverify::laws {

std::string Describe(const Case& input, const Profile& profile) {
  std::string text = "profile " + profile.name;
  if (const Choice* choice = profile.Choose(input)) {
    const auto departures = Departures(choice->arithmetic, input.format().default_arithmetic);
    text += fmt::format(", with {{{}}}", fmt::join(departures, ", "));
  }
  return fmt::format("{}\n{}\n", text, CaseJson({.input = input, .op = input.data().op}));
}

std::string Counterexample(const Case& failing, const Profile& profile,
                           const std::function<Ruling(const Case&)>& check) {
  constexpr size_t kCalls = 2000;
  const Case small =
      Shrink(failing, [&](const Case& other) { return check(other).broken(); }, kCalls);
  return check(small).how + "\n" + Describe(small, profile);
}

}  // namespace qverify::laws
