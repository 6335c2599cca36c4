// Names in capitals are TensorFlow Lite's, and the others ONNX's.

#include "core/formats/model/layer_work.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <set>
#include <string>

#include "core/input_error.h"

namespace qverify::internal {
namespace {

using Kinds = std::set<std::string_view>;

// How the multiply-adds follow from the shapes of the data x, the weights w and the output y.
enum class Formula : uint8_t {
  kGathers,    // Each element of y takes one filter: |y| * |w| / w[axis].
  kScatters,   // Each element of x meets one filter: |x| * |w| / w[axis].
  kProduct,    // Of two matrices, either perhaps transposed: |y| times the extent that they share.
  kRecurrent,  // Each row of x meets every matrix of weights once.
  kUnknown,
};

struct Weighted {
  Formula formula;
  size_t x = 0;  // Places among the inputs.
  size_t w = 1;
  size_t axis = 0;
};

const std::map<std::string_view, Weighted>& WeightedKinds() {
  using enum Formula;
  static const std::map<std::string_view, Weighted> kKinds = {
      {"CONV_2D", {kGathers}},
      {"CONV_3D", {kGathers, 0, 1, 4}},
      {"DEPTHWISE_CONV_2D", {kGathers, 0, 1, 3}},
      {"FULLY_CONNECTED", {kGathers}},
      {"TRANSPOSE_CONV", {kScatters, 2, 1, 3}},
      {"CONV_3D_TRANSPOSE", {kScatters, 2, 1, 4}},
      {"BATCH_MATMUL", {kProduct}},
      {"SVDF", {kRecurrent}},
      {"RNN", {kRecurrent}},
      {"LSTM", {kRecurrent}},
      {"UNIDIRECTIONAL_SEQUENCE_RNN", {kRecurrent}},
      {"UNIDIRECTIONAL_SEQUENCE_LSTM", {kRecurrent}},
      {"BIDIRECTIONAL_SEQUENCE_RNN", {kUnknown}},
      {"BIDIRECTIONAL_SEQUENCE_LSTM", {kUnknown}},
      {"STABLEHLO_CONVOLUTION", {kUnknown}},
      {"STABLEHLO_DOT_GENERAL", {kUnknown}},
      {"Conv", {kGathers}},
      {"ConvInteger", {kGathers}},
      {"FusedConv", {kGathers}},
      {"QLinearConv", {kGathers, 0, 3}},
      {"ConvTranspose", {kScatters}},
      {"DynamicQuantizeMatMul", {kProduct}},
      {"Gemm", {kProduct}},
      {"MatMul", {kProduct}},
      {"MatMulInteger", {kProduct}},
      {"MatMulIntegerToFloat", {kProduct}},
      {"MatMulNBits", {kProduct}},
      {"QGemm", {kProduct}},
      {"QLinearMatMul", {kProduct}},
      {"Attention", {kUnknown}},
      {"Einsum", {kUnknown}},
      {"GRU", {kUnknown}}};
  return kKinds;
}

double Volume(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies());
}

// An open batch counts as 1, dumped or not, so that all layers count alike.
std::optional<Shape> ShapeAt(const std::vector<ModelTensor>& tensors, size_t place,
                             const DumpedTensors& dumped) {
  if (place >= tensors.size()) return std::nullopt;
  const ModelTensor& tensor = tensors[place];
  const bool has_open_batch =
      tensor.shape && tensor.shape->size() > 1 && tensor.shape->front() == kOpenExtent;
  std::optional<Shape> shape = tensor.shape;
  if (has_open_batch) shape->front() = 1;
  if (IsFixed(shape)) return shape;
  try {
    const std::optional<Tensor> seen = dumped ? dumped(tensor) : std::nullopt;
    if (!seen || seen->rank() < 2) return std::nullopt;
    shape = seen->shape();
  } catch (const InputError&) {
    return std::nullopt;  // It is refused if a verdict needs it.
  }
  if (has_open_batch) shape->front() = 1;
  return shape;
}

// x is [..., rows, shared] or [..., shared, rows], and y is [..., rows, columns].
double SharedExtent(const Shape& x, const Shape& y) {
  const bool is_transposed =
      x.size() > 1 && y.size() > 1 && x.end()[-2] != y.end()[-2] && x.back() == y.end()[-2];
  return static_cast<double>(is_transposed ? x.end()[-2] : x.back());
}

// The state is a matrix too, but has no more rows than the batch.
double RecurrentWeights(const std::vector<ModelTensor>& inputs) {
  double total = 0;
  for (size_t place = 1; place < inputs.size(); ++place) {
    const std::optional<Shape>& shape = inputs[place].shape;
    if (!IsFixed(shape) || shape->size() < 2) continue;
    if (shape->size() > 2 || shape->front() > 1) total += Volume(*shape);
  }
  return total;
}

}  // namespace

