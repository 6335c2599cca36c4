#include "core/formats/internal/base64.h"

#include <fmt/format.h>

#include <array>
#include <cstdint>

#include "core/input_error.h"

namespace qverify::internal {
namespace {

constexpr std::string_view kAlphabet =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr uint8_t kNotADigit = 0xFF;

constexpr std::array<uint8_t, 256> kDigits = [] {
  std::array<uint8_t, 256> digits{};
  digits.fill(kNotADigit);
  for (size_t i = 0; i < kAlphabet.size(); ++i) {
    digits[static_cast<uint8_t>(kAlphabet[i])] = static_cast<uint8_t>(i);
  }
  return digits;
}();

std::string_view WithoutPadding(std::string_view text) {
  if (text.size() % 4 != 0) return text;
  if (text.ends_with("==")) return text.substr(0, text.size() - 2);
  return text.ends_with('=') ? text.substr(0, text.size() - 1) : text;
}

}  // namespace

std::string EncodeBase64(std::span<const std::byte> bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '=');
  size_t written = 0;
  uint32_t pending = 0;
  int pending_bits = 0;
  for (const std::byte byte : bytes) {
    pending = (pending << 8) | std::to_integer<uint32_t>(byte);
    pending_bits += 8;
    while (pending_bits >= 6) {
      pending_bits -= 6;
      text[written++] = kAlphabet[(pending >> pending_bits) % 64];
    }
  }
  if (pending_bits > 0) text[written] = kAlphabet[(pending << (6 - pending_bits)) % 64];
  return text;
}

std::vector<std::byte> DecodeBase64(std::string_view text) {
  text = WithoutPadding(text);
  std::vector<std::byte> bytes(text.size() * 6 / 8);
  size_t written = 0;
  uint32_t pending = 0;
  int pending_bits = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const uint8_t digit = kDigits[static_cast<uint8_t>(text[i])];
    if (digit == kNotADigit) throw InputError(fmt::format("character {} is not base64", i));
    pending = (pending << 6) | digit;
    pending_bits += 6;
    if (pending_bits < 8) continue;
    pending_bits -= 8;
    bytes[written++] = static_cast<std::byte>(pending >> pending_bits);
  }
  if (pending_bits == 6 || pending % (1U << pending_bits) != 0) {
    throw InputError("ends in the middle of a byte");
  }
  return bytes;
}

}  // namespace qverify::internal
