// What shards and campaigns store carries a version and a digest. reports/json/fields.h has its
// keys.
#pragma once

#include <string>
#include <string_view>

#include "reports/json/fields.h"

namespace qverify::saved {

// The value with a version and a digest, on one line.
std::string Sealed(const nlohmann::json& value);

// Throws InputError if it is damaged, or from a later release.
nlohmann::json Unsealed(const nlohmann::json& sealed);

// Both steps, from text to a value. Throws InputError.
template <class T>
T ParseSealed(std::string_view text) {
  try {
    return Unsealed(nlohmann::json::parse(text)).get<T>();
  } catch (const nlohmann::json::exception&) {
    throw InputError("is damaged");
  }
}

}  // namespace qverify::saved
