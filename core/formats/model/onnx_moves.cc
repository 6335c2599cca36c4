// The nodes of an .onnx file that move or select data, or count with shapes and indexes.

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>

#include "core/formats/model/moves.h"
#include "core/formats/model/onnx_layers.h"
#include "core/operator.h"

namespace qverify::internal {
namespace {

// An input that later opsets have in the place of an attribute. Empty if the node has neither.
std::function<Shape(const TensorList&)> ListAt(const OnnxNode& node, size_t place,
                                               std::string_view attribute) {
  return [place, stated = node.Ints(attribute, {})](const TensorList& in) {
    return place < in.size() ? IntegersIn(in[place]) : stated;
  };
}

size_t Counted(int64_t axis, size_t count) {
  const auto rank = static_cast<int64_t>(count);
  if (axis < -rank || axis >= rank) throw InputError("its axis is out of range");
  return (axis + rank) % rank;
}

// The first `count` axes, unless some are named.
Shape AxesOr(Shape axes, size_t count) {
  if (!axes.empty()) return axes;
  axes.resize(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Move ReshapeMove(const OnnxNode& node) {
  return [list = ListAt(node, 1, "shape"),
          copies = node.Int("allowzero", 0) == 0](const TensorList& in) -> TensorList {
    Shape shape = list(in);
    for (size_t axis = 0; copies && axis < std::min(shape.size(), in[0].rank()); ++axis) {
      if (shape[axis] == 0) shape[axis] = in[0].shape()[axis];
    }
    return {Reshaped(in[0], shape)};
  };
}

Move FlattenMove(const OnnxNode& node) {
  return [axis = node.Int("axis", 1)](const TensorList& in) -> TensorList {
    const Shape& shape = in[0].shape();
    const auto cut =
        static_cast<ptrdiff_t>(axis == std::ssize(shape) ? axis : Counted(axis, shape.size()));
    return {Reshaped(
        in[0], {static_cast<int64_t>(ElementCount({shape.begin(), shape.begin() + cut})), -1})};
  };
}

Move TransposeMove(const OnnxNode& node) {
  return [stated = node.Ints("perm", {})](const TensorList& in) -> TensorList {
    Shape order = AxesOr(stated, in[0].rank());
    if (stated.empty()) std::ranges::reverse(order);
    return {Permuted(in[0], order)};
  };
}

Move SliceMove(const OnnxNode& node) {
  return [starts = ListAt(node, 1, "starts"), ends = ListAt(node, 2, "ends"),
          axes = ListAt(node, 3, "axes"),
          steps = ListAt(node, 4, "")](const TensorList& in) -> TensorList {
    const Shape begin = starts(in);
    const Shape end = ends(in);
    const Shape along = AxesOr(axes(in), begin.size());
    const Shape step = steps(in).empty() ? Shape(begin.size(), 1) : steps(in);
    if (end.size() != begin.size() || along.size() != begin.size() || step.size() != begin.size())
      throw InputError("needs an end, an axis and a step for each start");
    std::vector<Stride> strides(in[0].rank());
    for (size_t i = 0; i < begin.size(); ++i) {
      const size_t axis = Counted(along[i], in[0].rank());
      // Unlike in Python, a start before the axis is its first element even when going backward.
      strides[axis] = {std::max(begin[i], -in[0].shape()[axis]), end[i], step[i]};
    }
    return {Sliced(in[0], strides)};
  };
}

// `fill` stands in for the node's own constant.
Move PadMove(const OnnxNode& node, const std::optional<Tensor>& fill) {
  static const std::map<std::string_view, Border> kBorders = {{"", Border::kConstant},
                                                              {"constant", Border::kConstant},
                                                              {"edge", Border::kEdge},
                                                              {"reflect", Border::kReflect},
                                                              {"wrap", Border::kWrap}};
  if (!kBorders.contains(node.Text("mode"))) throw InputError("has an unknown mode");
  return [fill, border = kBorders.at(node.Text("mode")), value = node.Number("value", 0),
          pads = ListAt(node, 1, "pads"),
          axes = ListAt(node, 3, "")](const TensorList& in) -> TensorList {
    const Tensor& x = in[0];
    const Shape amounts = pads(in);
    const Shape along = AxesOr(axes(in), x.rank());
    if (amounts.size() != 2 * along.size()) throw InputError("needs two amounts for each axis");
    Shape before(x.rank());
    Shape after(x.rank());
    for (size_t i = 0; i < along.size(); ++i) {
      before[Counted(along[i], x.rank())] = amounts[i];
      after[Counted(along[i], x.rank())] = amounts[along.size() + i];
    }
    const Tensor stated = IsFloat(x.dtype()) ? Tensor::OfFloats(x.dtype(), {}, {value})
                                             : Converted(Tensor(), x.dtype());
    return {Padded(x, before, after, border,
                   fill.value_or(in.size() > 2 && in[2].size() > 0 ? in[2] : stated))};
  };
}

Move SplitMove(const OnnxNode& node) {
  return [axis = node.Int("axis", 0), sizes = ListAt(node, 1, "split"),
          count = std::ssize(node.outputs)](const TensorList& in) {
    return sizes(in).empty() ? SplitEvenly(in[0], axis, count) : SplitInto(in[0], axis, sizes(in));
  };
}

Motion MotionOfCounts(const OnnxNode& node) {
  if (node.Is("Shape")) return {.kind = Motion::Kind::kReadsShape};
  if (!node.Is("ArgMax") && !node.Is("ArgMin")) return {};
  return {.kind = Motion::Kind::kFindsExtreme,
          .axis = node.Int("axis", 0),
          .is_least = node.Is("ArgMin"),
          .takes_last = node.Int("select_last_index", 0) != 0};
}

Move ExtremeMove(const OnnxNode& node) {
  return [sought = MotionOfCounts(node),
          keeps = node.Int("keepdims", 1) != 0](const TensorList& in) -> TensorList {
    const Tensor places = PlaceOfExtreme(in[0], sought.axis, {sought.is_least, sought.takes_last});
    return {keeps ? places : Squeezed(places, {sought.axis})};
  };
}

Move ShapeMove(const OnnxNode& node) {
  return [part = Stride{node.Int("start", 0), node.Int("end", INT64_MAX)}](
             const TensorList& in) -> TensorList {
    return {Sliced(VectorOf(DType::kInt64, in[0].shape()), {part})};
  };
}

// Those whose result has only elements of their data, so that it makes no difference whether that
// is quantized.
Move MoveOfData(const OnnxNode& node, const std::optional<Tensor>& fill = std::nullopt) {
  const std::string_view kind = node.RealKind();
  const int64_t axis = node.Int("axis", 0);
  const auto with_list = [&](std::string_view attribute,
                             Tensor (*move)(const Tensor&, const Shape&)) -> Move {
    return [move, list = ListAt(node, 1, attribute)](const TensorList& in) -> TensorList {
      return {move(in[0], list(in))};
    };
  };
  if (kind == "Identity") return [](const TensorList& in) -> TensorList { return {in[0]}; };
  if (kind == "Reshape") return ReshapeMove(node);
  if (kind == "Flatten") return FlattenMove(node);
  if (kind == "Squeeze") return with_list("axes", Squeezed);
  if (kind == "Unsqueeze") return with_list("axes", Unsqueezed);
  if (kind == "Tile") return with_list("", Tiled);
  if (kind == "Expand") return with_list("", Expanded);
  if (kind == "Transpose") return TransposeMove(node);
  if (kind == "Slice") return SliceMove(node);
  if (kind == "Pad") return PadMove(node, fill);
  if (kind == "Split") return SplitMove(node);
  if (kind == "Concat")
    return [axis](const TensorList& in) -> TensorList { return {Joined(in, axis)}; };
  if (kind != "Gather" || node.inputs.size() != 2) return {};
  return [axis](const TensorList& in) -> TensorList { return {Gathered(in[0], in[1], axis)}; };
}

Move MoveOfCounts(const OnnxGraph& graph, const OnnxNode& node) {
  static const std::map<std::string_view, char> kSymbols = {
      {"Add", '+'}, {"Sub", '-'}, {"Mul", '*'}, {"Div", '/'}};
  if (node.Is("Shape")) return ShapeMove(node);
  if (node.Is("ArgMax") || node.Is("ArgMin")) return ExtremeMove(node);
  const std::optional<DType> from = graph.Describe(node.Input(0)).dtype;
  const std::optional<DType> dtype = graph.Describe(node.Output()).dtype;
  if (!from || !dtype) return {};
  if (node.Is("Cast") && (from == dtype || (!IsFloat(*from) && Bits(*dtype) >= 32)))
    return [=](const TensorList& in) -> TensorList { return {Converted(in[0], *dtype)}; };
  if (!kSymbols.contains(node.kind) || IsFloat(*from) || Bits(*from) < 32 ||
      node.inputs.size() != 2)
    return {};
  return [symbol = kSymbols.at(node.kind)](const TensorList& in) -> TensorList {
    return {Combined(symbol, in[0], in[1])};
  };
}

// What dequantizing, clamping and quantizing make of each code.
Tensor TableOf(const OnnxGraph& graph, const OnnxCodes& from, DType dtype,
               const CaseData& quantizer, const Attrs& clamp) {
  const Tensor table = graph.Convert(quantizer, graph.Convert(from.conversion, EveryByte(dtype)));
  const auto end = [&](const char* name, int64_t usual) {
    return clamp.contains(name) ? std::get<int64_t>(clamp.at(name)) : usual;
  };
  Shape codes = table.Ints();
  for (int64_t& code : codes)
    code = std::min(std::max(code, end("qmin", INT64_MIN)), end("qmax", INT64_MAX));
  return VectorOf(table.dtype(), codes);
}

// A QLinearConcat, or a group around a node that moves or clamps. Each operand goes through a
// table.
void DescribeWithTables(OnnxGraph& graph, const OnnxNode& node, Layer& layer) {
  const bool clamps = node.Is("Relu") || node.Is("Clip");
  size_t count = node.Is("Concat") ? node.inputs.size() : 1;
  if (node.Is("QLinearConcat")) count = node.inputs.size() / 3;
  if (count == 0) throw InputError("has no input");
  const QuantizedNode read = ReadQuantized(graph, node, count, layer);
  if (layer.outputs.size() != 1) throw InputError("must have one output");
  const Attrs clamp = read.WithOutput(graph, "").attrs;
  std::vector<Operand> operands;
  Motion motion = {.kind = Motion::Kind::kCopies};
  layer.computes = false;
  for (const OnnxCodes& codes : read.inputs) {
    const std::optional<DType> dtype =
        codes.operand.constant ? codes.operand.constant->dtype() : codes.operand.tensor.dtype;
    if (!dtype || Bits(*dtype) != 8 || Bits(layer.outputs.front().dtype.value()) != 8 ||
        codes.conversion.attrs.contains("axis"))
      throw NotCovered{"it needs codes of 8 bits with one scale"};
    const Tensor table = TableOf(graph, codes, *dtype, *read.output, clamp);
    const bool changes = table != EveryByte(*dtype);
    motion.sources[operands.size()] = changes ? std::optional(table) : std::nullopt;
    operands.push_back(codes.operand);
    layer.computes = layer.computes || changes;
  }
  for (size_t place = count; read.is_group() && !clamps && place < node.inputs.size(); ++place)
    operands.push_back(graph.OperandOf(node.Input(place)));
  std::optional<Tensor> fill;
  if (node.Is("Pad")) {
    const std::optional<Tensor> real =
        node.Input(2).empty() ? Tensor::Scalar(node.Number("value", 0)) : operands[2].constant;
    if (!real || read.ending.size() > 1) throw NotCovered{"its constant is computed or clamped"};
    fill = graph.Convert(*read.output, *real);
  }
  SetMove(layer, operands, clamps ? Move(std::identity()) : MoveOfData(node, fill), motion);
}

}  // namespace

void DescribeMove(OnnxGraph& graph, const OnnxNode& node, Layer& layer) {
  if (!node.Is(node.kind) || node.Input(0).empty()) return;
  if (node.Is("QLinearConcat")) return DescribeWithTables(graph, node, layer);
  Move move = MoveOfData(node);
  if ((move || node.Is("Relu") || node.Is("Clip")) && MayBeGroup(graph, node)) {
    try {
      Layer group = layer;
      DescribeWithTables(graph, node, group);
      layer = std::move(group);
      return;
    } catch (const NotCovered&) {
      if (!move) throw;  // Else it moves the reals.
    }
  }
  const Motion motion =
      move ? Copying(0, node.Is("Concat") ? node.inputs.size() : 1) : MotionOfCounts(node);
  if (!move) move = MoveOfCounts(graph, node);
  if (!move) return;
  std::vector<Operand> operands;
  operands.reserve(node.inputs.size());
  for (const std::string_view input : node.inputs) operands.push_back(graph.OperandOf(input));
  SetMove(layer, operands, std::move(move), motion);
}

}  // namespace qverify::internal
