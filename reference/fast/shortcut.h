// Most elements of a real layer need no arbitrary precision. Every sane arithmetic stays within a
// certified distance of the real-number result. So where that result is further than this from a
// tie, the code is simply the nearest one. A shortcut finds those codes in machine integers, and
// leaves the other elements to the definition.

#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "core/case.h"
#include "reference/breakpoints/dyadic.h"
#include "reference/evaluator.h"

namespace qverify::reference {

// An element that is defined, and has one value.
struct SureElement {
  uint64_t value = 0;           // As in AllowedElement.
  std::optional<bool> clamped;  // As in Steps.
};

class Shortcut {
 public:
  virtual ~Shortcut() = default;

  // Of the first output. Absent where the definition must decide.
  virtual std::optional<SureElement> At(size_t index) = 0;
};

// Whether each output depends only on one byte of the data, so that a table of 256 gives them all.
bool IsFunctionOfOneByte(const Case& input);

// Null if the case has none. It refers to the case, and to its evaluator under that arithmetic.
std::unique_ptr<Shortcut> MakeShortcut(const Case& input, const Arithmetic& arithmetic,
                                       Evaluator& evaluator);

// The parts of that. Each may give null.
std::unique_ptr<Shortcut> WeightedShortcut(const Case& input, const WeightedArithmetic& arithmetic);
std::unique_ptr<Shortcut> ResizeShortcut(const ResizeOp& op, const ResizeArithmetic& arithmetic);
std::unique_ptr<Shortcut> MxShortcut(const MxOp& op, Evaluator& evaluator);

// Shortcuts count in units of 2^-kPointBits of a step.
inline constexpr int kPointBits = 56;
inline constexpr Int128 kOneStep = Int128{1} << kPointBits;

// Within one unit. Absent unless it is finite and below 2^32 steps.
std::optional<Int128> InUnits(const Real& steps);

// The code of a level that the arithmetic has to within `margin`, before it rounds to the nearest.
inline std::optional<SureElement> NearestCode(Int128 level, Int128 margin, IntRange range) {
  const auto code_at = [&](Int128 offset) {
    const Int128 nearest = (level + offset + kOneStep / 2) >> kPointBits;
    return std::clamp(nearest, Int128{range.min} - 1, Int128{range.max} + 1);
  };
  // This covers the errors of InUnits(), times any integer below 2^34.
  margin += kOneStep >> 20;
  const Int128 code = code_at(-margin);
  if (code != code_at(margin)) return std::nullopt;
  const Int128 clamped = std::clamp<Int128>(code, range.min, range.max);
  return SureElement{static_cast<uint64_t>(clamped), clamped != code};
}

}  // namespace qverify::reference
