// What the places of the output mean, for a diagnosis.
#include "properties/operators/weighted/parts.h"

namespace qverify::diagnosis {
namespace {

using enum OutputAxis::Drawn;

OutputAxis Spatial(std::string_view name, const Windows& op, const Shape& shape, char letter) {
  const ConvExtent& extent = letter == 'H' ? op.height : op.width;
  OutputAxis along =
      Along(name, shape, op.out_layout.find(letter), letter == 'H' ? kDown : kAcross);
  if (extent.is_forward) return along;
  along.period = extent.stride;
  along.offset = extent.pad_begin;
  return along;
}

}  // namespace

std::vector<OutputAxis> ConvOutputAxes(const Case& input) {
  const Windows& op = *PartOf<Windows>(input.operation());
  const Shape& shape = input.outputs().front().shape;
  const OutputAxis channels = Along("channels", shape, op.out_layout.find('C'), kAsStrip);
  const auto* conv = PartOf<ConvOp>(input.operation());
  const int64_t outputs = conv != nullptr ? conv->group_outputs() : 1;
  return {Along("images", shape, 0, kAsStrip),
          channels,
          Spatial("rows", op, shape, 'H'),
          Spatial("columns", op, shape, 'W'),
          {"channels of each group", outputs, channels.step},
          {"groups", conv != nullptr ? conv->groups : 1, channels.step * outputs},
          {"elements", static_cast<int64_t>(ElementCount(shape))}};
}

std::vector<Landmark> ConvLandmarks(const Case& input) {
  const Windows& op = *PartOf<Windows>(input.operation());
  const Shape& shape = input.outputs().front().shape;
  const OutputAxis rows = Spatial("rows", op, shape, 'H');
  const OutputAxis columns = Spatial("columns", op, shape, 'W');
  const auto on_either = [&op, rows, columns](bool (*test)(const ConvExtent&, int64_t)) {
    return [&op, rows, columns, test](size_t index) {
      return test(op.height, rows.PlaceOf(index)) || test(op.width, columns.PlaceOf(index));
    };
  };
  using E = const ConvExtent&;
  const auto is_unreached = [](E e, int64_t at) {
    for (int64_t tap = 0; tap < e.kernel; ++tap) {
      if (e.Source(at, tap) >= 0) return false;
    }
    return true;
  };
  const auto overhangs = [](E e, int64_t at) {
    if (e.is_forward) return e.Source(at, 0) < 0 || e.Source(at, e.kernel - 1) < 0;
    const int64_t spread = at + e.pad_begin;
    return spread < e.dilation * (e.kernel - 1) || spread > (e.input - 1) * e.stride;
  };
  std::vector<Landmark> landmarks = {
      {"on the border that output_padding adds",
       on_either([](E e, int64_t at) { return at >= e.output - e.output_padding; })},
      {"on the top or left border", on_either([](E, int64_t at) { return at == 0; })},
      {"on the bottom or right border",
       on_either([](E e, int64_t at) { return at == e.output - 1; })},
      {"on the border", on_either([](E e, int64_t at) { return at == 0 || at == e.output - 1; })},
      {"near the border, where the kernel overhangs the input", on_either(overhangs)},
      {"outputs that no input reaches", on_either(is_unreached)},
  };
  // Without a kernel, only the borders mean anything.
  if (std::holds_alternative<ResizeOp>(input.operation())) landmarks.resize(4);
  return landmarks;
}

std::vector<OutputAxis> DenseOutputAxes(const Case& input) {
  const auto elements = static_cast<int64_t>(ElementCount(input.outputs().front().shape));
  const DenseOp& op = *PartOf<DenseOp>(input.operation());
  const auto columns = static_cast<size_t>(op.output_channels);
  return {{"matrices", elements / op.output_channels / op.rows, columns * op.rows, kAsStrip},
          {"rows", op.rows, columns, kDown},
          {"channels", op.output_channels, 1, kAcross},
          {"elements", elements}};
}

}  // namespace qverify::diagnosis
