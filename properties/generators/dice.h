// The stream of integer choices of which every generator is a pure function.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>

#include "core/dtype.h"

namespace qverify {

template <class T>
struct Odds {
  int weight;
  T value;
};

// A choice of 0 gives the simplest answer to every question: the lowest number, false, the first
// option. So whatever makes the stream smaller makes the case simpler.
//
// C++ leaves the order of a call's arguments open, so no two of them may draw.
class Dice {
 public:
  // An endless pseudo-random stream, the same on every machine.
  Dice(uint64_t seed, uint64_t index);
  // Reads `bytes`, which must outlive this object, and then zeros.
  explicit Dice(std::span<const uint8_t> bytes) : bytes_(bytes) {}

  // From 0 to `most`, both included.
  uint64_t UpTo(uint64_t most);
  // Needs min <= max.
  int64_t Between(int64_t min, int64_t max);
  int64_t In(IntRange range) { return Between(range.min, range.max); }
  // From -radius to radius, 0 first.
  int64_t Offset(int64_t radius);
  // Below `count`, which must be positive.
  size_t Index(size_t count) { return UpTo(count - 1); }
  // True `times` in `total`.
  bool Chance(int times, int total) { return Between(1, total) > total - times; }
  // In [0, 1), with 32 bits.
  double Fraction() { return static_cast<double>(UpTo(UINT32_MAX)) * 0x1p-32; }

  template <class T>
  T OneOf(std::initializer_list<T> options) {
    return options.begin()[Index(options.size())];
  }

  // Needs a positive total weight.
  template <class T>
  T Pick(std::span<const Odds<T>> options) {
    int total = 0;
    for (const Odds<T>& option : options) total += option.weight;
    int64_t rest = Between(0, total - 1);
    for (const Odds<T>& option : options) {
      rest -= option.weight;
      if (rest < 0) return option.value;
    }
    return options.back().value;
  }
  template <class T>
  T Pick(std::initializer_list<Odds<T>> options) {
    return Pick(std::span(options.begin(), options.size()));
  }

  // A stream of its own for the elements of a tensor. It costs one choice, so a few hundred bytes
  // describe a case of any size.
  Dice Fork();

  // Makes the bytes run out into a pseudo-random stream that depends on them, and not into zeros.
  void GoOnAtRandom();

 private:
  std::span<const uint8_t> bytes_;
  std::optional<uint64_t> state_;  // Of the pseudo-random stream.
};

}  // namespace qverify
