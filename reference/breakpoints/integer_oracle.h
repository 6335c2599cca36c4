// The reference's formulas again, in checked 128-bit integers, for outputs of too many steps to
// list. It takes every derived parameter from the reference, and needs to be right only in dense
// stairs: there the input is finite and defined, and nothing is clamped.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "reference/breakpoints/pointwise.h"

namespace qverify::reference {

class IntegerOracle {
 public:
  virtual ~IntegerOracle() = default;

  // The bits of the output. Absent where 128 bits are too few, and the reference must answer.
  virtual std::optional<uint64_t> At(int64_t position) const = 0;
};

// For quantize and fake_quant from float32, and requantize from int32.
std::unique_ptr<IntegerOracle> MakeIntegerOracle(const Pointwise& reference,
                                                 const Arithmetic& arithmetic);

}  // namespace qverify::reference
