#include "reference/bounds/operators/conv_terms.h"

#include <algorithm>
#include <map>
#include <set>

#include "reference/fast/conv_scatter.h"

namespace qverify::reference {
namespace {

// From each set of taps to the first output that has it.
std::map<std::vector<int64_t>, int64_t> FirstOutputs(const ConvExtent& extent) {
  std::map<int64_t, std::vector<int64_t>> taps_of;
  for (int64_t tap = 0; tap < extent.kernel; ++tap) {
    for (int64_t input = 0; input < extent.input; ++input) {
      const int64_t output = extent.Landing(input, tap);
      if (output >= 0) taps_of[output].push_back(tap);
    }
  }
  std::map<std::vector<int64_t>, int64_t> first_outputs;
  for (const auto& [output, taps] : taps_of) first_outputs.emplace(taps, output);
  int64_t unreached = 0;
  while (taps_of.contains(unreached)) ++unreached;
  if (unreached < extent.output) first_outputs.emplace(std::vector<int64_t>(), unreached);
  return first_outputs;
}

std::vector<TapSet> TapSetsOf(const ConvExtent& extent) {
  std::vector<TapSet> sets;
  for (const auto& [taps, output] : FirstOutputs(extent)) sets.push_back({output, taps});
  return sets;
}

std::vector<int64_t> UsedTaps(const std::vector<TapSet>& sets) {
  std::set<int64_t> used;
  for (const TapSet& set : sets) used.insert(set.taps.begin(), set.taps.end());
  return {used.begin(), used.end()};
}

ConvOp AsConvolution(const Case& layer) {
  if (const auto* conv = PartOf<ConvOp>(layer.operation())) return *conv;
  const DenseOp& dense = *PartOf<DenseOp>(layer.operation());
  const auto matrices = static_cast<int64_t>(ElementCount(dense.w_batch));
  ConvOp op;
  static_cast<WeightedOp&>(op) = dense;
  op.input_channels = dense.terms;
  op.output_channels *= matrices;
  op.height.is_forward = op.width.is_forward = true;
  op.kernel_layout = "OHWI";
  const bool has_columns = dense.weights_channel_axis != 0;
  const Tensor w =
      dense.w.Reshaped(has_columns ? Shape{1, matrices, dense.terms, dense.output_channels}
                                   : Shape{1, 1, dense.output_channels, dense.terms});
  const std::vector<int32_t> rows = Reordered(w, has_columns ? "1BIO" : "1BOI", "1BOI");
  op.w =
      Tensor::OfInts(w.dtype(), {op.output_channels, 1, 1, op.terms}, {rows.begin(), rows.end()});
  for (const auto& [name, parameter] : op.members().inputs) {
    if (parameter == &op.x || parameter->rank() != 1) continue;
    std::vector<uint64_t> bits(op.output_channels);
    for (size_t i = 0; i < bits.size(); ++i) bits[i] = parameter->BitsAt(i % parameter->size());
    *parameter = Tensor::OfBits(parameter->dtype(), {op.output_channels}, bits);
  }
  return op;
}

}  // namespace

ConvTerms::ConvTerms(const Case& layer)
    : op_(AsConvolution(layer)),
      data_{RangeOf(op_.x.dtype()).min - op_.input_zero_point.IntAt(0),
            RangeOf(op_.x.dtype()).max - op_.input_zero_point.IntAt(0)},
      rows_(TapSetsOf(op_.height)),
      columns_(TapSetsOf(op_.width)),
      used_rows_(UsedTaps(rows_)),
      used_columns_(UsedTaps(columns_)),
      weights_(Reordered(op_.w, op_.kernel_layout, "OHWI")) {}

int64_t ConvTerms::Stored(size_t channel, int64_t input, int64_t row_tap,
                          int64_t column_tap) const {
  const int64_t output =
      static_cast<int64_t>(channel) % (op_.is_forward() ? op_.output_channels : group_outputs());
  const int64_t tap = (output * op_.height.kernel + row_tap) * op_.width.kernel + column_tap;
  if (op_.is_forward()) return weights_[tap * group_inputs() + input];
  return weights_[tap * op_.input_channels + GroupOf(channel) * group_inputs() + input];
}

int64_t ConvTerms::ZeroPointOf(size_t channel) const {
  return op_.kernel_zero_point.IntAt(op_.kernel_zero_point.rank() == 0 ? 0 : channel);
}

std::vector<WeightedInput> ConvTerms::TermsAt(const ConvPlace& place) const {
  const int64_t zero_point = ZeroPointOf(place.channel);
  std::vector<WeightedInput> terms;
  for (const int64_t row_tap : place.row->taps) {
    for (const int64_t column_tap : place.column->taps) {
      const int64_t pixel = op_.height.Source(place.row->output, row_tap) * op_.width.input +
                            op_.width.Source(place.column->output, column_tap);
      for (int64_t input = 0; input < group_inputs(); ++input) {
        terms.push_back({static_cast<size_t>(input * op_.height.input * op_.width.input + pixel),
                         Stored(place.channel, input, row_tap, column_tap) - zero_point});
      }
    }
  }
  return terms;
}

// No two terms share an input, so the greatest sum is that of max(w * low, w * high) over the
// terms.
std::vector<Reachable> ConvTerms::RangesOf(size_t channel) const {
  const int64_t zero_point = ZeroPointOf(channel);
  std::vector<IntRange> of_taps(op_.height.kernel * op_.width.kernel);
  ForEachUsedTap([&](int64_t row, int64_t column) {
    IntRange& range = of_taps[row * op_.width.kernel + column];
    for (int64_t input = 0; input < group_inputs(); ++input) {
      const int64_t weight = Stored(channel, input, row, column) - zero_point;
      range.min += std::min(weight * data_.min, weight * data_.max);
      range.max += std::max(weight * data_.min, weight * data_.max);
    }
  });

  const auto range_of = [&](const TapSet& rows, const TapSet& columns) {
    IntRange sum;
    for (const int64_t row : rows.taps) {
      for (const int64_t column : columns.taps) {
        sum.min += of_taps[row * op_.width.kernel + column].min;
        sum.max += of_taps[row * op_.width.kernel + column].max;
      }
    }
    return sum;
  };
  std::vector<Reachable> ranges;
  for (const TapSet& row : rows_) {
    for (const TapSet& column : columns_)
      ranges.push_back({{channel, &row, &column}, range_of(row, column)});
  }
  return ranges;
}

Extremes::Extremes(const std::vector<Reachable>& ranges) : least(ranges.front()), greatest(least) {
  for (const Reachable& reachable : ranges) {
    if (reachable.range.min < least.range.min) least = reachable;
    if (reachable.range.max > greatest.range.max) greatest = reachable;
  }
}

int64_t FewestInputs(const ConvExtent& extent) {
  const auto wanted = FirstOutputs(extent);
  const auto same_taps = [](const auto& a, const auto& b) { return a.first == b.first; };
  for (int64_t inputs = 2; inputs < extent.input; inputs += inputs / 4 + 1) {
    ConvExtent shorter = extent;
    shorter.input = inputs;
    const int64_t padded = inputs + extent.pad_begin + extent.pad_end;
    if (extent.is_forward && padded < extent.span()) continue;
    shorter.output = extent.is_forward ? (padded - extent.span()) / extent.stride + 1
                                       : extent.output - (extent.input - inputs) * extent.stride;
    if (shorter.output > 0 && std::ranges::equal(FirstOutputs(shorter), wanted, same_taps))
      return inputs;
  }
  return extent.input;
}

}  // namespace qverify::reference
