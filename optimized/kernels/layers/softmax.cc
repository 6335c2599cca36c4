#include "optimized/kernels/softmax.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "optimized/kernels/internal/walk.h"
#include "optimized/kernels/internal/wide_stages.h"
#include "optimized/kernels/layers/plan.h"
#include "optimized/kernels/layers/stages.h"

namespace qverify::kernels {
namespace {

using namespace internal;
using enum SoftmaxArithmetic::Form;

// By the distance of a code from the greatest of its row: a Q31 number, or the bits of a float.
using Weights = std::array<int32_t, 256>;

// The argument of the exponential has 26 fraction bits. A weight below exp(-31) is 0.
Result<Weights> FixedPointWeights(const CodesParams& params, float beta, Rounding rounding) {
  if (rounding != Rounding::kAway && rounding != Rounding::kUp) return kFormNotOffered;
  const Quantization& output = params.output;
  if (output.scale != std::ldexp(1.0F, -Bits(output.dtype)) ||
      output.zero_point != RangeOf(output.dtype).min)
    return Status::Unsupported("the output's codes must just cover 0 to 1");
  const double ratio =
      std::min(std::ldexp(double{beta} * params.input.scale, 26), double{INT32_MAX});
  if (ratio <= 1) return Status::Unsupported("beta times the input's scale must be above 2^-26");
  const Multiplier by = Q31Of(ratio);
  Weights weights{};
  for (int gap = 0; gap < 256 && gap <= std::ldexp(31, 26 - by.exponent); ++gap) {
    const auto argument = static_cast<int64_t>(HighProductShifted(-gap, by.mantissa, by.exponent));
    weights[gap] = static_cast<int32_t>(Q31ExpOfMinus(-argument, 26));
  }
  return weights;
}

Weights FloatWeights(float si, float beta, size_t length, bool is_raised) {
  const float share = std::numeric_limits<float>::max() / static_cast<float>(length);
  const double raise = std::max(static_cast<float>(std::log(double{share})) - 5.0, 0.0) / si;
  Weights weights;
  for (int gap = 0; gap < 256; ++gap) {
    const double argument =
        is_raised ? (raise - gap) * si : double{-si * beta * static_cast<float>(gap)};
    weights[gap] = std::bit_cast<int32_t>(static_cast<float>(std::exp(argument)));
  }
  return weights;
}

struct SoftmaxRows {
  void operator()(const LayerPart& part) const {
    const uint8_t flip = FlipOf(params.input.dtype);
    auto* const row = reinterpret_cast<int32_t*>(part.scratch);
    std::fill(row + length, row + WholeGranules(length), 0);
    for (size_t first = part.begin * length; first < part.end * length; first += length) {
      const std::span codes(part.x + first, length);
      uint8_t greatest = 0;
      for (const std::byte code : codes)
        greatest = std::max<uint8_t>(greatest, std::to_integer<uint8_t>(code) ^ flip);
      std::ranges::transform(codes, row, [&](std::byte code) {
        return weights[greatest - flip - CodeOf(code, flip)];
      });
      arithmetic.form == kFixedPoint ? ShareInFixedPoint(row) : ShareInFloats(row);
      stages->store_codes(row, params.output.zero_point, {params.output.dtype, params.range()},
                          length, part.y + first);
    }
  }

  // The sum has 19 fraction bits. It is written as (1 + u) * 2^(bits - 20).
  void ShareInFixedPoint(int32_t* row) const {
    uint64_t sum = 0;
    for (const int32_t weight : std::span(row, length)) sum += ((weight >> 11) + 1) >> 1;
    const int bits = static_cast<int>(std::bit_width(sum));
    const auto u = static_cast<int64_t>(sum << (64 - bits) << 1 >> 33);
    const int shift = std::min(bits + 11 - Bits(params.output.dtype), 32);
    stages->share_in_fixed_point(static_cast<int32_t>(Q31InverseOfOnePlus(u)), shift, length, row);
  }

  void ShareInFloats(int32_t* row) const {
    float sum = 0;
    for (const int32_t weight : std::span(row, length)) sum += std::bit_cast<float>(weight);
    const float so = params.output.scale;
    const FloatShare share =
        arithmetic.form == kRaised
            ? FloatShare{std::floor(1 / so), sum, 0, arithmetic.rounding}
            : FloatShare{1 / (sum * so), 1, arithmetic.form == kFloat32PlusHalf ? 0.5F : 0,
                         arithmetic.rounding};
    stages->share_in_floats(share, length, row);
  }

  CodesParams params;
  SoftmaxArithmetic arithmetic;
  size_t length;
  Weights weights;
  const LayerStages* stages;
};

std::optional<size_t> ElementsOfRows(size_t rows, size_t length) {
  return ElementsOf({static_cast<int64_t>(rows), static_cast<int64_t>(length)});
}

}  // namespace

Result<CodesLayer> PrepareSoftmax(const CodesParams& params, size_t rows, size_t length, float beta,
                                  const SoftmaxArithmetic& arithmetic, Target target) {
  const SoftmaxArithmetic::Form form = arithmetic.form;
  const std::optional<size_t> elements = ElementsOfRows(rows, length);
  if (!elements) return kBadShape;
  if (!std::isfinite(beta)) return Status::Invalid("beta must be finite");
  if (const Status status = CheckParams(params); !status.ok()) return status;
  if (form == kExact || form == kUInt16 || form == kPolynomial || form == kRaisedFloat64 ||
      form == kShifts || (form == kRaised && beta != 1))
    return kFormNotOffered;
  const Result<Weights> weights =
      form == kFixedPoint ? FixedPointWeights(params, beta, arithmetic.rounding)
                          : FloatWeights(params.input.scale, beta, length, form == kRaised);
  if (!weights.ok()) return weights.status();
  return LayerOf({params.input.dtype, params.output.dtype, *elements, *elements, rows,
                  WholeGranules(length) * sizeof(int32_t),
                  SoftmaxRows{params, arithmetic, length, *weights, &LayerStagesFor(target)}});
}

Result<CodesLayer> PrepareArgMax(DType input, DType output, size_t rows, size_t length,
                                 Target target) {
  const std::optional<size_t> elements = ElementsOfRows(rows, length);
  if (!elements) return kBadShape;
  if (length == 0 || length > INT32_MAX || IsFloat(output) || Bits(output) < 32)
    return Status::Invalid("a row needs from 1 to 2^31 - 1 codes, and its place int32 or int64");
  if (const Status status = CheckQuantization({input}); !status.ok()) return status;
  const auto run = [=, locate = LayerStagesFor(target).locate_greatest,
                    narrow = WideStagesFor(target).narrow_codes](const LayerPart& part) {
    Lanes<int64_t> places{};
    for (size_t row = part.begin; row < part.end; row += kTileLanes) {
      const size_t count = std::min(kTileLanes, part.end - row);
      locate(part.x + row * length, part.x + rows * length, FlipOf(input), count, length,
             places.data());
      narrow(places.data(), count, output, part.y + row * Bytes(output));
    }
  };
  return LayerOf({input, output, *elements, rows, rows, 0, run});
}

}  // namespace qverify::kernels
