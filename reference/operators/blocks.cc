#include "reference/operators/blocks.h"

#include <bit>

#include "core/knobs.h"
#include "reference/operators/small_floats.h"

namespace qverify::reference {

ElementValue Blocks::Element(size_t output, size_t index, Steps& steps) {
  const size_t block = output == 0 ? map_.EntryOf(index) : index;
  const BlockScale& scale = scales_.Get(block, steps, [&](Steps& own) {
    // Without their signs, the bits of floats are in the order of their magnitudes.
    const FloatFormat& format = FormatOf(op_.x.dtype());
    const auto magnitude = [&](uint64_t bits) { return bits & (format.sign_bit() - 1); };
    std::optional<uint64_t> largest;
    bool has_nan = false;
    for (const size_t element : map_.ElementsOf(block)) {
      const uint64_t x = op_.x.BitsAt(element);
      has_nan = has_nan || format.IsNan(x);
      if (!format.IsNan(x) && (!largest || magnitude(x) > magnitude(*largest))) largest = x;
    }
    const Peak peak = {op_.peaks.empty()
                           ? Decode(format, largest.value_or(0))
                           : Decode(kFloat64, std::bit_cast<uint64_t>(op_.peaks[block])),
                       has_nan};
    own.Note("a", Abs(peak.value), "the largest magnitude in the block");
    return ScaleOf(peak, own);
  });
  if (output == 1) return scale.stored;
  steps.Require(!scale.stored.is_nan(), kScaleIsNumber);
  return CodeOf(steps.Note("x", ValueAt(op_.x, index)), scale, steps);
}

std::string_view FloatBlocks::Refusal() const {
  const bool searches = elements_.rounding == FloatRounding::kFirstNearest;
  return searches && Bits(op().output) != 4 ? R"(rounding = "first-nearest" is only for float4)"
                                            : "";
}

bool FloatBlocks::SpreadsNan(const Peak& peak, Steps& steps) const {
  if (elements_.nan == BlockElements::Nan::kUndefined)
    steps.Require(!peak.has_nan, "the block has no NaN");
  return peak.has_nan && elements_.nan == BlockElements::Nan::kSpreads;
}

Real FloatBlocks::Narrow(const Real& exact) const {
  return is_narrow() ? Narrowed(op().x.dtype(), exact) : F32(exact);
}

Real FloatBlocks::Nearest(const Real& x, const Real& q,
                          const std::function<Real(const Real&)>& distance, Steps& steps) const {
  const FloatFormat& format = FormatOf(op().output);
  NoteRange(op().output, q, steps);
  if (x.is_nan())
    return steps.Note("y", format.has_nan ? x : Max(), "NaN, or else the largest value");
  steps.Require(!q.is_nan(), "q is no NaN");
  if (elements_.rounding == FloatRounding::kFirstNearest) {
    Real best;
    Real least = distance(best);
    for (uint64_t code = 1; code < 2 * format.sign_bit(); ++code) {
      const Real value = Decode(format, code);
      const Real own = distance(value);
      if (!(own < least)) continue;
      best = value;
      least = own;
    }
    return steps.Note("y", best, "the first code, from 0 to 15, whose rounded distance is least");
  }
  const bool drops_sign = elements_.zero_sign == BlockElements::ZeroSign::kCompared;
  return steps.Note(
      "y", NearestCode(op().output, drops_sign && q.is_zero() ? 0 : q, elements_.rounding, true),
      "{}(q), as a value of the output type, saturating{}", Name(elements_.rounding),
      drops_sign ? ", and +0 for -0" : "");
}

}  // namespace qverify::reference
