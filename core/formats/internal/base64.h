// Base64 with the standard alphabet (RFC 4648).
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace qverify::internal {

std::string EncodeBase64(std::span<const std::byte> bytes);

// The padding may be left out. Throws InputError for anything else that no encoder writes.
std::vector<std::byte> DecodeBase64(std::string_view text);

}  // namespace qverify::internal
