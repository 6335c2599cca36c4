// Any function from bytes to bytes, as a table.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "optimized/kernels/internal/tile.h"
#include "optimized/kernels/target.h"

namespace qverify::kernels::internal {

using ByteTable = std::array<uint8_t, 256>;

// The same function in 16-bit lanes, for targets that look up only 16 entries at a time:
//   y = clamp(floor((floor(x * slope / 2^8) + bias) / 2^shift), lowest, highest).
// Here x and y are signed: each is the byte XORed with its flip.
struct ByteLine {
  uint8_t x_flip = 0;
  uint8_t y_flip = 0;
  int16_t slope = 0;
  int16_t bias = 0;
  int shift = 0;
  int8_t lowest = 0;
  int8_t highest = 0;
};

// Searches for a line near `ratio` that gives all 256 entries. So it is exact by trial, and there
// may be none.
std::optional<ByteLine> FitLine(const ByteTable& table, double ratio, bool is_x_signed,
                                bool is_y_signed);

struct ByteMap {
  ByteTable table;
  std::optional<ByteLine> line;
};

using ByteMapStage = void (*)(const ByteMap& map, const Tile& tile);
ByteMapStage ByteMapStageFor(Target target);

}  // namespace qverify::kernels::internal
