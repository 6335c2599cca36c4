// A convolution's outputs: its raw sums, or their codes.
#include <algorithm>
#include <utility>

#include "core/axes.h"
#include "reference/error_terms.h"
#include "reference/evaluator.h"
#include "reference/operators/conv_codes.h"
#include "reference/operators/conv_float.h"
#include "reference/operators/conv_scatter.h"
#include "reference/operators/rescaler.h"
#include "reference/parameters.h"
#include "reference/reference.h"
#include "reference/rounding.h"

namespace qverify::reference {
namespace {

using A = ConvArithmetic;

// The accumulators, and which of them rest on a difference that the arithmetic cannot hold.
class Sums {
 public:
  Sums(const ConvOp& op, A::Difference difference)
      : op_(op), difference_(difference), values_(op), wrapped_(op) {}

  Real At(size_t index, Steps& steps) {
    if (difference_ == A::Difference::kInt16) {
      const bool wrapped = wrapped_.At(index, [&](const Band& band) { return Wrapped(band); }) != 0;
      steps.Require(!wrapped, "x - zx and w - zw fit int16");
    }
    const int64_t sum =
        values_.At(index, [&](const Band& band) { return Accumulators(op_, band); });
    return steps.Note("A", sum, "the exact sum of (x - zx) * (w - zw)");
  }

 private:
  std::vector<uint8_t> Wrapped(const Band& band) const {
    std::vector<uint8_t> wrapped(band.size);
    if (Bits(op_.x.dtype()) < 16 && Bits(op_.w.dtype()) < 16) return wrapped;
    const auto wraps = [](int32_t value) { return !RangeOf(DType::kInt16).Contains(value); };
    Operands(op_, band).Scatter([&](const Contribution& terms) {
      if (std::ranges::any_of(terms.data, wraps) || std::ranges::any_of(terms.weights, wraps))
        wrapped[terms.output] = 1;
    });
    return wrapped;
  }

  const ConvOp& op_;
  A::Difference difference_;
  Banded<int64_t> values_;
  Banded<uint8_t> wrapped_;
};

class RawConv : public Evaluator {
 public:
  RawConv(const ConvOp& op, const A& arithmetic) : op_(op), sums_(op, arithmetic.difference) {}

  std::string_view Refusal() const override {
    return HasRealBias(op_) ? "raw accumulators cannot take a float32 bias" : "";
  }

  Outcome Element(size_t /*output*/, size_t index, Steps& steps) override {
    const Real bias = steps.Note("bias", Bias(op_, OutputChannelOf(op_, index)));
    const Real level = steps.Note("level", sums_.At(index, steps) + bias, "A + bias");
    steps.Require(IsIn(level, RangeOf(op_.output.dtype)), "the accumulator fits its type");
    return steps.NoteClamp("y", level, op_.output.range);
  }

 private:
  const ConvOp& op_;
  Sums sums_;
};

class RequantizedConv : public Evaluator {
 public:
  RequantizedConv(const ConvOp& op, const A& arithmetic)
      : op_(op),
        arithmetic_(arithmetic),
        sums_(op, arithmetic.difference),
        codes_(op, arithmetic) {}

  std::string_view Refusal() const override { return codes_.Refusal(); }

  Outcome Element(size_t /*output*/, size_t index, Steps& steps) override {
    const size_t channel = OutputChannelOf(op_, index);
    if (arithmetic_.pipeline == A::Pipeline::kFloat) return FloatElement(index, channel, steps);
    return codes_.Code(sums_.At(index, steps), channel, steps);
  }

  std::optional<Real> ErrorOf(size_t index, const Real& y) override {
    Steps steps;
    return Abs(y - codes_.RealResult(sums_.At(index, steps), OutputChannelOf(op_, index)));
  }

  // For any weights of their type.
  std::optional<Real> ErrorBound() override {
    return WorstOverEntries(op_.output_channels, [&](size_t channel) {
      const Real largest_sum =
          TermsOf(op_) * Reach(RangeOf(op_.x.dtype()), ValueAt(op_.input_zero_point, 0)) *
          Reach(RangeOf(op_.w.dtype()), Parameter(op_.kernel_zero_point, channel));
      const std::optional<ErrorSources> error = codes_.ErrorBound(channel, largest_sum);
      return error ? std::optional(error->Total()) : std::nullopt;
    });
  }

  bool IsTypical() const override {
    return Bits(op_.x.dtype()) <= 8 && Bits(op_.w.dtype()) <= 8 && Bits(op_.output.dtype) <= 8 &&
           std::holds_alternative<ScaleRatio>(op_.rescaling->ratio);
  }

 private:
  // Everything after the sum is monotone, so the ends of its enclosure give those of the output.
  Outcome FloatElement(size_t index, size_t channel, Steps& steps) {
    const auto& scales = std::get<ScaleRatio>(op_.rescaling->ratio);
    if (!float_sums_) float_sums_.emplace(op_, scales, arithmetic_.order);
    codes_.NoteScales(channel, steps);
    const Real b = codes_.RealBias(channel, steps);
    const Outcome sum = float_sums_->Sum(index, steps);
    Real y = codes_.QuantizedSum(sum.value, b, steps);
    if (!sum.enclosure) return y;
    Steps ends;
    Interval codes = {codes_.QuantizedSum(sum.enclosure->low, b, ends),
                      codes_.QuantizedSum(sum.enclosure->high, b, ends)};
    steps.Require(ends.broken_condition().empty() && !ValueAt(scales.output, 0).is_zero(),
                  "that holds in every order of the sum");
    if (codes.low > codes.high) std::swap(codes.low, codes.high);
    return codes.low == codes.high ? Outcome(y) : Outcome(y, codes);
  }

  const ConvOp& op_;
  A arithmetic_;
  Sums sums_;
  ConvCodes codes_;
  std::optional<FloatConvolution> float_sums_;
};

}  // namespace

std::unique_ptr<Evaluator> MakeEvaluator(const ConvOp& op, const A& arithmetic) {
  if (!op.rescaling) return std::make_unique<RawConv>(op, arithmetic);
  return std::make_unique<RequantizedConv>(op, arithmetic);
}

}  // namespace qverify::reference
