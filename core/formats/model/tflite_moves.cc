// The nodes of a .tflite file that move or select data, or count with shapes and indexes.

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "core/formats/model/moves.h"
#include "core/formats/model/tflite_layers.h"

namespace qverify::internal {
namespace {

using tflite::Builtin;

// The operands of a node that is being run.
class TfliteOperands {
 public:
  explicit TfliteOperands(const TensorList& all) : all_(all) {}

  const Tensor& operator[](size_t place) const {
    if (place >= all_.size()) throw InputError("has too few inputs");
    return all_[place];
  }
  int64_t Number(size_t place) const {
    if ((*this)[place].size() != 1) throw InputError("its axis must be one number");
    return IntegersIn(all_[place]).front();
  }
  const TensorList& all() const { return all_; }

 private:
  const TensorList& all_;
};

using In = const TfliteOperands&;
using TfliteMove = std::function<TensorList(In)>;

Shape ShapeFrom(const flatbuffers::Vector<int32_t>* values) {
  const std::vector<int32_t> narrow = Indexes(values);
  return {narrow.begin(), narrow.end()};
}

// The runtime prefers a vector of int32 to the options.
TfliteMove ReshapeOf(const TfliteNode& node) {
  const auto* options = node.stored.options_as_ReshapeOptions();
  Shape stated = ShapeFrom(options == nullptr ? nullptr : options->shape());
  if (stated == Shape{0}) stated.clear();
  return [stated](In in) -> TensorList {
    const bool is_given =
        in.all().size() == 2 && in[1].rank() == 1 && in[1].dtype() == DType::kInt32;
    return {Reshaped(in[0], is_given ? IntegersIn(in[1]) : stated)};
  };
}

// A size of -1 reaches the end.
TensorList SliceBySizes(In in) {
  const Shape begins = IntegersIn(in[1]);
  const Shape sizes = IntegersIn(in[2]);
  if (begins.size() != in[0].rank() || sizes.size() != in[0].rank())
    throw InputError("needs a start and a size for each axis");
  std::vector<Stride> strides(begins.size());
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    const int64_t extent = in[0].shape()[axis];
    const int64_t begin = begins[axis];
    if (begin < 0 || begin > extent || sizes[axis] < -1 || sizes[axis] > extent - begin)
      throw InputError("its start and size do not lie within the input");
    strides[axis] = {begin, sizes[axis] == -1 ? extent : begin + sizes[axis]};
  }
  return {Sliced(in[0], strides)};
}

struct SliceMasks {
  // Entry `place` of the node's three vectors.
  Stride StrideAt(In in, size_t place) const {
    Stride stride = {in[1].IntAt(place), in[2].IntAt(place), in[3].IntAt(place)};
    if (Has(begin, place)) stride.begin = stride.step < 0 ? INT64_MAX : 0;
    if (Has(end, place)) stride.end = stride.step < 0 ? -INT64_MAX : INT64_MAX;
    if (Has(shrink, place))
      stride = {stride.begin,
                stride.begin == -1 ? INT64_MAX : static_cast<int32_t>(stride.begin) + int64_t{1}};
    return stride;
  }
  static bool Has(uint32_t mask, size_t place) { return (mask >> place & 1) != 0; }

