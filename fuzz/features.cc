#include "fuzz/features.h"
#include <bit>
#include <cmath>
#include "properties/generators/traits.h"
#include "reference/inspect.h"
#include "reference/reference.h"
namespace qverify::fuzz {
__attribute__((used, retain,
               section("__libfuzzer_extra_counters"))) uint8_t feature_counters[1 << 14];
static void Feature(std::string_view name, int64_t value) {
  feature_counters[(std::hash<std::string_view>()(name) + value) % sizeof feature_counters] = 1;
}
void NoteFeatures(const Case& input, const Profile& profile) {
  static const bool kOn = std::getenv("FEATURES") != nullptr;
  if (!kOn) return;
  for (const auto& [name, fact] : Describe(input)) {
    if (const auto* n = std::get_if<int64_t>(&fact)) {
      Feature(name, std::bit_width(uint64_t(*n)));
      Feature(name, 64 + *n % 16);
    } else
      Feature(name, std::hash<std::string_view>()(std::get<std::string_view>(fact)) % 4096);
  }
  const auto expected = reference::Expect(input, profile);
  const auto* e = std::get_if<Expectation>(&expected);
  if (!e || e->outputs[0].value.size() > 4096) return;
  if (e->clampable) Feature("saturation", 8 * e->clamped / e->clampable);
  if (const auto* conv = std::get_if<ConvOp>(&input.operation()))
    for (const int64_t sum : reference::Accumulators(*conv))
      Feature("bits", std::bit_width(uint64_t(std::abs(sum))));
  for (const auto& view : reference::Inspect(input, profile, e->outputs[0].value)) {
    if (view.on_end) Feature("end", 0);
    if (view.error && std::isfinite(*view.error))
      Feature("tie", std::max(-40, std::ilogb(std::fabs(std::fabs(*view.error) - 0.5))));
  }
}
}  // namespace qverify::fuzz
