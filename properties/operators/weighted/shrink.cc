// The shrinking moves of the operators with weights.
#include <algorithm>
#include <array>
#include <string>

#include "properties/generators/internal/numbers.h"
#include "properties/generators/internal/outline.h"
#include "properties/generators/internal/tensor_edits.h"
#include "properties/operators/weighted/geometry.h"
#include "properties/operators/weighted/parts.h"
#include "reference/fast/accumulators.h"

namespace qverify::generators {
namespace {

using Positions = std::vector<int64_t>;

const std::initializer_list<std::string_view> kPerChannel = {"kernel_scale", "kernel_zero_point",
                                                             "bias", "multiplier", "shift"};

// `letter` is a letter of the layout of "x" or of "w".
size_t AxisOf(const CaseData& conv, const std::string& operand, char letter) {
  const Attr& layout = conv.attrs.at(operand == "x" ? "data_layout" : "kernel_layout");
  return std::get<std::string>(layout).find(letter);
}

int64_t ExtentOf(const CaseData& conv, const std::string& operand, char letter) {
  return conv.inputs.at(operand).shape()[AxisOf(conv, operand, letter)];
}

bool IsTransposed(const CaseData& conv) { return conv.op == "conv2d_transpose"; }

int64_t Groups(const CaseData& conv) {
  const auto found = conv.attrs.find("groups");
  return found == conv.attrs.end() ? ExtentOf(conv, "x", 'C') : std::get<int64_t>(found->second);
}

int64_t GroupOutputs(const CaseData& conv) {
  return ExtentOf(conv, "w", 'O') / (IsTransposed(conv) ? 1 : Groups(conv));
}

Positions& List(CaseData& conv, const std::string& attr) {
  return std::get<Positions>(conv.attrs.at(attr));
}

void Keep(CaseData& conv, const std::string& operand, char letter, const Positions& kept) {
  Tensor& tensor = conv.inputs.at(operand);
  tensor = Gathered(tensor, AxisOf(conv, operand, letter), kept);
}

// The channels at those `places` within those `groups`, each of which has `size` channels.
Positions Channels(const Positions& groups, int64_t size, const Positions& places) {
  Positions channels;
  for (const int64_t group : groups) {
    for (const int64_t place : places) channels.push_back(group * size + place);
  }
  return channels;
}

void KeepParameters(CaseData& conv, const Positions& channels) {
  for (const std::string_view name : kPerChannel) {
    const auto found = conv.inputs.find(name);
    if (found == conv.inputs.end() || found->second.rank() == 0) continue;
    found->second = Gathered(found->second, 0, channels);
  }
}

void KeepInputChannels(CaseData& conv, const Positions& places) {
  const int64_t size = ExtentOf(conv, "x", 'C') / Groups(conv);
  const Positions channels = Channels(Sequence(0, Groups(conv)), size, places);
  Keep(conv, "x", 'C', channels);
  Keep(conv, "w", 'I', IsTransposed(conv) ? channels : places);
}

void KeepOutputChannels(CaseData& conv, const Positions& places) {
  const Positions channels = Channels(Sequence(0, Groups(conv)), GroupOutputs(conv), places);
  KeepParameters(conv, channels);
  Keep(conv, "w", 'O', IsTransposed(conv) ? places : channels);
}

// Moves the paddings of the height (0) or the width (1) as far as it takes to be valid again.
void FitPadding(CaseData& conv, size_t axis) {
  const char letter = "HW"[axis];
  const int64_t stride = List(conv, "strides")[axis];
  const int64_t dilation = List(conv, "dilation")[axis];
  if (!IsTransposed(conv)) {
    Positions& sides = List(conv, "padding");
    const int64_t span = (ExtentOf(conv, "w", letter) - 1) * dilation + 1;
    sides[axis + 2] = std::max(sides[axis + 2], span - ExtentOf(conv, "x", letter) - sides[axis]);
    return;
  }
  int64_t& output_padding = List(conv, "output_padding")[axis];
  output_padding = std::min(output_padding, std::max(stride, dilation) - 1);
  const int64_t spare = (ExtentOf(conv, "x", letter) - 1) * stride +
                        (ExtentOf(conv, "w", letter) - 1) * dilation + output_padding;
  Positions& padding = List(conv, "padding");
  padding[axis] = std::min(padding[axis], spare);
  padding[axis + 2] = std::min(padding[axis + 2], spare - padding[axis]);
}

// The height (0), the width (1), or both at once for a kernel that takes only squares.
using Axes = std::vector<size_t>;

// What becomes of the padding when the input, the kernel, a stride or a dilation changes.
enum class Padding : uint8_t { kStays, kLosesWhatWasCut, kSame, kNone };

// `cut` are the outputs that the edit has taken from the front and from the back.
void SetPadding(CaseData& conv, size_t axis, Padding rule, std::array<int64_t, 2> cut = {}) {
  Positions& padding = List(conv, "padding");
  for (const size_t side : {0, 1}) {
    int64_t& own = padding[axis + 2 * side];
    if (rule == Padding::kLosesWhatWasCut) own = std::max<int64_t>(own - cut[side], 0);
    if (rule == Padding::kNone) own = 0;
  }
  if (rule != Padding::kSame) return FitPadding(conv, axis);
  ConvExtent extent = {.input = ExtentOf(conv, "x", "HW"[axis]),
                       .kernel = ExtentOf(conv, "w", "HW"[axis]),
                       .stride = List(conv, "strides")[axis],
                       .dilation = List(conv, "dilation")[axis],
                       .is_forward = !IsTransposed(conv)};
  PadAsSame(extent);
  padding[axis] = extent.pad_begin;
  padding[axis + 2] = extent.pad_end;
  if (IsTransposed(conv)) List(conv, "output_padding")[axis] = extent.output_padding;
}

void ShrinkExtent(Shrinking& shrinking, const std::string& operand, const Axes& axes,
                  Padding rule) {
  const auto extent = [&](const CaseData& conv, size_t axis) {
    return ExtentOf(conv, operand, "HW"[axis]);
  };
  if (extent(shrinking.data(), axes.front()) != extent(shrinking.data(), axes.back())) return;
  ShrinkDimension(shrinking, extent(shrinking.data(), axes.front()),
                  [&](CaseData& conv, const Positions& kept) {
                    for (const size_t axis : axes) {
                      const int64_t step =
                          List(conv, operand == "x" ? "strides" : "dilation")[axis];
                      const int64_t cut = extent(conv, axis) - std::ssize(kept);
                      // What is cut from the middle moves the later outputs forward.
                      const int64_t from_back = extent(conv, axis) - 1 - kept.back();
                      Keep(conv, operand, "HW"[axis], kept);
                      SetPadding(conv, axis, rule, {(cut - from_back) * step, from_back * step});
                    }
                  });
}

void ShrinkSpatial(Shrinking& shrinking, const Axes& axes, Padding rule) {
  ShrinkExtent(shrinking, "x", axes, rule);
  ShrinkExtent(shrinking, "w", axes, rule);
  for (const std::string attr : {"strides", "dilation"}) {
    for (const int64_t most : {1, 2, 3}) {
      if (std::get<Positions>(shrinking.data().attrs.at(attr))[axes.front()] <= most) break;
      shrinking.TryEdit([&](CaseData& conv) {
        for (const size_t axis : axes) {
          List(conv, attr)[axis] = std::min(List(conv, attr)[axis], most);
          SetPadding(conv, axis, rule);
        }
      });
    }
  }
}

// Puts an input of ones and a kernel of 1, 2, 3, ... in place of one axis, so that every weight
// shows.
void ReplaceAxis(CaseData& conv, size_t axis, const ConvExtent& extent, Padding rule) {
  Keep(conv, "x", "HW"[axis], Positions(extent.input));
  Keep(conv, "w", "HW"[axis], Positions(extent.kernel));
  Tensor& x = conv.inputs.at("x");
  Tensor& w = conv.inputs.at("w");
  x = Filled(x.dtype(), x.shape(), 1);
  Positions weights = Sequence(0, static_cast<int64_t>(w.size()));
  for (int64_t& weight : weights) weight = weight % RangeOf(w.dtype()).max + 1;
  w = Tensor::OfInts(w.dtype(), w.shape(), weights);
  List(conv, "strides")[axis] = extent.stride;
  List(conv, "dilation")[axis] = extent.dilation;
  SetPadding(conv, axis, rule);
}

// Where the fault needs a relation between the attributes, no path of single cuts may lead to the
// smallest geometry. So the small ones are tried in order.
void TrySmallGeometries(Shrinking& shrinking, size_t axis) {
  constexpr int64_t kLongestKernel = 9;
  const int64_t positions =
      ExtentOf(shrinking.data(), "x", "HW"[axis]) + ExtentOf(shrinking.data(), "w", "HW"[axis]);
  for (int64_t total = 2; total < std::min(positions, kLongestKernel + 2); ++total) {
    for (int64_t input = 1; input < std::min<int64_t>(total, 3); ++input) {
      for (const int64_t stride : {1, 2}) {
        for (const Padding rule : {Padding::kNone, Padding::kSame, Padding::kStays}) {
          const ConvExtent extent = {.input = input, .kernel = total - input, .stride = stride};
          if (shrinking.TryEdit([&](CaseData& conv) { ReplaceAxis(conv, axis, extent, rule); }))
            return;
        }
      }
    }
  }
}

void ShrinkGeometry(Shrinking& shrinking) {
  const bool is_same = Describe(shrinking.best()).at("same_padding") == Fact("true");
  for (const Axes& axes : {Axes{0}, Axes{1}, Axes{0, 1}}) {
    ShrinkSpatial(shrinking, axes, Padding::kStays);
    ShrinkSpatial(shrinking, axes, Padding::kLosesWhatWasCut);
    if (is_same) ShrinkSpatial(shrinking, axes, Padding::kSame);
  }
}

// For a fault that needs as many input channels as output channels.
void ShrinkBothChannels(Shrinking& shrinking) {
  const int64_t outputs = GroupOutputs(shrinking.data());
  if (ExtentOf(shrinking.data(), "x", 'C') != outputs * Groups(shrinking.data())) return;
  ShrinkDimension(shrinking, outputs, [](CaseData& conv, const Positions& kept) {
    KeepInputChannels(conv, kept);
    KeepOutputChannels(conv, kept);
  });
}

// Leaves one product, which is zero, and the whole `sum` in the bias.
void KeepOnlySum(CaseData& conv, int64_t channel, int64_t sum) {
  KeepParameters(conv, {channel});
  const Tensor bias = conv.inputs.contains("bias") ? conv.inputs["bias"] : Tensor();
  conv.inputs["bias"] = Tensor::OfInts(bias.dtype(), {}, {SaturatingSum(bias.IntAt(0), sum)});
  for (const char* operand : {"x", "w"}) {
    conv.inputs[operand] =
        Filled(conv.inputs[operand].dtype(), OperatorNamed(conv.op).sample_shape, 0);
  }
  conv.inputs.erase("input_zero_point");
  for (const char* attr : {"strides", "dilation", "groups", "padding", "output_padding"})
    conv.attrs.erase(attr);
}

// A fault of rounding needs one exact sum, which the removal of any term destroys.
void ShrinkToOneSum(Shrinking& shrinking) {
  constexpr size_t kFewEnoughOperands = 8;
  constexpr size_t kMostSums = 48;
  const Case conv = shrinking.best();
  const WeightedOp& op = *PartOf<WeightedOp>(conv.operation());
  if (!op.rescaling || (op.bias && IsFloat(op.bias->dtype()))) return;
  if (op.x.size() + op.w.size() <= kFewEnoughOperands) return;
  const std::vector<int64_t> sums = reference::Accumulators(conv.operation());
  const std::vector<size_t> channels = OutputChannels(conv);
  for (size_t i = 0; i < std::min(sums.size(), kMostSums); ++i) {
    const auto channel = static_cast<int64_t>(channels[i]);
    if (shrinking.TryEdit([&](CaseData& data) { KeepOnlySum(data, channel, sums[i]); })) return;
  }
}

// If the fault is not in their requantization.
void TryRawSums(Shrinking& shrinking) {
  shrinking.TryEdit([](CaseData& conv) {
    for (const char* attr : {"dtype", "qmin", "qmax"}) conv.attrs.erase(attr);
    for (const char* input : {"input_scale", "kernel_scale", "output_scale", "output_zero_point",
                              "multiplier", "shift"}) {
      conv.inputs.erase(input);
    }
  });
}

void ShrinkParameters(Shrinking& shrinking) {
  ShrinkToScalars(shrinking, kPerChannel);
  ShrinkBySubtracting(shrinking, "x", "input_zero_point");
  ShrinkBySubtracting(shrinking, "w", "kernel_zero_point");
  ShrinkByDividing(shrinking, "input_scale", "output_scale");
}

// Keeps some positions of the axis that lies `from_last` before the last, if that is not stretched.
void KeepFromLast(Tensor& tensor, size_t from_last, const Positions& kept) {
  if (from_last >= tensor.rank() || tensor.shape()[tensor.rank() - 1 - from_last] == 1) return;
  tensor = Gathered(tensor, tensor.rank() - 1 - from_last, kept);
}

}  // namespace

void KeepGroups(CaseData& conv, const Positions& groups) {
  const int64_t inputs = ExtentOf(conv, "x", 'C') / Groups(conv);
  const int64_t outputs = GroupOutputs(conv);
  const Positions input_channels = Channels(groups, inputs, Sequence(0, inputs));
  const Positions output_channels = Channels(groups, outputs, Sequence(0, outputs));
  Keep(conv, "x", 'C', input_channels);
  Keep(conv, "w", IsTransposed(conv) ? 'I' : 'O',
       IsTransposed(conv) ? input_channels : output_channels);
  KeepParameters(conv, output_channels);
  if (conv.attrs.contains("groups")) conv.attrs["groups"] = static_cast<int64_t>(groups.size());
}

void SetLayouts(CaseData& conv, const std::string& data_layout, const std::string& kernel_layout) {
  const auto set = [&](const char* operand, const char* attr, const std::string& layout) {
    Tensor& tensor = conv.inputs.at(operand);
    tensor = Transposed(tensor, std::get<std::string>(conv.attrs.at(attr)), layout);
    conv.attrs[attr] = layout;
  };
  set("x", "data_layout", data_layout);
  set("w", "kernel_layout", kernel_layout);
}

void ShrinkConv(Shrinking& shrinking) {
  const auto extent = [&](const char* operand, char letter) {
    return ExtentOf(shrinking.data(), operand, letter);
  };
  const size_t before = shrinking.successes();
  shrinking.TryEdit(
      [](CaseData& conv) { SetLayouts(conv, "NCHW", IsTransposed(conv) ? "IOHW" : "OIHW"); });
  TryRawSums(shrinking);
  ShrinkDimension(shrinking, extent("x", 'N'),
                  [](CaseData& conv, const Positions& kept) { Keep(conv, "x", 'N', kept); });
  ShrinkDimension(shrinking, Groups(shrinking.data()), KeepGroups);
  ShrinkBothChannels(shrinking);
  ShrinkDimension(shrinking, GroupOutputs(shrinking.data()), KeepOutputChannels);
  ShrinkDimension(shrinking, extent("x", 'C') / Groups(shrinking.data()), KeepInputChannels);
  ShrinkGeometry(shrinking);
  ShrinkParameters(shrinking);
  if (shrinking.successes() == before) ShrinkToOneSum(shrinking);
  for (const size_t axis : {0, 1}) {
    if (shrinking.successes() == before) TrySmallGeometries(shrinking, axis);
  }
}

void ShrinkDense(Shrinking& shrinking) {
  const size_t before = shrinking.successes();
  const bool is_matmul = shrinking.data().op == "matmul";
  const auto output = [&] { return shrinking.best().outputs().front().shape; };
  TryRawSums(shrinking);
  for (size_t from_last = output().size(); from_last-- > 1;) {
    ShrinkDimension(shrinking, output()[output().size() - 1 - from_last],
                    [&](CaseData& data, const Positions& kept) {
                      KeepFromLast(data.inputs.at("x"), from_last, kept);
                      if (from_last > 1) KeepFromLast(data.inputs.at("w"), from_last, kept);
                    });
  }
  for (const char* operand : {"x", "w"}) {
    // This drops the first axis, and is valid only if that has one position.
    const auto drop_first = [operand](CaseData& data) {
      Tensor& tensor = data.inputs.at(operand);
      tensor = tensor.Reshaped({tensor.shape().begin() + 1, tensor.shape().end()});
    };
    while (shrinking.data().inputs.at(operand).rank() > 2 && shrinking.TryEdit(drop_first))
      continue;
  }
  ShrinkDimension(shrinking, output().back(), [&](CaseData& data, const Positions& kept) {
    KeepFromLast(data.inputs.at("w"), is_matmul ? 0 : 1, kept);
    KeepParameters(data, kept);
  });
  ShrinkDimension(shrinking, DataOf(shrinking.data()).shape().back(),
                  [&](CaseData& data, const Positions& kept) {
                    KeepFromLast(data.inputs.at("x"), 0, kept);
                    KeepFromLast(data.inputs.at("w"), is_matmul ? 1 : 0, kept);
                  });
  ShrinkParameters(shrinking);
  if (shrinking.successes() == before) ShrinkToOneSum(shrinking);
}

}  // namespace qverify::generators
