// The ways in which a transposed convolution is commonly misread.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "properties/diagnosis/misreading.h"
#include "properties/generators/internal/outline.h"
#include "properties/generators/internal/tensor_edits.h"
#include "properties/operators/conv2d_transpose/parts.h"
#include "reference/fast/accumulators.h"

namespace qverify::diagnosis {
namespace {

using Ints = std::vector<int64_t>;

Misreader OfConv(std::function<bool(TransposedConvOp&)> edit) {
  return [edit = std::move(edit)](Operation& operation, const Observation&) {
    auto* op = std::get_if<TransposedConvOp>(&operation);
    return op != nullptr && edit(*op);
  };
}

// On the height, the width or both. The edit gets the letter, and the other extent as it was.
Hypothesis OnEitherAxis(std::string text,
                        void (*edit)(TransposedConvOp&, char, ConvExtent&, const ConvExtent&)) {
  std::vector<Misreader> variants;
  for (const std::string_view letters : {"HW", "H", "W"}) {
    variants.push_back(OfConv([=](TransposedConvOp& op) {
      const TransposedConvOp given = op;
      for (const char letter : letters) {
        edit(op, letter, letter == 'H' ? op.height : op.width,
             letter == 'H' ? given.width : given.height);
      }
      return true;
    }));
  }
  return Misreading(std::move(text), std::move(variants));
}

void Flip(TransposedConvOp& op, char letter, ConvExtent& extent, const ConvExtent& /*other*/) {
  Ints positions = generators::Sequence(0, extent.kernel);
  std::ranges::reverse(positions);
  op.w = generators::Gathered(op.w, op.kernel_layout.find(letter), positions);
}

Misreader Exchanging(char first, char second) {
  return OfConv([=](TransposedConvOp& op) {
    const size_t a = op.kernel_layout.find(first);
    const size_t b = op.kernel_layout.find(second);
    std::swap(op.kernel_layout[a], op.kernel_layout[b]);
    return op.w.shape()[a] == op.w.shape()[b];
  });
}

bool ExchangeChannelsInGroups(TransposedConvOp& op) {
  if (op.input_channels != op.output_channels) return false;
  const Tensor w = generators::Transposed(op.w, op.kernel_layout, "HWIO");
  const size_t size = op.output_channels / op.groups;
  op.kernel_layout = "HWIO";
  op.w = Rearranged(w, w.shape(), [&](size_t index) {
    const size_t within = index % (size * size);
    return index - within + within % size * size + within / size;
  });
  return true;
}

// A parameter of each output channel is looked up by the channel's place within its group.
Misreader FromFirstGroup(Tensor* (*parameter)(TransposedConvOp&)) {
  return OfConv([=](TransposedConvOp& op) {
    Tensor* tensor = parameter(op);
    if (tensor == nullptr || tensor->rank() == 0 || op.groups == 1) return false;
    const size_t outputs = op.output_channels / op.groups;
    *tensor =
        Rearranged(*tensor, tensor->shape(), [&](size_t channel) { return channel % outputs; });
    return true;
  });
}

// Replaces the convolution by one that only passes those sums on, to the bias and what follows.
bool PassOn(TransposedConvOp& op, const Shape& output, const Ints& sums) {
  const auto fits = [](int64_t sum) { return RangeOf(DType::kInt32).Contains(sum); };
  if (!std::ranges::all_of(sums, fits)) return false;
  op.x = Tensor::OfInts(DType::kInt32, output, sums);
  op.w = generators::Filled(DType::kInt8, {op.output_channels, 1, 1, 1}, 1);
  op.input_zero_point = op.kernel_zero_point = Tensor();
  op.input_channels = op.groups = op.output_channels;
  op.height = {.input = op.height.output, .output = op.height.output};
  op.width = {.input = op.width.output, .output = op.width.output};
  op.data_layout = op.out_layout;
  op.kernel_layout = "IOHW";
  return true;
}

// One tap of one output, over the input channels of its group.
struct Tap {
  enum class Meets : uint8_t { kInput, kHole, kBorder };

  Meets meets = Meets::kInput;
  Ints x;  // Empty unless it meets an input.
  Ints w;
  int64_t x_zero = 0;
  int64_t w_zero = 0;
};

class Taps {
 public:
  explicit Taps(const TransposedConvOp& op)
      : op_(op),
        x_(generators::Transposed(op.x, op.data_layout, "NHWC").Ints()),
        w_(generators::Transposed(op.w, op.kernel_layout, "HWOI").Ints()) {}

