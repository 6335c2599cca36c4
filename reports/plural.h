#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace qverify::reports {

// "1 case" or "2 cases". Give `many` if it is not `one` with an s, as for "1 was" and "2 were".
inline std::string Plural(size_t count, std::string_view one, std::string_view many = "") {
  const std::string number = std::to_string(count) + " ";
  if (count == 1) return number + std::string(one);
  return number + (many.empty() ? std::string(one) + "s" : std::string(many));
}

}  // namespace qverify::reports
