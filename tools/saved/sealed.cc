#include "tools/saved/sealed.h"

#include "tools/hosts/files.h"

namespace qverify::saved {
namespace {

using nlohmann::json;

constexpr int kSavedVersion = 1;

// Users' text may not be UTF-8.
std::string TextOf(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

std::string DigestOf(const json& value) { return hosts::HexDigest(TextOf(value)); }

}  // namespace

std::string Sealed(const json& value) {
  const json valid = json::parse(TextOf(value));
  return TextOf({{"version", kSavedVersion}, {"digest", DigestOf(valid)}, {"value", valid}});
}

json Unsealed(const json& sealed) {
  const bool is_sealed =
      sealed.is_object() && sealed.contains("value") && sealed.value("version", json()).is_number();
  if (is_sealed && sealed.at("version") > kSavedVersion)
    throw InputError("was written by a later release of qverify");
  if (!is_sealed || sealed.value("digest", json()) != DigestOf(sealed.at("value")))
    throw InputError("is damaged");
  return sealed.at("value");
}

}  // namespace qverify::saved
