#include "optimized/kernels/layers/averages.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "optimized/kernels/layers/plan.h"

namespace qverify::kernels::internal {

using enum MeanArithmetic::Form;

Status MeanRule::Check(double most) const {
  if (arithmetic.form == kExact || arithmetic.form == kFloatAnyOrder ||
      arithmetic.form == kRequantizedCodes ||
      (arithmetic.form == kFixedPointSingle && arithmetic.rounding != Rounding::kUp))
    return kFormNotOffered;
  if (most > 0x1p23) return Status::Unsupported("the sum of more than 2^23 codes may leave int32");
  const bool is_on_codes = arithmetic.form == kCodes || arithmetic.form == kCodesReciprocal;
  if (is_on_codes && params.input != params.output) return kMustKeepQuantization;
  return std::isfinite(params.input.scale / params.output.scale)
             ? Status()
             : Status::Unsupported("the ratio of the scales is not finite");
}

void Averages::Add(CodeGroup group, int64_t size) {
  const Quantization& input = rule_.params.input;
  if (size != size_) Flush();
  size_ = size;
  const auto missing =
      static_cast<int32_t>(size - static_cast<int64_t>(group.rows.size() * group.columns));
  for (size_t left = group.count; left > 0; left -= group.count, group.first += group.count) {
    if (waiting_ == kTileLanes) Flush();
    group.count = std::min(left, kTileLanes - waiting_);
    if (rule_.arithmetic.form == kFloatSum) {
      rule_.stages->add_up_reals(group, input.zero_point, input.scale, &real_totals_[waiting_]);
    } else {
      rule_.stages->add_up(group, &totals_[waiting_]);
      for (size_t i = 0; missing > 0 && i < group.count; ++i)
        totals_[waiting_ + i] += missing * input.zero_point;
    }
    waiting_ += group.count;
  }
}

void Averages::Flush() {
  if (waiting_ == 0) return;
  const int64_t addend = Scale();
  std::fill(values_.data() + waiting_, values_.data() + PaddedLanes(waiting_), 0);
  const IntRange range = rule_.params.range();
  rule_.wide_stages->round_to_codes(rule_.arithmetic.rounding, values_.data(), nullptr,
                                    {range.min - addend, range.max - addend}, waiting_,
                                    codes_.data());
  std::transform(codes_.data(), codes_.data() + waiting_, y_,
                 [addend](int64_t code) { return static_cast<std::byte>(code + addend); });
  y_ += std::exchange(waiting_, 0);
}

template <class Formula>
void Averages::FromTotals(const Formula& formula) {
  std::transform(totals_.data(), totals_.data() + waiting_, values_.data(), formula);
}

int64_t Averages::Scale() {
  const float si = rule_.params.input.scale;
  const float so = rule_.params.output.scale;
  const int32_t zi = rule_.params.input.zero_point;
  const int32_t z = rule_.params.output.zero_point;
  const auto real = [](auto whole) { return static_cast<float>(whole); };
  const float n = real(size_);
  const auto offset = static_cast<int32_t>(size_ * zi);
  const MeanArithmetic::Form form = rule_.arithmetic.form;
  if (form == kCodes) {
    FromTotals([=](int32_t total) { return total / double{n}; });
    return 0;
  }
  if (form == kCodesReciprocal) {
    FromTotals([=](int32_t total) { return real(total) * (1 / n); });
    return 0;
  }
  if (form == kFloatSum) {
    std::transform(real_totals_.data(), real_totals_.data() + waiting_, values_.data(),
                   [=](float sum) { return sum / n / so + real(z); });
    return 0;
  }
  if (form == kFixedPoint || form == kFixedPointSingle) {
    // The division by n goes into the multiplier, which is first raised by about as much.
    const Multiplier whole = Q31Of(double{si} / so);
    const int raise = std::min(static_cast<int>(std::bit_width(static_cast<uint64_t>(size_))) - 1,
                               31 + whole.exponent);
    const int64_t mantissa = (int64_t{whole.mantissa} << raise) / size_;
    const int exponent = whole.exponent - raise;
    const int shift = std::clamp(31 - exponent, 1, 62);
    FromTotals([=](int32_t total) {
      if (form == kFixedPoint) return HighProductShifted(total - offset, mantissa, exponent);
      return static_cast<double>((((total - offset) * mantissa >> (shift - 1)) + 1) >> 1);
    });
    return z;
  }
  if (form == kRoundedOffset) {
    const Multiplier by = Q31Of(si / (n * so));
    const float share = real(zi) * si / so;
    FromTotals([=](int32_t total) { return HighProductShifted(total, by.mantissa, by.exponent); });
    return z - Saturated(std::trunc(share + std::copysign(0.5F, share)), RangeOf(DType::kInt32));
  }
  // The others are f(f(T - less) * ratio) and an addend, with one rounding or with two.
  const bool folds = form == kFolded || form == kFoldedFused;
  float ratio = form == kFloatRatio ? si / (so * n) : si / so / n;
  float addend = rule_.arithmetic.zero_point == ZeroPointStep::kAfter ? 0 : real(z);
  if (folds) ratio = si / so * (1 / n);
  if (folds)
    addend =
        form == kFolded ? real(z) - real(offset) * ratio : std::fma(-real(offset), ratio, real(z));
  const int32_t less = folds ? 0 : offset;
  if (form == kFoldedFused || rule_.arithmetic.zero_point == ZeroPointStep::kFused) {
    FromTotals([=](int32_t total) { return std::fma(real(total - less), ratio, addend); });
  } else {
    FromTotals([=](int32_t total) { return real(total - less) * ratio + addend; });
  }
  return !folds && rule_.arithmetic.zero_point == ZeroPointStep::kAfter ? z : 0;
}

}  // namespace qverify::kernels::internal
