#include "properties/diagnosis/roles.h"

#include <cmath>

#include "properties/generators/internal/outline.h"

namespace qverify::diagnosis {
namespace {

using enum Role::Drawn;

Role Along(std::string_view name, const Shape& shape, size_t axis, Role::Drawn drawn) {
  const Shape later(shape.begin() + static_cast<ptrdiff_t>(axis) + 1, shape.end());
  return {name, shape[axis], ElementCount(later), drawn};
}

Role Spatial(std::string_view name, const TransposedConvOp& op, const Shape& shape, char letter) {
  const ConvExtent& extent = letter == 'H' ? op.height : op.width;
  Role role = Along(name, shape, op.out_layout.find(letter), letter == 'H' ? kDown : kAcross);
  role.period = extent.stride;
  role.offset = extent.pad_begin;
  return role;
}

std::vector<Role> ConvRoles(const TransposedConvOp& op, const Shape& shape) {
  const Role channels = Along("channels", shape, op.out_layout.find('C'), kAsStrip);
  const int64_t outputs = op.output_channels / op.groups;
  return {Along("images", shape, 0, kAsStrip),
          channels,
          Spatial("rows", op, shape, 'H'),
          Spatial("columns", op, shape, 'W'),
          {"channels of each group", outputs, channels.step},
          {"groups", op.groups, channels.step * outputs},
          {"elements", static_cast<int64_t>(ElementCount(shape))}};
}

std::vector<Landmark> ConvLandmarks(const TransposedConvOp& op, const Shape& shape) {
  const Role rows = Spatial("rows", op, shape, 'H');
  const Role columns = Spatial("columns", op, shape, 'W');
  const auto on_either = [&op, rows, columns](bool (*test)(const ConvExtent&, int64_t)) {
    return [&op, rows, columns, test](size_t index) {
      return test(op.height, rows.PlaceOf(index)) || test(op.width, columns.PlaceOf(index));
    };
  };
  using E = const ConvExtent&;
  const auto is_unreached = [](E e, int64_t at) {
    for (int64_t tap = 0; tap < e.kernel; ++tap) {
      const int64_t spread = at + e.pad_begin - tap * e.dilation;
      if (spread >= 0 && spread % e.stride == 0 && spread / e.stride < e.input) return false;
    }
    return true;
  };
  const auto overhangs = [](E e, int64_t at) {
    const int64_t spread = at + e.pad_begin;
    return spread < e.dilation * (e.kernel - 1) || spread > (e.input - 1) * e.stride;
  };
  return {
      {"on the border that output_padding adds",
       on_either([](E e, int64_t at) { return at >= e.output - e.output_padding; })},
      {"on the top or left border", on_either([](E, int64_t at) { return at == 0; })},
      {"on the bottom or right border",
       on_either([](E e, int64_t at) { return at == e.output - 1; })},
      {"on the border", on_either([](E e, int64_t at) { return at == 0 || at == e.output - 1; })},
      {"near the border, where the kernel overhangs the input", on_either(overhangs)},
      {"outputs that no input reaches", on_either(is_unreached)},
  };
}

std::vector<Landmark> RangeLandmarks(const MinMaxOp& op) {
  const std::vector<size_t> entries = generators::ParameterEntries(op.x.shape(), op.placement);
  const auto of_range = [&op, entries](bool (*test)(double min, double max, double steps)) {
    return [&op, entries, test](size_t index) {
      const auto steps = static_cast<double>(op.levels.max - op.levels.min);
      return test(op.min.FloatAt(entries[index]), op.max.FloatAt(entries[index]), steps);
    };
  };
  const auto is_on_tie = [](double min, double max, double steps) {
    const double zero = -min / (max - min) * steps;
    return std::fabs(zero - std::floor(zero) - 0.5) <= steps * 0x1p-21;
  };
  return {{"in a range that excludes zero, which nudging must move",
           of_range([](double min, double max, double) { return min > 0 || max < 0; })},
          {"in a range whose zero point is on a tie before it is nudged", of_range(is_on_tie)}};
}

}  // namespace

std::vector<Role> RolesOf(const Case& input) {
  const Shape& output = input.outputs().front().shape;
  if (const auto* op = std::get_if<TransposedConvOp>(&input.operation()))
    return ConvRoles(*op, output);
  const Shape shape = output.empty() ? Shape{1} : output;
  const Placement placement = generators::PlacementOf(input);
  const bool has_axis = placement.granularity != Granularity::kTensor;
  return {{"elements", static_cast<int64_t>(ElementCount(shape)), 1, kAsStrip},
          Along("elements of each row", shape, shape.size() - 1, kNot),
          has_axis ? Along("channels", shape, placement.axis, kNot) : Role{"channels"}};
}

std::vector<Landmark> LandmarksOf(const Case& input) {
  const Operation& operation = input.operation();
  if (const auto* op = std::get_if<TransposedConvOp>(&operation))
    return ConvLandmarks(*op, input.outputs().front().shape);
  if (const auto* op = std::get_if<MinMaxOp>(&operation)) return RangeLandmarks(*op);
  if (const auto* op = std::get_if<MinMaxGradOp>(&operation)) return RangeLandmarks(op->forward);
  return {};
}

}  // namespace qverify::diagnosis
