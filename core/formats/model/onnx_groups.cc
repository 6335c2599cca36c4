// Finds a quantized node's codes and parameters, and what ONNX Runtime makes of a group.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/formats/model/onnx_layers.h"

namespace qverify::internal {
namespace {

constexpr const char* kOnSmallFloats =
    "it computes on small floats, of which only conversions are covered";

const OnnxNode* DequantizerOf(const OnnxGraph& graph, std::string_view value) {
  const OnnxNode* writer = graph.WriterOf(value);
  return writer != nullptr && writer->Is("DequantizeLinear") ? writer : nullptr;
}

// The nodes from a node's output to the QuantizeLinear that ends its group. Empty if there is none.
std::vector<const OnnxNode*> Ending(const OnnxGraph& graph, const OnnxNode& node) {
  std::vector<const OnnxNode*> ending;
  for (const OnnxNode* last = &node; !last->Is("QuantizeLinear"); ending.push_back(last)) {
    const std::string_view value = last->Output();
    std::vector<const OnnxNode*> readers = graph.ReadersOf(value);
    std::erase_if(readers, [&](const OnnxNode* reader) {
      const bool goes_on = reader->Is("QuantizeLinear") || reader->Is("Relu") || reader->Is("Clip");
      return !goes_on || reader->Input(0) != value || reader->Output().empty();
    });
    if (value.empty() || readers.empty()) return {};
    const auto direct = std::ranges::find(readers, "QuantizeLinear", &OnnxNode::kind);
    last = direct == readers.end() ? readers.front() : *direct;
  }
  return ending;
}

// Quantizing never reverses an order, so a clamp before it is one of codes after it.
void AddClamp(OnnxGraph& graph, const OnnxNode& clamp, const CaseData& quantizer, Attrs& attrs) {
  if (quantizer.inputs.at("scale").FloatAt(0) <= 0)
    throw NotCovered{"its output's scale is not positive"};
  const auto tighten = [&](const std::string& name, const Tensor& bound) {
    if (bound.size() != 1) throw InputError("a bound of its Clip is not a scalar");
    const int64_t code = graph.Convert(quantizer, bound).IntAt(0);
    auto& kept = std::get<int64_t>(attrs.try_emplace(name, code).first->second);
    kept = name == "qmin" ? std::max(kept, code) : std::min(kept, code);
  };
  if (clamp.Is("Relu")) return tighten("qmin", Tensor::Scalar(0.0F));
  if (!clamp.attributes.empty()) throw NotCovered{"its Clip is of an opset before 11"};
  for (const size_t place : {1, 2}) {
    if (clamp.Input(place).empty()) continue;
    const std::optional<Tensor> bound = graph.Constant(clamp.Input(place));
    if (!bound) throw NotCovered{"a bound of its Clip is computed at run time"};
    tighten(place == 1 ? "qmin" : "qmax", *bound);
  }
}

void RequireIntegers(bool has_float_codes, const CaseData& conversion) {
  if (has_float_codes || IsSmallFloat(conversion.inputs.at("scale").dtype()))
    throw NotCovered{kOnSmallFloats};
}

QuantizedNode ReadGroup(OnnxGraph& graph, const OnnxNode& node, size_t count, Layer& layer) {
  if (layer.outputs.size() > 1) throw NotCovered{"it has a second output"};
  QuantizedNode group = {.node = node, .bias = node.Input(2)};
  for (size_t place = 0; place < count; ++place) {
    const OnnxNode* dequantizer = DequantizerOf(graph, node.Input(place));
    const bool has_float_weights = place == 1 && dequantizer == nullptr &&
                                   graph.IsStored(node.Input(1)) && !Ending(graph, node).empty();
    if (has_float_weights && (node.Is("Conv") || node.Is("ConvTranspose") || node.Is("Gemm")))
      throw NotCovered{"its weights are floats, which ONNX Runtime's optimizer rounds to int8"};
    if (dequantizer == nullptr)
      throw NotCovered{place == 0 ? "its data is not quantized"
                                  : "its second operand is not quantized"};
    const CaseData conversion = graph.ConversionOf(*dequantizer);
    if (graph.Describe(dequantizer->Output()).dtype != DType::kFloat32)
      throw NotCovered{"it does not compute in float32"};
    Operand codes = {.constant = graph.Constant(dequantizer->Input(0))};
    if (!codes.constant) codes.tensor = graph.InputOf(*dequantizer);
    if (!codes.shape()) codes.tensor.shape = graph.Describe(node.Input(place)).shape;
    const DType dtype = codes.constant ? codes.constant->dtype() : codes.tensor.dtype.value();
    if (Bits(dtype) > 16) throw NotCovered{"its input has more than 16 bits"};
    RequireIntegers(IsFloat(dtype), conversion);
    group.inputs.push_back({codes, conversion});
  }
  group.ending = Ending(graph, node);
  if (group.ending.empty()) throw NotCovered{"its output is not quantized"};
  group.output = graph.ConversionOf(*group.ending.back());
  RequireIntegers(group.output->attrs.contains("saturate"), *group.output);
  layer.outputs = {graph.Describe(group.ending.back()->Output())};
  layer.real_output = graph.Describe(node.Output());
  return group;
}

// From the inputs at `place` and after it. Several entries lie along `axis`.
CaseData StatedParameters(OnnxGraph& graph, const OnnxNode& node, size_t place, int64_t axis) {
  CaseData conversion = {"dequantize", {{"dtype", "float32"}}};
  for (const std::string name : {"scale", "zero_point"}) {
    const std::string_view value = node.Input(place++);
    if (value.empty() && name != "scale") continue;
    const std::optional<Tensor> parameter = graph.Constant(value);
    if (!parameter) throw NotCovered{"its scale or zero point is computed at run time"};
    conversion.inputs[name] = ScalarIfSingle(*parameter);
    if (parameter->size() != 1) conversion.attrs["axis"] = axis;
  }
  return conversion;
}

QuantizedNode ReadQLinear(OnnxGraph& graph, const OnnxNode& node, size_t count) {
  const bool is_gemm = node.Is("QGemm");
  const bool joins = node.Is("QLinearConcat");
  const bool has_channels_first = node.Is("QLinearConv") || node.Int("transB", 0) != 0;
  QuantizedNode read = {.node = node, .bias = node.Input(is_gemm ? 6 : 8)};
  for (size_t k = 0; k < count; ++k) {
    const size_t place = 3 * k + (joins ? 2 : 0);
    Operand codes = {graph.Describe(node.Input(place)), graph.Constant(node.Input(place))};
    if (!codes.tensor.dtype) codes.tensor.dtype = graph.Describe(node.Input(place + 2)).dtype;
    read.inputs.push_back(
        {codes, StatedParameters(graph, node, place + 1, has_channels_first ? 0 : -1)});
  }
  const std::optional<DType> dtype = graph.Describe(node.Output()).dtype;
  if (!dtype || IsFloat(*dtype)) throw NotCovered{"its output is not quantized"};
  read.output = StatedParameters(graph, node, joins ? 0 : 3 * count + (is_gemm ? 1 : 0), 0);
  read.output->op = "quantize";
  read.output->attrs["dtype"] = std::string(Name(*dtype));
  return read;
}

// On x86, the optimizer makes int8 codes uint8 if they go straight from a QuantizeLinear, through
// one DequantizeLinear, to one node or one of the model's outputs.
DType TypeOnX86(const OnnxGraph& graph, const ModelTensor& codes) {
  const auto has_one_use = [&](std::string_view value) {
    return graph.ReadersOf(value).size() + std::ranges::count(graph.outputs(), value) == 1;
  };
  const OnnxNode* writer = graph.WriterOf(codes.name);
  const std::vector<const OnnxNode*> readers = graph.ReadersOf(codes.name);
  const bool is_rewritten = codes.dtype == DType::kInt8 && writer != nullptr &&
                            writer->Is("QuantizeLinear") && has_one_use(codes.name) &&
                            !readers.empty() && readers.front()->Is("DequantizeLinear") &&
                            has_one_use(readers.front()->Output());
  return is_rewritten ? DType::kUInt8 : codes.dtype.value();
}

// Whether a QLinear node can stand for the group, if its types allow.
bool HasFusedForm(const OnnxGraph& graph, const QuantizedNode& group, const CaseData& data,
                  DType output) {
  static const std::set<std::string_view> kKinds = {
      "Add",     "AveragePool", "Conv",    "Gemm",   "GlobalAveragePool", "LeakyRelu", "MatMul",
      "MaxPool", "Mul",         "Sigmoid", "Softmax"};
  const auto is_unclamped = [&](const char* name, int64_t end) {
    return !data.attrs.contains(name) || data.attrs.at(name) == Attr(end);
  };
  const bool is_seen = graph.ReadersOf(group.node.Output()).size() +
                           std::ranges::count(graph.outputs(), group.node.Output()) >
                       1;
  return kKinds.contains(group.node.kind) && Bits(output) == 8 && !is_seen &&
         is_unclamped("qmin", RangeOf(output).min) && is_unclamped("qmax", RangeOf(output).max);
}

}  // namespace

void OnnxCodes::AddTo(CaseData& data, const std::string& side) const {
  if (conversion.attrs.contains("axis"))
    throw NotCovered{fmt::format("its {} has several scales", side)};
  for (const auto& [name, parameter] : conversion.inputs)
    data.inputs[fmt::format("{}_{}", side, name)] = parameter;
}

CaseData QuantizedNode::WithOutput(OnnxGraph& graph, const std::string& op) const {
  CaseData data = {op, {{"dtype", output->attrs.at("dtype")}}};
  OnnxCodes{.conversion = *output}.AddTo(data, "output");
  if (is_group() && (node.Is("Relu") || node.Is("Clip")))
    AddClamp(graph, node, *output, data.attrs);
  for (size_t i = 0; i + 1 < ending.size(); ++i) AddClamp(graph, *ending[i], *output, data.attrs);
  return data;
}

QuantizedNode ReadQuantized(OnnxGraph& graph, const OnnxNode& node, size_t count, Layer& layer) {
  return node.RealKind() == node.kind ? ReadGroup(graph, node, count, layer)
                                      : ReadQLinear(graph, node, count);
}

bool MayBeGroup(const OnnxGraph& graph, const OnnxNode& node) {
  return DequantizerOf(graph, node.Input(0)) != nullptr && node.outputs.size() == 1 &&
         !Ending(graph, node).empty();
}

std::vector<const OnnxNode*> PartsOfGroup(const OnnxGraph& graph, const OnnxNode& node,
                                          const Layer& layer) {
  std::vector<const OnnxNode*> parts = Ending(graph, node);
  for (const std::string_view input : node.inputs) {
    const OnnxNode* dequantizer = DequantizerOf(graph, input);
    if (dequantizer == nullptr) continue;
    parts.push_back(dequantizer);
    const OnnxNode* quantizer = graph.WriterOf(dequantizer->Input(0));
    const bool is_constant =
        std::ranges::count(layer.inputs, dequantizer->Input(0), &ModelTensor::name) == 0;
    if (is_constant && quantizer != nullptr) parts.push_back(quantizer);
  }
  return parts;
}

// Whether the types of a group's codes let it be fused: on x86, and on Arm.
std::pair<bool, bool> TypesSuit(const OnnxGraph& graph, const QuantizedNode& group,
                                const CaseData& data, const ModelTensor& output) {
  const bool has_weights = data.inputs.contains("kernel_scale");
  const DType on_x86 = TypeOnX86(graph, output);
  bool suits_x86 = on_x86 == DType::kUInt8 || !has_weights || group.node.Is("Gemm");
  bool suits_arm = true;
  for (size_t place = 0; place < (has_weights ? 1 : group.inputs.size()); ++place) {
    const Operand& codes = group.inputs[place].operand;
    const DType own = codes.constant ? codes.constant->dtype() : codes.tensor.dtype.value();
    suits_x86 = suits_x86 && (codes.constant ? own : TypeOnX86(graph, codes.tensor)) == on_x86;
    suits_arm = suits_arm && own == output.dtype;
  }
  return {suits_x86, suits_arm};
}

void AddRewrites(const OnnxGraph& graph, const QuantizedNode& group, const CaseData& data,
                 const Tensors& rounded, Layer& layer) {
  if (!group.is_group()) return;
  const ModelTensor& output = layer.outputs.front();
  const bool may_fuse = HasFusedForm(graph, group, data, output.dtype.value());
  const DType on_x86 = TypeOnX86(graph, output);
  const auto [suits_x86, suits_arm] = TypesSuit(graph, group, data, output);
  // The profiles have the float32 sums of a ConvTranspose as their own rule.
  const bool is_left = !group.node.Is("ConvTranspose");
  for (const GraphRules by : {GraphRules::kOnnxRuntimeX86, GraphRules::kOnnxRuntimeArm}) {
    const bool is_x86 = by == GraphRules::kOnnxRuntimeX86;
    const Rewrite fused = {
        .by = by, .is_unsigned = is_x86 && output.dtype == DType::kInt8, .inputs = rounded};
    const Rewrite fused_as_stored = {.by = by, .inputs = rounded};
    const bool fuses = may_fuse && (is_x86 ? suits_x86 : suits_arm);
    if (fuses) layer.rewrites.push_back(on_x86 == DType::kUInt8 ? fused : fused_as_stored);
    // The other forms follow, since the runtime's options, its version and the dumping itself can
    // each change whether it fuses the group.
    if (!rounded.empty())
      layer.rewrites.push_back({.by = by, .is_left = is_left, .inputs = rounded});
    layer.rewrites.push_back({.by = by, .is_left = is_left});
    if (may_fuse && fused.is_unsigned && !(fuses && on_x86 == DType::kUInt8))
      layer.rewrites.push_back(fused);
    if (may_fuse && (fused.is_unsigned || !fuses)) layer.rewrites.push_back(fused_as_stored);
  }
}

}  // namespace qverify::internal
