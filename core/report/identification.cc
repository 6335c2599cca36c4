#include "core/report/identification.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/profile_file/write.h"

namespace qverify {

std::string FitText(const Identification& found) {
  if (!found.fits()) return "matches no arithmetic; the nearest is " + found.nearest;
  std::vector<std::string> words;
  words.reserve(found.matches.size());
  for (const Identification::Match& match : found.matches) words.push_back(match.profile);
  if (!words.empty()) return fmt::format("matches {}", fmt::join(words, ", "));
  for (const Rule& rule : found.rules)
    words.push_back(fmt::format("{{ {} }}", fmt::join(RuleLines(rule), ", ")));
  return fmt::format("matches no built-in profile, but the arithmetic {}", fmt::join(words, ", "));
}

std::vector<std::string> CommonMatches(const std::vector<Identification>& all) {
  std::vector<std::string> common;
  if (std::ranges::count(all, 0U, &Identification::observations) == std::ssize(all)) return common;
  for (const ProfilePtr& profile : BuiltinProfiles()) {
    const bool matches = std::ranges::all_of(all, [&](const Identification& one) {
      return one.observations == 0 ||
             std::ranges::count(one.matches, profile->name, &Identification::Match::profile) > 0;
    });
    if (matches) common.push_back(profile->name);
  }
  return common;
}

}  // namespace qverify
