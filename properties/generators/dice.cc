#include "properties/generators/dice.h"

#include <algorithm>
#include <bit>

namespace qverify {
namespace {

// The increment and the mixing function of the SplitMix64 generator.
constexpr uint64_t kIncrement = 0x9e3779b97f4a7c15;

uint64_t Mix(uint64_t word) {
  word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
  word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
  return word ^ (word >> 31);
}

// Four spare bits keep the bias of a remainder under 1 in 16.
size_t BytesFor(uint64_t most) {
  const auto bits = static_cast<size_t>(std::bit_width(most)) + 4;
  return std::min<size_t>((bits + 7) / 8, sizeof(uint64_t));
}

}  // namespace

Dice::Dice(uint64_t seed, uint64_t index) : state_(Mix(Mix(seed + kIncrement) + index)) {}

uint64_t Dice::UpTo(uint64_t most) {
  if (most == 0) return 0;
  uint64_t word = 0;
  if (state_ && bytes_.empty()) {
    *state_ += kIncrement;
    word = Mix(*state_);
  } else {
    const size_t count = std::min(BytesFor(most), bytes_.size());
    for (size_t i = 0; i < count; ++i) word |= uint64_t{bytes_[i]} << (8 * i);
    bytes_ = bytes_.subspan(count);
  }
  return most == UINT64_MAX ? word : word % (most + 1);
}

int64_t Dice::Between(int64_t min, int64_t max) {
  const auto first = static_cast<uint64_t>(min);
  return static_cast<int64_t>(first + UpTo(static_cast<uint64_t>(max) - first));
}

int64_t Dice::Offset(int64_t radius) {
  const int64_t place = Between(0, 2 * radius);
  return place % 2 == 0 ? -place / 2 : (place + 1) / 2;
}

void Dice::GoOnAtRandom() {
  if (state_) return;
  state_ = kIncrement;
  for (const uint8_t byte : bytes_) state_ = Mix(*state_ + byte);
}

Dice Dice::Fork() {
  const uint64_t seed = UpTo(UINT64_MAX);
  if (seed == 0) return Dice(std::span<const uint8_t>());
  return {seed, 0};
}

}  // namespace qverify
