// Functions of one code. Each becomes a table of 256 entries, so all run equally fast.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "optimized/kernels/codes_layer.h"

namespace qverify::kernels {

// The exact forms of these three are declined.
Result<CodesLayer> PrepareLogistic(const CodesParams& params, size_t elements,
                                   const SigmoidArithmetic& arithmetic,
                                   Target target = Target::Best());
Result<CodesLayer> PrepareTanh(const CodesParams& params, size_t elements,
                               const SigmoidArithmetic& arithmetic, Target target = Target::Best());
Result<CodesLayer> PrepareHardSwish(const CodesParams& params, size_t elements,
                                    const HardSwishArithmetic& arithmetic,
                                    Target target = Target::Best());

Result<CodesLayer> PrepareRelu(const CodesParams& params, size_t elements,
                               const RequantizeArithmetic& arithmetic,
                               Target target = Target::Best());
Result<CodesLayer> PrepareLeakyRelu(const CodesParams& params, size_t elements, float alpha,
                                    const LeakyArithmetic& arithmetic,
                                    Target target = Target::Best());

// Any other function: y = table[x], on the bytes as they are stored.
Result<CodesLayer> PrepareLookup(DType input, DType output, size_t elements,
                                 const std::array<uint8_t, 256>& table,
                                 Target target = Target::Best());

}  // namespace qverify::kernels
