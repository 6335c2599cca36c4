#include <algorithm>
#include <cmath>
#include <limits>

#include "optimized/kernels/internal/byte_map.h"

namespace qverify::kernels::internal {
namespace {

// A slope further than this from the ratio's cannot follow the steps across the whole table.
constexpr int kSlopeReach = 48;

int OutputOf(const ByteTable& table, const ByteLine& line, int x) {
  return static_cast<int8_t>(table[static_cast<uint8_t>(x ^ line.x_flip)] ^ line.y_flip);
}

// Each entry bounds the bias from below and from above, unless it is clamped on that side. The
// products are within +-2^14, so a bias within that leaves every sum within int16.
std::optional<int16_t> BiasFor(const ByteTable& table, const ByteLine& line) {
  int least = -(1 << 14);
  int most = (1 << 14) - 1;
  const int step = 1 << line.shift;
  // An odd stride meets every x, and distant ones refute a wrong slope at once.
  constexpr int kStride = 157;
  for (int i = 0; i < 256 && least <= most; ++i) {
    const int x = i * kStride % 256 - 128;
    const int y = OutputOf(table, line, x);
    const int product = (x * line.slope) >> 8;
    if (y > line.lowest) least = std::max(least, y * step - product);
    if (y < line.highest) most = std::min(most, (y + 1) * step - 1 - product);
  }
  return least <= most ? std::optional(static_cast<int16_t>(least)) : std::nullopt;
}

}  // namespace

std::optional<ByteLine> FitLine(const ByteTable& table, double ratio, bool is_x_signed,
                                bool is_y_signed) {
  const auto flip = [](bool is_signed) -> uint8_t { return is_signed ? 0 : 0x80; };
  ByteLine line = {.x_flip = flip(is_x_signed), .y_flip = flip(is_y_signed)};
  line.lowest = static_cast<int8_t>(OutputOf(table, line, -128));
  line.highest = static_cast<int8_t>(OutputOf(table, line, 127));
  for (int x = -128; x < 127; ++x) {
    if (OutputOf(table, line, x) > OutputOf(table, line, x + 1)) return std::nullopt;
  }
  for (line.shift = 12; line.shift >= 0; --line.shift) {
    const double nearest = std::round(std::ldexp(ratio, 8 + line.shift));
    if (!(nearest >= 0 && nearest + kSlopeReach <= std::numeric_limits<int16_t>::max())) continue;
    for (int offset = -kSlopeReach; offset <= kSlopeReach; ++offset) {
      line.slope = static_cast<int16_t>(nearest + offset);
      const std::optional<int16_t> bias = BiasFor(table, line);
      if (!bias) continue;
      line.bias = *bias;
      return line;
    }
  }
  return std::nullopt;
}

}  // namespace qverify::kernels::internal
