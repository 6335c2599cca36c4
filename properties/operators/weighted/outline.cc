// The types, layouts and optional inputs of the operators with weights.
#include <algorithm>
#include <string>

#include "core/operator.h"
#include "properties/generators/internal/outline.h"
#include "properties/operators/weighted/geometry.h"
#include "properties/operators/weighted/parts.h"

namespace qverify::generators {
namespace {

// Any order of the letters, but mostly one that a framework uses.
std::string DrawKernelLayout(Dice& dice, const Aim& aim, const Operator& op) {
  const Trait& trait = TraitNamed(op, "kernel_layout");
  std::vector<Odds<std::string_view>> options;
  options.reserve(trait.words.size());
  for (const std::string_view layout : trait.words) {
    options.push_back({std::ranges::count(trait.usual, Fact(layout)) > 0 ? 10 : 1, layout});
  }
  return std::string(aim.Word(dice, "kernel_layout", options));
}

// Those of x and of w.
std::pair<DType, DType> DrawOperandTypes(Dice& dice, const Aim& aim) {
  const DType input = aim.Type(dice, "input",
                               {{40, "int8"},
                                {38, "uint8"},
                                {11, "int16"},
                                {4, "uint16"},
                                {2, "int4"},
                                {3, "uint4"},
                                {1, "int2"},
                                {1, "uint2"}});
  const DType kernel = aim.Type(dice, "kernel",
                                {{64, "int8"},
                                 {input == DType::kUInt8 ? 45 : 10, "uint8"},
                                 {5, "int16"},
                                 {2, "uint16"},
                                 {5, "int4"},
                                 {2, "uint4"},
                                 {1, "int2"},
                                 {1, "uint2"}});
  return {input, kernel};
}

void DrawOperands(Dice& dice, const Aim& aim, WindowKind kind, const Geometry& g, CaseData& data) {
  const std::string data_layout(aim.Word(dice, "data_layout", {{1, "NCHW"}, {1, "NHWC"}}));
  const std::string out_layout(
      aim.Word(dice, "out_layout", {{6, data_layout}, {1, "NCHW"}, {1, "NHWC"}}));
  const std::string kernel_layout = DrawKernelLayout(dice, aim, OperatorNamed(data.op));
  const auto [input, kernel] = DrawOperandTypes(dice, aim);
  const bool is_transposed = kind == WindowKind::kTransposed;
  const int64_t channels = g.groups * g.inputs;
  data.inputs["x"] = Filled(
      input, InLayout(data_layout, "NCHW", {g.batch, channels, g.height.input, g.width.input}), 0);
  data.inputs["w"] = Filled(
      kernel,
      InLayout(kernel_layout, "IOHW",
               {is_transposed ? channels : g.inputs,
                is_transposed ? g.outputs : g.groups * g.outputs, g.height.kernel, g.width.kernel}),
      0);
  data.attrs = {
      {"data_layout", data_layout},
      {"out_layout", out_layout},
      {"kernel_layout", kernel_layout},

      {"strides", Shape{g.height.stride, g.width.stride}},
      {"dilation", Shape{g.height.dilation, g.width.dilation}},
      {"padding", Shape{g.height.pad_begin, g.width.pad_begin, g.height.pad_end, g.width.pad_end}},
  };
  if (kind != WindowKind::kDepthwise) data.attrs["groups"] = g.groups;
  if (is_transposed)
    data.attrs["output_padding"] = Shape{g.height.output_padding, g.width.output_padding};
}

void DrawEpilogue(Dice& dice, const Aim& aim, const Shape& per_channel, CaseData& data) {
  const DType drawn = aim.Type(dice, "output",
                               {{22, "int32"},
                                {46, Name(data.inputs["x"].dtype())},
                                {10, "int8"},
                                {8, "uint8"},
                                {4, "int16"},
                                {2, "uint16"},
                                {4, "int64"},
                                {1, "int4"},
                                {1, "uint4"},
                                {1, "int2"},
                                {1, "uint2"}});
  const DType output = aim.Wants("same_types", "false") ? drawn : data.inputs["x"].dtype();
  DrawCodes(dice, aim, output, data.attrs);
  const bool raw = Bits(output) >= 32;
  const std::string_view bias =
      aim.Word(dice, "bias",
               {{raw ? 40 : 14, "none"}, {60, "int32"}, {10, "int64"}, {raw ? 0 : 16, "float32"}});
  if (bias != "none") {
    data.inputs["bias"] =
        Filled(ParseDType(bias), aim.Flag(dice, "scalar_bias", 8) ? Shape{} : per_channel, 0);
  }
  if (raw) return;
  const bool per_axis = aim.Word(dice, "granularity", {{1, "tensor"}, {1, "axis"}}) == "axis";
  const DType scale_type =
      aim.Type(dice, "scale_type", {{60, "float32"}, {1, "bfloat16"}, {1, "float16"}});
  data.inputs["input_scale"] = data.inputs["output_scale"] = Filled(scale_type, {}, 1);
  data.inputs["kernel_scale"] = Filled(scale_type, per_axis ? per_channel : Shape{}, 1);
  DrawZeroPointOutline(dice, aim, "output_zero_point", output, {}, data.inputs);
}

void DrawParameters(Dice& dice, const Aim& aim, int64_t channels, CaseData& data) {
  const Shape per_channel = {channels};
  DrawZeroPointOutline(dice, aim, "input_zero_point", data.inputs["x"].dtype(), {}, data.inputs);
  const bool is_signed = IsSigned(data.inputs["w"].dtype());
  const bool has_kernel_zero_point = aim.Flag(dice, "has_kernel_zero_point", is_signed ? 35 : 85);
  if (has_kernel_zero_point || dice.Chance(1, 4)) {
    const Shape shape = aim.Flag(dice, "kernel_zero_point_varies", 40) ? per_channel : Shape{};
    data.inputs["kernel_zero_point"] = Filled(DType::kInt32, shape, has_kernel_zero_point ? 1 : 0);
  }
  DrawEpilogue(dice, aim, per_channel, data);
}

struct Matrices {
  int64_t rows = 1;
  int64_t terms = 1;
  int64_t columns = 1;
};

// Halves sizes at random until the case is cheap enough. One case in 6 may cost more.
void TrimMatrices(Dice& dice, Matrices& m) {
  constexpr int64_t kMostOutputs = 900;
  constexpr int64_t kMostProducts = 40000;
  const int64_t budget = dice.Chance(1, 6) ? 5 : 1;
  while (m.rows * m.columns > budget * kMostOutputs ||
         m.rows * m.columns * m.terms > budget * kMostProducts) {
    int64_t& size_to_halve = *dice.OneOf({&m.rows, &m.rows, &m.columns, &m.terms});
    // Choices that have run out into zeros would pick the rows for ever.
    if (size_to_halve == 1) dice.GoOnAtRandom();
    size_to_halve = (size_to_halve + 1) / 2;
  }
}

// One or two of the three are large, past the tiles of a kernel.
Matrices DrawMatrices(Dice& dice, const Aim& aim) {
  Matrices m = {dice.OneOf({1, 1, 1, 2, 2, 3, 4, 5, 7}), dice.Between(1, 20), dice.Between(1, 12)};
  if (const auto [trait, size] = aim.planned(); trait == "elements") {
    m.columns = dice.OneOf({10, 16, 48});
    m.rows = size / m.columns + 1;
  } else if (aim.is_planned()) {
    const int64_t most = size <= 5000 ? 3 : 1;
    m = {std::min(m.rows, most), std::min(m.terms, most + 1),
         trait == "terms" ? 3 : std::min(m.columns, most)};
  } else {
    if (dice.Chance(1, 3))
      m.terms = dice.Chance(1, 6) ? dice.Between(300, 1100) : DrawManyChannels(dice);
    if (dice.Chance(1, 3)) m.columns = DrawManyChannels(dice);
    if (dice.Chance(1, 5))
      m.rows = dice.Chance(1, 2) ? dice.Between(6, 20) : DrawNearMultiple(dice, 128);
    TrimMatrices(dice, m);
  }
  m.rows = aim.Fit(dice, "rows", aim.Boundary(dice, "rows").value_or(m.rows));
  m.terms = aim.Fit(dice, "terms", m.terms);
  m.columns = aim.Fit(dice, "output_channels", m.columns);
  return m;
}

// The leading axes of a matmul's weights. Those of its data, `x`, may be cut to 1 to broadcast.
Shape DrawBatchOfWeights(Dice& dice, const Aim& aim, Shape& x) {
  const bool has_many = aim.Flag(dice, "batched_weights", 60);
  Shape w = has_many ? x : Shape(dice.Chance(1, 4) ? x.size() : 0, 1);
  const bool stretches = has_many && dice.Chance(1, 3);
  for (size_t axis = 0; stretches && axis < x.size(); ++axis) {
    if (dice.Chance(1, 2)) (dice.Chance(1, 2) ? x : w)[axis] = 1;
  }
  return w;
}

}  // namespace

CaseData OutlineConv(Dice& dice, const Aim& aim, const Operator& op) {
  CaseData data = {.op = std::string(op.name)};
  const std::optional<Geometry> geometry = DrawGeometry(dice, aim, WindowKindOf(op));
  if (!geometry) return data;
  DrawOperands(dice, aim, WindowKindOf(op), *geometry, data);
  DrawParameters(dice, aim, geometry->groups * geometry->outputs, data);
  return data;
}

CaseData OutlineDense(Dice& dice, const Aim& aim, const Operator& op) {
  CaseData data = {.op = std::string(op.name)};
  const bool is_matmul = op.name == "matmul";
  Matrices m = DrawMatrices(dice, aim);
  if (m.terms * std::max(m.rows, m.columns) > (1 << 22) || m.rows * m.columns > (1 << 20))
    return data;
  const auto drawn_rank =
      dice.Pick<int64_t>({{12, 2}, {is_matmul || m.rows > 1 ? 0 : 6, 1}, {5, 3}, {3, 4}, {1, 5}});
  const int64_t rank =
      std::min<int64_t>(aim.Fit(dice, "rank", drawn_rank, is_matmul ? 2 : 1), kMaxRank);
  Shape x;
  for (int64_t axis = 2; axis < rank; ++axis) {
    const auto wished = dice.Between(1, 4);
    x.push_back(m.rows % wished == 0 ? wished : 1);
    m.rows /= x.back();
  }
  Shape w = {m.columns, m.terms};
  if (is_matmul) {
    w = DrawBatchOfWeights(dice, aim, x);
    w.insert(w.end(), {m.terms, m.columns});
  }
  if (rank > 1) x.push_back(m.rows);
  x.push_back(m.terms);
  const auto [input, kernel] = DrawOperandTypes(dice, aim);
  data.inputs = {{"x", Filled(input, x, 0)}, {"w", Filled(kernel, w, 0)}};
  DrawParameters(dice, aim, m.columns, data);
  return data;
}

}  // namespace qverify::generators
