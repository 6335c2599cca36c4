// Whether a layer's weights can break the usual shortcuts.
#include <fmt/format.h>

#include <algorithm>

#include "reference/bounds/operators/convolution.h"

namespace qverify::reference {
namespace {

constexpr IntRange kInt16 = RangeOf(DType::kInt16);

bool Holds(IntRange outer, IntRange inner) {
  return outer.Contains(inner.min) && outer.Contains(inner.max);
}

void Widen(IntRange& range, int64_t value) {
  range = {std::min(range.min, value), std::max(range.max, value)};
}

Hazard Int32Overflow(const AccumulatorRange& range) {
  return {"int32_overflow", range.bits > 32,
          fmt::format("the accumulators need {} bits", range.bits)};
}

// x86 multiplies unsigned data by signed weights, and adds the products of neighbouring input
// channels in 16 bits. Kernels move 8-bit operands of the other sign by 128 first.
Hazard PairSaturation(const ConvSurvey& survey) {
  const ConvTerms& terms = survey.terms;
  const ConvOp& op = terms.op();
  if (Bits(op.x.dtype()) > 8 || Bits(op.w.dtype()) > 8) {
    return {"pair_saturation", false, "16-bit operands are not multiplied in pairs of bytes"};
  }
  const int64_t largest = RangeOf(op.x.dtype()).max - RangeOf(op.x.dtype()).min;
  const int64_t shift = op.w.dtype() == DType::kUInt8 ? 128 : 0;
  IntRange sums;
  IntRange weights;
  for (size_t channel = 0; channel < survey.channels.size(); ++channel) {
    IntRange pair;
    int64_t place = 0;
    const auto add_tap = [&](int64_t row, int64_t column) {
      // An ordinary convolution lays its taps end to end, those on the padding too.
      if (!op.is_forward()) place = 0;
      for (int64_t input = 0; input < terms.group_inputs(); ++input) {
        if (place++ % 2 == 0) pair = {};
        const int64_t weight = terms.Stored(channel, input, row, column) - shift;
        (weight < 0 ? pair.min : pair.max) += largest * weight;
        Widen(sums, pair.min);
        Widen(sums, pair.max);
        Widen(weights, weight);
      }
    };
    if (!op.is_forward()) terms.ForEachUsedTap(add_tap);
    for (int64_t tap = 0; op.is_forward() && tap < op.height.kernel * op.width.kernel; ++tap)
      add_tap(tap / op.width.kernel, tap % op.width.kernel);
  }
  const bool any_pairing = Holds(kInt16, {2 * largest * weights.min, 2 * largest * weights.max});
  return {"pair_saturation", !Holds(kInt16, sums),
          fmt::format("neighbouring input channels give pair sums from {} to {}{}", sums.min,
                      sums.max, any_pairing ? ", and no other pairing can saturate either" : "")};
}

Hazard Int16Difference(const ConvSurvey& survey) {
  const ConvTerms& terms = survey.terms;
  IntRange weights;
  for (size_t channel = 0; channel < survey.channels.size(); ++channel) {
    terms.ForEachUsedTap([&](int64_t row, int64_t column) {
      for (int64_t input = 0; input < terms.group_inputs(); ++input) {
        Widen(weights, terms.Stored(channel, input, row, column) - terms.ZeroPointOf(channel));
      }
    });
  }
  return {"int16_difference", !Holds(kInt16, terms.data()) || !Holds(kInt16, weights),
          fmt::format("less their zero points, the data spans {} to {} and the weights {} to {}",
                      terms.data().min, terms.data().max, weights.min, weights.max)};
}

// Every term can be 0, so a partial sum in any order lies between the extremes of the whole.
Hazard InexactFloat32(const ConvSurvey& survey) {
  Real largest;
  for (size_t channel = 0; channel < survey.channels.size(); ++channel) {
    const IntRange range = survey.channels[channel].range();
    const Real bias = survey.IntegerBias(channel);
    largest =
        AtLeast(largest, AtLeast(AtLeast(bias, 0) + range.max, AtLeast(-bias, 0) - range.min));
  }
  return {"inexact_float32", largest > Real::PowerOfTwo(24),
          fmt::format("partial sums reach {}, and float32 holds every integer up to 16777216",
                      DecimalText(largest))};
}

}  // namespace

void AddHazards(const ConvSurvey& survey, LayerBounds& layer) {
  layer.hazards = {Int32Overflow(*layer.accumulator), PairSaturation(survey),
                   Int16Difference(survey), InexactFloat32(survey)};
}

}  // namespace qverify::reference