bool OnlyMovesData(std::string_view kind) {
  // clang-format off
  static const Kinds kMovers = {
      "ARG_MAX", "ARG_MIN",
      "ASSIGN_VARIABLE", "BATCH_TO_SPACE_ND", "BITCAST", "BROADCAST_TO", "CALL_ONCE",
      "CONCATENATION", "DENSIFY", "DEPTH_TO_SPACE", "DYNAMIC_UPDATE_SLICE", "EXPAND_DIMS", "FILL",
      "GATHER", "GATHER_ND", "MIRROR_PAD", "PACK", "PAD", "PADV2", "RANK", "READ_VARIABLE",
      "RESHAPE", "REVERSE_SEQUENCE", "REVERSE_V2", "SHAPE", "SLICE", "SPACE_TO_BATCH_ND",
      "SPACE_TO_DEPTH", "SPLIT", "SPLIT_V", "SQUEEZE", "STRIDED_SLICE", "TILE", "TRANSPOSE",
      "UNPACK", "VAR_HANDLE", "ZEROS_LIKE",
      "ArgMax", "ArgMin",
      "Concat", "ConstantOfShape", "DepthToSpace", "Expand", "Flatten", "Gather", "GatherElements",
      "GatherND", "Identity", "Pad", "Reshape", "ReverseSequence", "Shape", "Size", "Slice",
      "SpaceToDepth", "Split", "Squeeze", "Tile", "Transpose", "Unsqueeze"};
  // clang-format on
  return kMovers.contains(kind);
}

std::optional<double> MultiplyAdds(std::string_view kind, const std::vector<ModelTensor>& inputs,
                                   const std::vector<ModelTensor>& outputs,
                                   const DumpedTensors& dumped) {
  const auto found = WeightedKinds().find(kind);
  if (found == WeightedKinds().end()) return 0;
  const auto [formula, x_place, w_place, axis] = found->second;
  if (formula == Formula::kGathers || formula == Formula::kScatters) {
    const std::optional<Shape> w = ShapeAt(inputs, w_place, dumped);
    const std::optional<Shape> data = formula == Formula::kGathers
                                          ? ShapeAt(outputs, 0, dumped)
                                          : ShapeAt(inputs, x_place, dumped);
    if (!data || !w || axis >= w->size() || (*w)[axis] == 0) return std::nullopt;
    return Volume(*data) * Volume(*w) / static_cast<double>((*w)[axis]);
  }
  const std::optional<Shape> x = ShapeAt(inputs, x_place, dumped);
  if (formula == Formula::kUnknown || !x || x->empty()) return std::nullopt;
  if (formula == Formula::kRecurrent)
    return Volume({x->begin(), x->end() - 1}) * RecurrentWeights(inputs);
  const std::optional<Shape> y = ShapeAt(outputs, 0, dumped);
  return y ? std::optional(Volume(*y) * SharedExtent(*x, *y)) : std::nullopt;
}

void MarkShapeArithmetic(std::vector<Layer>& layers) {
  static const Kinds kSources = {"RANK", "SHAPE", "Shape", "Size"};
  // clang-format off
  static const Kinds kSteps = {
      "ADD", "CAST", "CONCATENATION", "DIV", "EXPAND_DIMS", "FLOOR_DIV", "FLOOR_MOD", "GATHER",
      "MAXIMUM", "MINIMUM", "MUL", "PACK", "REDUCE_PROD", "SLICE", "SQUEEZE", "STRIDED_SLICE",
      "SUB", "UNPACK",
      "Add", "Cast", "Ceil", "Concat", "Div", "Floor", "Gather", "Identity", "Max", "Min", "Mod",
      "Mul", "ReduceProd", "Slice", "Squeeze", "Sub", "Unsqueeze"};
  // clang-format on
  std::set<std::string> shapes;
  const auto is_shape = [&](const ModelTensor& tensor) { return shapes.contains(tensor.name); };
  for (Layer& layer : layers) {
    const bool is_step = kSteps.contains(layer.kind) && !layer.inputs.empty() &&
                         std::ranges::all_of(layer.inputs, is_shape);
    if (!is_step && !kSources.contains(layer.kind)) continue;
    for (const ModelTensor& output : layer.outputs) shapes.insert(output.name);
    layer.computes = false;
    layer.op.clear();
    layer.not_covered = "it only works out a shape";
  }
}

}  // namespace qverify::internal
