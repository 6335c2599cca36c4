// Real numbers aimed at a quantizer, and gradients to go with them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/dtype.h"
#include "properties/generators/dice.h"

namespace qverify::generators {

// The level of x is about x / scale + zero_point, and is clamped to `levels`.
struct Grid {
  double scale = 1;
  double zero_point = 0;
  IntRange levels;
};

// Draws the real data of one case. Each case has its own mixture of kinds of value, so that some
// are all ties, whichever element a fault needs, and few are full of values that only saturate. A
// long case changes its mixture now and then, since such cases are too few to leave out any kind.
class RealData {
 public:
  // What the arithmetic defines. The rest is still drawn, rarely, since it must not crash.
  struct Defined {
    bool nan = false;
    bool huge = false;  // Levels beyond int32.
  };

  RealData(Dice& dice, DType dtype, Defined defined);

  double Draw(const Grid& grid);
  // A multiple of a quarter step, at most a few steps out of range.
  double DrawQuarterStep(const Grid& grid);

 private:
  enum class Kind : uint8_t { kAnywhere, kTie, kOnLevel, kEdge, kBeyond, kHuge, kSpecial };
  using Mixture = std::array<Odds<Kind>, 7>;

  static Mixture DrawMixture(Dice& dice, Defined defined);
  double DrawLevel(const Grid& grid);
  double DrawHugeQuotient(const Grid& grid);
  double Near(double value);

  DType dtype_;
  Defined defined_;
  Mixture mixture_;
  size_t drawn_ = 0;
  bool nan_;
  Dice elements_;
};

enum class Gradients : uint8_t {
  kDyadic,  // Small multiples of a power of two, whose sums are exact in any order.
  kSparse,  // Any values, but at most two for each sum, which then has one value too.
  kAny,     // Any finite values, and in some cases infinities and NaN.
};

// `entries` gives the sum to which each element belongs.
std::vector<double> DrawGradients(Dice& dice, Gradients kind, DType dtype,
                                  const std::vector<size_t>& entries);

}  // namespace qverify::generators