  // `at` holds an output's coordinates, in its own layout.
  Tap At(const Ints& at, int64_t kh, int64_t kw) const {
    const auto of = [&](char letter) { return at[op_.out_layout.find(letter)]; };
    const int64_t inputs = op_.input_channels / op_.groups;
    const int64_t outputs = op_.output_channels / op_.groups;
    const int64_t first = of('C') / outputs * inputs;
    const int64_t row = of('H') + op_.height.pad_begin - kh * op_.height.dilation;
    const int64_t column = of('W') + op_.width.pad_begin - kw * op_.width.dilation;
    const auto w =
        w_.begin() +
        ((kh * op_.width.kernel + kw) * outputs + of('C') % outputs) * op_.input_channels + first;
    Tap tap = {std::max(Meeting(op_.height, row), Meeting(op_.width, column)),
               {},
               Ints(w, w + inputs),
               op_.input_zero_point.IntAt(0),
               generators::ElementOf(op_.kernel_zero_point, of('C')).IntAt(0)};
    if (tap.meets != Tap::Meets::kInput) return tap;
    const int64_t pixel = (of('N') * op_.height.input + row / op_.height.stride) * op_.width.input +
                          column / op_.width.stride;
    const auto x = x_.begin() + pixel * op_.input_channels + first;
    tap.x.assign(x, x + inputs);
    return tap;
  }

 private:
  static Tap::Meets Meeting(const ConvExtent& extent, int64_t position) {
    if (position < 0 || position > (extent.input - 1) * extent.stride) return Tap::Meets::kBorder;
    return position % extent.stride == 0 ? Tap::Meets::kInput : Tap::Meets::kHole;
  }