  uint32_t begin;
  uint32_t end;
  uint32_t ellipsis;
  uint32_t new_axis;
  uint32_t shrink;
};

Tensor StridedSlice(In in, const SliceMasks& masks) {
  const size_t count = in[1].size();
  if (count > kMaxRank || in[2].size() != count || in[3].size() != count)
    throw InputError("needs an end and a step for each start");
  const auto is_set = [&](uint32_t mask) {
    return std::popcount(mask & ((uint64_t{1} << count) - 1));
  };
  const int64_t named = static_cast<int64_t>(count) - is_set(masks.ellipsis | masks.new_axis);
  Shape shape = in[0].shape();  // With the new axes.
  std::vector<Stride> strides;
  Shape shrunk;
  for (size_t place = 0; place < count; ++place) {
    if (strides.size() > shape.size()) throw InputError("slices more axes than it has");
    if (SliceMasks::Has(masks.ellipsis, place)) {
      strides.resize(strides.size() + std::max<int64_t>(std::ssize(in[0].shape()) - named, 0));
    } else if (SliceMasks::Has(masks.new_axis, place)) {
      shape.insert(shape.begin() + std::ssize(strides), 1);
      strides.emplace_back();
    } else {
      if (SliceMasks::Has(masks.shrink, place)) shrunk.push_back(std::ssize(strides));
      strides.push_back(masks.StrideAt(in, place));
    }
  }
  const Tensor y = Sliced(Reshaped(in[0], shape), strides);
  return shrunk.empty() ? y : Squeezed(y, shrunk);
}

TfliteMove StridedSliceOf(const TfliteNode& node) {
  const auto& options = OptionsOf<tflite::StridedSliceOptions>(node.stored);
  if (options.offset()) throw NotCovered{"its ends count from its starts"};
  const auto bits = [](int32_t mask) { return static_cast<uint32_t>(mask); };
  const SliceMasks masks = {bits(options.begin_mask()), bits(options.end_mask()),
                            bits(options.ellipsis_mask()), bits(options.new_axis_mask()),
                            bits(options.shrink_axis_mask())};
  return [masks](In in) -> TensorList { return {StridedSlice(in, masks)}; };
}

// Codes are padded with the output's zero point.
TfliteMove PadOf(const TfliteNode& node) {
  const DType dtype = node.graph.TypeOf(node.Output());
  const bool has_codes = !IsFloat(dtype) && Bits(dtype) <= 16;
  const Tensor zero =
      Converted(has_codes ? node.graph.QuantizationOf(node.Output()).zero_point : Tensor(), dtype);
  Border border = Border::kConstant;
  if (node.kind == Builtin::MIRROR_PAD)
    border = OptionsOf<tflite::MirrorPadOptions>(node.stored).is_symmetric() ? Border::kSymmetric
                                                                             : Border::kReflect;
  return [=](In in) -> TensorList {
    const TensorList sides = SplitEvenly(in[1], 1, 2);
    return {Padded(in[0], IntegersIn(sides[0]), IntegersIn(sides[1]), border,
                   in.all().size() > 2 ? in[2] : zero)};
  };
}

// For each uint8 code x: away(f32(f32(x * r) + f32(-zi * r))) + zo, with r = f32(si * f32(1 / so)).
Tensor RescalingTable(const TfliteGraph::Quantization& from, const TfliteGraph::Quantization& to) {
  const float ratio =
      static_cast<float>(from.scale.FloatAt(0)) * (1 / static_cast<float>(to.scale.FloatAt(0)));
  const float offset = static_cast<float>(-from.zero_point.IntAt(0)) * ratio;
  Shape codes = EveryByte(DType::kUInt8).Ints();
  for (int64_t& code : codes) {
    const double level =
        double{std::round(static_cast<float>(code) * ratio + offset)} + to.zero_point.FloatAt(0);
    if (!std::isfinite(level)) throw InputError("has no usable scales");
    code = static_cast<int64_t>(std::clamp(level, 0.0, 255.0));
  }
  return VectorOf(DType::kUInt8, codes);
}

TfliteMove ConcatenationOf(const TfliteNode& node) {
  const auto* options = node.stored.options_as_ConcatenationOptions();
  if (options != nullptr && options->activation() != tflite::Activation::NONE)
    throw NotCovered{"it has a fused activation"};
  return [axis = options == nullptr ? 0 : options->axis()](In in) -> TensorList {
    return {Joined(in.all(), axis)};
  };
}

Motion Joining(const TfliteNode& node, size_t parts) {
  Motion motion = Copying(0, parts);
  const bool rescales = node.kind == Builtin::CONCATENATION && node.layer.computes;
  for (size_t place = 0; rescales && place < parts; ++place) {
    if (node.graph.ShareQuantization(node.Input(place), node.Output())) continue;
    if (node.graph.TypeOf(node.Output()) != DType::kUInt8)
      throw NotCovered{"it rescales codes other than uint8"};
    motion.sources[place] = RescalingTable(node.graph.QuantizationOf(node.Input(place)),
                                           node.graph.QuantizationOf(node.Output()));
  }
  return motion;
}

TfliteMove PackOf(const TfliteNode& node) {
  return [axis = OptionsOf<tflite::PackOptions>(node.stored).axis()](In in) -> TensorList {
    TensorList parts = in.all();
    for (Tensor& part : parts) part = Unsqueezed(part, {axis});
    return {Joined(parts, axis)};
  };
}

TfliteMove UnpackOf(const TfliteNode& node) {
  return [axis = OptionsOf<tflite::UnpackOptions>(node.stored).axis(),
          count = std::ssize(node.layer.outputs)](In in) {
    TensorList parts = SplitEvenly(in[0], axis, count);
    for (Tensor& part : parts) part = Squeezed(part, {axis});
    return parts;
  };
}

TfliteMove BlocksOf(const TfliteNode& node) {
  const bool to_depth = node.kind == Builtin::SPACE_TO_DEPTH;
  const int64_t b = to_depth ? OptionsOf<tflite::SpaceToDepthOptions>(node.stored).block_size()
                             : OptionsOf<tflite::DepthToSpaceOptions>(node.stored).block_size();
  return [=](In in) -> TensorList {
    if (in[0].rank() != 4 || b < 1) throw InputError("needs 4 axes, and a positive block");
    const int64_t n = in[0].shape()[0];
    const int64_t h = in[0].shape()[1];
    const int64_t w = in[0].shape()[2];
    const Tensor blocks =
        Reshaped(in[0], to_depth ? Shape{n, h / b, b, w / b, b, -1} : Shape{n, h, w, b, b, -1});
    return {Reshaped(Permuted(blocks, {0, 1, 3, 2, 4, 5}),
                     to_depth ? Shape{n, h / b, w / b, -1} : Shape{n, h * b, w * b, -1})};
  };
}

TfliteMove GatherOf(const TfliteNode& node) {
  const auto* options = node.stored.options_as_GatherOptions();
  if (options != nullptr && options->batch_dims() != 0) throw NotCovered{"it gathers in batches"};
  return [axis = options == nullptr ? 0 : options->axis()](In in) -> TensorList {
    return {Gathered(in[0], in[1], axis)};
  };
}

// For the kinds whose result has another type than their data, or is counted.
TfliteMove CountingOf(const TfliteNode& node) {
  static const std::map<Builtin, char> kSymbols = {
      {Builtin::ADD, '+'}, {Builtin::SUB, '-'}, {Builtin::MUL, '*'}};
  const Builtin kind = node.kind;
  const std::optional<DType> from = node.graph.Describe(node.Input(0)).dtype;
  const std::optional<DType> dtype = node.graph.Describe(node.Output()).dtype;
  if (!from || !dtype) return {};
  if (kind == Builtin::SHAPE)
    return [=](In in) -> TensorList { return {VectorOf(*dtype, in[0].shape())}; };
  if (kind == Builtin::ARG_MAX || kind == Builtin::ARG_MIN) {
    return [extreme = Extreme{.is_least = kind == Builtin::ARG_MIN, .dtype = *dtype}](
               In in) -> TensorList {
      return {Squeezed(PlaceOfExtreme(in[0], in.Number(1), extreme), {in.Number(1)})};
    };
  }
  if (IsFloat(*from)) return {};
  if (kind == Builtin::CAST && Bits(*dtype) >= 32)
    return [=](In in) -> TensorList { return {Converted(in[0], *dtype)}; };
  if (!kSymbols.contains(kind) || Bits(*dtype) < 32) return {};
  if (ActivationOfBinary(node.stored) != tflite::Activation::NONE)
    throw NotCovered{"it has a fused activation"};
  return [symbol = kSymbols.at(kind)](In in) -> TensorList {
    return {Combined(symbol, in[0], in[1])};
  };
}

TfliteMove MoveOf(const TfliteNode& node) {
  switch (node.kind) {
    case Builtin::RESHAPE:
      return ReshapeOf(node);
    case Builtin::SQUEEZE: {
      const auto* options = node.stored.options_as_SqueezeOptions();
      return [axes = ShapeFrom(options == nullptr ? nullptr : options->axes())](
                 In in) -> TensorList { return {Squeezed(in[0], axes)}; };
    }
    case Builtin::EXPAND_DIMS:
      return [](In in) -> TensorList { return {Unsqueezed(in[0], {in.Number(1)})}; };
    case Builtin::TRANSPOSE:
      return [](In in) -> TensorList { return {Permuted(in[0], IntegersIn(in[1]))}; };
    case Builtin::PAD:
    case Builtin::PADV2:
    case Builtin::MIRROR_PAD:
      return PadOf(node);
    case Builtin::TILE:
      return [](In in) -> TensorList { return {Tiled(in[0], IntegersIn(in[1]))}; };
    case Builtin::BROADCAST_TO:
      return [](In in) -> TensorList { return {Expanded(in[0], IntegersIn(in[1]))}; };
    case Builtin::SLICE:
      return SliceBySizes;
    case Builtin::STRIDED_SLICE:
      return StridedSliceOf(node);
    case Builtin::SPLIT:
      return [count = std::ssize(node.layer.outputs)](In in) {
        TensorList parts = SplitEvenly(in[1], in.Number(0), count);
        if (parts.front().shape() != parts.back().shape())
          throw InputError("cannot split its input into equal parts");
        return parts;
      };
    case Builtin::SPLIT_V:
      return [](In in) { return SplitInto(in[0], in.Number(2), IntegersIn(in[1])); };
    case Builtin::CONCATENATION:
      return ConcatenationOf(node);
    case Builtin::PACK:
      return PackOf(node);
    case Builtin::UNPACK:
      return UnpackOf(node);
    case Builtin::SPACE_TO_DEPTH:
    case Builtin::DEPTH_TO_SPACE:
      return BlocksOf(node);
    case Builtin::GATHER:
      return GatherOf(node);
    default:
      return CountingOf(node);
  }
}

// For a node that has a move.
Motion MotionOf(const TfliteNode& node, const std::vector<Operand>& operands) {
  switch (node.kind) {
    case Builtin::CONCATENATION:
    case Builtin::PACK:
      return Joining(node, operands.size());
    case Builtin::SPLIT:
      return Copying(1, 2);
    case Builtin::SHAPE:
      return {.kind = Motion::Kind::kReadsShape};
    case Builtin::ARG_MAX:
    case Builtin::ARG_MIN: {
      const std::optional<Tensor> axis = operands.size() == 2 ? operands[1].constant : std::nullopt;
      if (!axis || axis->size() != 1 || IsFloat(axis->dtype())) return {};
      return {.kind = Motion::Kind::kFindsExtreme,
              .axis = axis->IntAt(0),
              .is_least = node.kind == Builtin::ARG_MIN};
    }
    case Builtin::CAST:
    case Builtin::ADD:
    case Builtin::SUB:
    case Builtin::MUL:
      return {};
    default:
      return Copying(0, 1);
  }
}

}  // namespace

void DescribeMove(const TfliteNode& node) {
  const TfliteMove move = MoveOf(node);
  if (!move) return;
  std::vector<Operand> operands;
  for (size_t place = 0; node.Input(place) != -1; ++place)
    operands.push_back(node.graph.OperandAt(node.stored, place));
  SetMove(
      node.layer, operands, [move](const TensorList& all) { return move(TfliteOperands(all)); },
      MotionOf(node, operands));
}

}  // namespace qverify::internal
