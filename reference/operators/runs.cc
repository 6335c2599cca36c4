#include "reference/operators/runs.h"

#include <algorithm>

namespace qverify::reference {
namespace {

Run::Meets Meeting(const ConvExtent& extent, int64_t output, int64_t tap) {
  if (extent.Source(output, tap) >= 0) return Run::Meets::kInput;
  const int64_t position = output + extent.pad_begin - tap * extent.dilation;
  const bool is_between =
      !extent.is_forward && position >= 0 && position <= (extent.input - 1) * extent.stride;
  return is_between ? Run::Meets::kHole : Run::Meets::kBorder;
}

}  // namespace

size_t ChannelOf(const ConvOp& op, size_t index) {
  const size_t inner = op.out_layout.back() == 'C' ? 1 : op.height.output * op.width.output;
  return index / inner % op.output_channels;
}

Runs RunsOf(const ConvOp& op, size_t index) {
  const auto [image, channel, row, column] = op.PlaceOf(index, op.output_channels);
  const auto [x_image, x_channel, x_row, x_column] = StepsOf(op.x.shape(), op.data_layout, "NCHW");
  const auto [w_output, w_input, w_row, w_column] = StepsOf(op.w.shape(), op.kernel_layout, "OIHW");
  const int64_t first_input = channel / op.group_outputs() * op.group_inputs();
  const int64_t x = image * x_image + first_input * x_channel;
  const int64_t w = op.is_forward()
                        ? channel * w_output
                        : channel % op.group_outputs() * w_output + first_input * w_input;
  Runs runs = {static_cast<size_t>(channel), op.group_inputs(), x_channel, w_input};
  runs.all.reserve(op.height.kernel * op.width.kernel);
  for (int64_t kh = 0; kh < op.height.kernel; ++kh) {
    for (int64_t kw = 0; kw < op.width.kernel; ++kw) {
      runs.all.push_back(
          {std::max(Meeting(op.height, row, kh), Meeting(op.width, column, kw)),
           x + op.height.Source(row, kh) * x_row + op.width.Source(column, kw) * x_column,
           w + kh * w_row + kw * w_column});
    }
  }
  return runs;
}

Runs RunsOf(const DenseOp& op, size_t index) {
  const auto column = static_cast<int64_t>(ChannelOf(op, index));
  const auto row = static_cast<int64_t>(index / op.output_channels % op.rows);
  const size_t matrix = index / op.output_channels / op.rows;
  const auto of_x = static_cast<int64_t>(BroadcastSource(op.x_batch, op.batch, matrix));
  const auto of_w = static_cast<int64_t>(BroadcastSource(op.w_batch, op.batch, matrix));
  const bool has_row_for_each_output = op.weights_channel_axis == 0;
  const int64_t w =
      has_row_for_each_output ? column * op.terms : of_w * op.terms * op.output_channels + column;
  return {.channel = static_cast<size_t>(column),
          .length = op.terms,
          .w_step = has_row_for_each_output ? 1 : op.output_channels,
          .all = {{.x = (of_x * op.rows + row) * op.terms, .w = w}}};
}

Runs RunsOf(const Operation& weighted, size_t index) {
  const auto* conv = PartOf<ConvOp>(weighted);
  return conv != nullptr ? RunsOf(*conv, index) : RunsOf(*PartOf<DenseOp>(weighted), index);
}

}  // namespace qverify::reference
