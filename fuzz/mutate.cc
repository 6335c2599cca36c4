#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>

#include "fuzz/target.h"
#include "properties/generators/dice.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* bytes, size_t size, size_t max_size);

namespace qverify::fuzz {
namespace {

constexpr std::array<std::string_view, 24> kEdgeValues = {"0",
                                                          "1",
                                                          "-1",
                                                          "2",
                                                          "31",
                                                          "64",
                                                          "255",
                                                          "65536",
                                                          "2147483647",
                                                          "-2147483648",
                                                          "4294967296",
                                                          "9223372036854775807",
                                                          "-9223372036854775808",
                                                          "18446744073709551616",
                                                          "0.5",
                                                          "1e-45",
                                                          "3e38",
                                                          "1e999",
                                                          "null",
                                                          "true",
                                                          "[]",
                                                          "{}",
                                                          "\"\"",
                                                          "\"nan\""};

// Where each word, number and quoted string starts, and its length.
std::vector<std::pair<size_t, size_t>> TokensOf(std::string_view text) {
  const auto is_in_word = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '.' || letter == '-';
  };
  std::vector<std::pair<size_t, size_t>> tokens;
  for (size_t start = 0; start < text.size();) {
    size_t end = start;
    if (text[start] == '"') {
      end = std::min(text.find('"', start + 1), text.size() - 1) + 1;
    } else {
      while (end < text.size() && is_in_word(text[end])) ++end;
    }
    if (end > start) tokens.emplace_back(start, end - start);
    start = std::max(end, start + 1);
  }
  return tokens;
}

// The syntax stays sound, so that the input gets past the lexer.
size_t ReplaceToken(std::span<uint8_t> buffer, size_t size, Dice& dice) {
  std::string text(buffer.begin(), buffer.begin() + static_cast<ptrdiff_t>(size));
  const auto tokens = TokensOf(text);
  if (tokens.empty()) return LLVMFuzzerMutate(buffer.data(), size, buffer.size());
  const auto [start, length] = tokens[dice.Index(tokens.size())];
  const auto [other_start, other_length] = tokens[dice.Index(tokens.size())];
  const std::string edge(kEdgeValues[dice.Index(kEdgeValues.size())]);
  text.replace(start, length, dice.Chance(1, 2) ? edge : text.substr(other_start, other_length));
  text.resize(std::min(text.size(), buffer.size()));
  std::ranges::copy(text, buffer.begin());
  return text.size();
}

// Offsets and lengths stay right if the size does.
size_t ReplaceField(std::span<uint8_t> buffer, size_t size, Dice& dice) {
  const auto value =
      dice.OneOf<int64_t>({0, 1, 2, 3, -1, 127, 255, 65536, INT32_MAX, INT32_MIN, INT64_MAX});
  const auto width = dice.OneOf<size_t>({1, 1, 2, 4, 4, 8});
  if (size >= width) std::memcpy(&buffer[dice.Index(size / width) * width], &value, width);
  return size;
}

}  // namespace

size_t Mutate(Form form, std::span<uint8_t> buffer, size_t size, unsigned seed) {
  Dice dice(seed, 0);
  if (form == Form::kText && dice.Chance(2, 3)) return ReplaceToken(buffer, size, dice);
  if (form == Form::kBinary && dice.Chance(1, 2)) return ReplaceField(buffer, size, dice);
  if (form != Form::kDice || dice.Chance(1, 2))
    return LLVMFuzzerMutate(buffer.data(), size, buffer.size());
  // New choices from some point on. They also stand in for a seed corpus: an empty input is all
  // zeros, which are the simplest choices.
  const size_t kept = dice.Chance(1, 2) ? 0 : dice.UpTo(size);
  for (uint8_t& byte : buffer.subspan(kept)) byte = static_cast<uint8_t>(dice.UpTo(255));
  return buffer.size();
}

}  // namespace qverify::fuzz