  const TransposedConvOp& op_;
  Ints x_;
  Ints w_;
};

// `error` is what the kernel adds to the right contribution of a tap.
Misreader MissumingTaps(std::function<int64_t(const Tap&)> error) {
  return [error = std::move(error)](Operation& operation, const Observation& seen) {
    auto* op = std::get_if<TransposedConvOp>(&operation);
    if (op == nullptr) return false;
    const Shape& output = seen.input.outputs().front().shape;
    const Ints right = reference::Accumulators(*op);
    const Taps taps(*op);
    Ints sums = right;
    for (size_t i = 0; i < sums.size(); ++i) {
      const Ints at = Coordinates(output, i);
      for (int64_t tap = 0; tap < op->height.kernel * op->width.kernel; ++tap) {
        sums[i] += error(taps.At(at, tap / op->width.kernel, tap % op->width.kernel));
      }
    }
    return sums != right && PassOn(*op, output, sums);
  };
}

Misreader PaddingWithRawZero(bool holes, bool border) {
  return MissumingTaps([=](const Tap& tap) {
    int64_t error = 0;
    if ((holes && tap.meets == Tap::Meets::kHole) || (border && tap.meets == Tap::Meets::kBorder)) {
      for (const int64_t w : tap.w) error -= tap.x_zero * (w - tap.w_zero);
    }
    return error;
  });
}

// Of the stored values, as an instruction multiplies them, or of those less their zero points.
Misreader SaturatingPairs(bool stored) {
  return MissumingTaps([=](const Tap& tap) {
    const auto product = [&](size_t i) -> int64_t {
      if (i >= tap.x.size()) return 0;
      return stored ? tap.x[i] * tap.w[i] : (tap.x[i] - tap.x_zero) * (tap.w[i] - tap.w_zero);
    };
    int64_t error = 0;
    for (size_t i = 0; i < tap.x.size(); i += 2) {
      const int64_t pair = product(i) + product(i + 1);
      error += std::clamp<int64_t>(pair, INT16_MIN, INT16_MAX) - pair;
    }
    return error;
  });
}

// `kept` takes the number of a group's input channels to the number that are summed.
Misreader DroppingChannels(std::function<size_t(size_t)> kept) {
  return MissumingTaps([kept = std::move(kept)](const Tap& tap) {
    int64_t error = 0;
    for (size_t i = kept(tap.w.size()); i < tap.x.size(); ++i)
      error -= (tap.x[i] - tap.x_zero) * (tap.w[i] - tap.w_zero);
    return error;
  });
}

Misreader Narrowing(int64_t (*narrow)(int64_t)) {
  return [=](Operation& operation, const Observation& seen) {
    auto* op = std::get_if<TransposedConvOp>(&operation);
    if (op == nullptr) return false;
    Ints sums = reference::Accumulators(*op);
    std::ranges::transform(sums, sums.begin(), narrow);
    return PassOn(*op, seen.input.outputs().front().shape, sums);
  };
}

Hypotheses GeometryMisreadings() {
  using E = ConvExtent&;
  using Other = const ConvExtent&;
  return {
      OnEitherAxis("the kernel flipped", Flip),
      OnEitherAxis("the padding sides swapped",
                   [](TransposedConvOp&, char, E e, Other) { e.pad_begin = e.pad_end; }),
      OnEitherAxis("the padding axes swapped (top for left)",
                   [](TransposedConvOp&, char, E e, Other o) { e.pad_begin = o.pad_begin; }),
      OnEitherAxis("the leading padding ignored",
                   [](TransposedConvOp&, char, E e, Other) { e.pad_begin = 0; }),
      OnEitherAxis("the output shifted back by one",
                   [](TransposedConvOp&, char, E e, Other) { ++e.pad_begin; }),
      OnEitherAxis("the output shifted forward by one",
                   [](TransposedConvOp&, char, E e, Other) { --e.pad_begin; }),
      OnEitherAxis("the output padding put at the start",
                   [](TransposedConvOp&, char, E e, Other) { e.pad_begin -= e.output_padding; }),
      OnEitherAxis("the dilation ignored",
                   [](TransposedConvOp&, char, E e, Other) { e.dilation = 1; }),
      OnEitherAxis("the dilation of the other axis",
                   [](TransposedConvOp&, char, E e, Other o) { e.dilation = o.dilation; }),
      OnEitherAxis("the stride of the other axis",
                   [](TransposedConvOp&, char, E e, Other o) { e.stride = o.stride; }),
      Misreading("the kernel's input and output channels swapped",
                 {Exchanging('I', 'O'), OfConv(ExchangeChannelsInGroups)}),
      Misreading("the kernel's height and width swapped", {Exchanging('H', 'W')}),
  };
}

Hypotheses SumMisreadings() {
  Hypotheses hypotheses = {
      Misreading(
          "the padding and the holes between inputs filled with a raw 0, not the input zero point",
          {PaddingWithRawZero(true, true), PaddingWithRawZero(false, true),
           PaddingWithRawZero(true, false)}),
      Misreading("each sum of a pair of products saturated to int16",
                 {SaturatingPairs(true), SaturatingPairs(false)}),
      Misreading("no product summed, so that only the bias is left",
                 {Narrowing([](int64_t) { return int64_t{0}; })}),
      Misreading("sums that wrap around in int16",
                 {Narrowing([](int64_t sum) -> int64_t { return static_cast<int16_t>(sum); })}),
      Misreading("sums saturated to int16", {Narrowing([](int64_t sum) {
                   return std::clamp<int64_t>(sum, INT16_MIN, INT16_MAX);
                 })}),
      Misreading("sums rounded to float32", {Narrowing([](int64_t sum) {
                   return static_cast<int64_t>(static_cast<float>(sum));
                 })}),
      Misreading("the last input channel dropped",
                 {DroppingChannels([](size_t n) { return n - 1; })}),
  };
  for (const size_t lanes : {4, 8, 16, 32, 64}) {
    hypotheses.push_back(Misreading(fmt::format("the last n mod {} input channels dropped", lanes),
                                    {DroppingChannels([=](size_t n) { return n - n % lanes; })}));
  }
  return hypotheses;
}

}  // namespace

Hypotheses ConvMisreadings() {
  const auto bias = [](TransposedConvOp& op) { return op.bias ? &*op.bias : nullptr; };
  const auto zero_point = [](TransposedConvOp& op) { return &op.kernel_zero_point; };
  const auto scale = [](TransposedConvOp& op) {
    auto* scales = op.rescaling ? std::get_if<ScaleRatio>(&op.rescaling->ratio) : nullptr;
    return scales == nullptr ? nullptr : &scales->kernel;
  };
  Hypotheses hypotheses = GeometryMisreadings();
  hypotheses.push_back(
      Misreading("the first group's bias used for every group", {FromFirstGroup(bias)}));
  hypotheses.push_back(
      Misreading("the first group's kernel_scale used for every group", {FromFirstGroup(scale)}));
  hypotheses.push_back(Misreading("the first group's kernel_zero_point used for every group",
                                  {FromFirstGroup(zero_point)}));
  std::ranges::copy(SumMisreadings(), std::back_inserter(hypotheses));
  return hypotheses;
}

}  // namespace qverify::diagnosis
