// The ways in which the operators with weights are commonly misread.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "properties/diagnosis/misreading.h"
#include "properties/generators/internal/tensor_edits.h"
#include "properties/operators/weighted/parts.h"
#include "reference/fast/accumulators.h"
#include "reference/operators/runs.h"

namespace qverify::diagnosis {
namespace {

using Ints = std::vector<int64_t>;

template <class Op = ConvOp>
Misreader OfConv(std::function<bool(std::type_identity_t<Op>&)> edit) {
  return [edit = std::move(edit)](Operation& operation, const Observation&) {
    return edit(*PartOf<Op>(operation));
  };
}

// On the height, the width or both. The edit gets the letter, and the other extent as it was.
template <class Op = Windows>
Hypothesis OnEitherAxis(std::string text, void (*edit)(std::type_identity_t<Op>&, char, ConvExtent&,
                                                       const ConvExtent&)) {
  std::vector<Misreader> variants;
  for (const std::string_view letters : {"HW", "H", "W"}) {
    variants.push_back(OfConv<Op>([=](Op& op) {
      const std::array<ConvExtent, 2> given = {op.height, op.width};
      for (const char letter : letters)
        edit(op, letter, letter == 'H' ? op.height : op.width, given[letter == 'H' ? 1 : 0]);
      return true;
    }));
  }
  return Misreading(std::move(text), std::move(variants));
}

void Flip(ConvOp& op, char letter, ConvExtent& extent, const ConvExtent& /*other*/) {
  Ints positions = generators::Sequence(0, extent.kernel);
  std::ranges::reverse(positions);
  op.w = generators::Gathered(op.w, op.kernel_layout.find(letter), positions);
}

Misreader Exchanging(char first, char second) {
  return OfConv([=](ConvOp& op) {
    const size_t a = op.kernel_layout.find(first);
    const size_t b = op.kernel_layout.find(second);
    std::swap(op.kernel_layout[a], op.kernel_layout[b]);
    return op.w.shape()[a] == op.w.shape()[b];
  });
}

bool ExchangeChannelsInGroups(ConvOp& op) {
  if (op.input_channels != op.output_channels || op.is_forward()) return false;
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
Misreader FromFirstGroup(Tensor* (*parameter)(ConvOp&)) {
  return OfConv([=](ConvOp& op) {
    Tensor* tensor = parameter(op);
    if (tensor == nullptr || tensor->rank() == 0 || op.groups == 1) return false;
    const size_t outputs = op.output_channels / op.groups;
    *tensor =
        Rearranged(*tensor, tensor->shape(), [&](size_t channel) { return channel % outputs; });
    return true;
  });
}

// One run of one output.
struct Tap {
  using Meets = reference::Run::Meets;
  Meets meets = Meets::kInput;
  Ints x;  // Empty unless it meets an input.
  Ints w;
  int64_t x_zero = 0;
  int64_t w_zero = 0;
};

// `error` is what the kernel adds to the right contribution of a tap.
Misreader MissumingTaps(std::function<int64_t(const Tap&)> error) {
  return [error = std::move(error)](Operation& operation, const Observation&) {
    WeightedOp& op = *PartOf<WeightedOp>(operation);
    const Ints right = reference::Accumulators(operation);
    const Ints x = op.x.Ints();
    const Ints w = op.w.Ints();
    op.misread_sums = right;
    Tap tap = {.x_zero = op.input_zero_point.IntAt(0)};
    for (size_t index = 0; index < right.size(); ++index) {
      const reference::Runs runs = reference::RunsOf(operation, index);
      tap.w_zero = op.kernel_zero_point.IntAt(op.kernel_zero_point.rank() == 0 ? 0 : runs.channel);
      for (const reference::Run& run : runs.all) {
        tap.meets = run.meets;
        tap.x.resize(run.meets == Tap::Meets::kInput ? runs.length : 0);
        tap.w.resize(runs.length);
        for (size_t i = 0; i < tap.x.size(); ++i) tap.x[i] = x[run.x + i * runs.x_step];
        for (size_t i = 0; i < tap.w.size(); ++i) tap.w[i] = w[run.w + i * runs.w_step];
        op.misread_sums[index] += error(tap);
      }
    }
    return op.misread_sums != right;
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
  return [=](Operation& operation, const Observation&) {
    Ints sums = reference::Accumulators(operation);
    std::ranges::transform(sums, sums.begin(), narrow);
    PartOf<WeightedOp>(operation)->misread_sums = std::move(sums);
    return true;
  };
}

Hypotheses SumMisreadings() {
  Hypotheses hypotheses = {
      Misreading("each sum of a pair of products saturated to int16",
                 {SaturatingPairs(true), SaturatingPairs(false)}),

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

Hypotheses ConvMisreadings(generators::WindowKind kind) {
  const auto bias = [](ConvOp& op) { return op.bias ? &*op.bias : nullptr; };
  const auto zero_point = [](ConvOp& op) { return &op.kernel_zero_point; };
  const auto scale = [](ConvOp& op) {
    auto* scales = op.rescaling ? std::get_if<ScaleRatio>(&op.rescaling->ratio) : nullptr;
    return scales == nullptr ? nullptr : &scales->kernel;
  };
  Hypotheses hypotheses = {OnEitherAxis<ConvOp>("the kernel flipped", Flip)};
  AppendAll(WindowMisreadings(kind), hypotheses);
  hypotheses.insert(
      hypotheses.end(),
      {Misreading("the kernel's input and output channels swapped",
                  {Exchanging('I', 'O'), OfConv(ExchangeChannelsInGroups)}),
       Misreading("the kernel's height and width swapped", {Exchanging('H', 'W')}),
       Misreading("the first group's bias used for every group", {FromFirstGroup(bias)}),
       Misreading("the first group's kernel_scale used for every group", {FromFirstGroup(scale)}),
       Misreading("the first group's kernel_zero_point used for every group",
                  {FromFirstGroup(zero_point)}),
       kind == generators::WindowKind::kTransposed
           ? Misreading("the padding and the holes between inputs filled with a raw 0, not the "
                        "input zero point",
                        {PaddingWithRawZero(true, true), PaddingWithRawZero(false, true),
                         PaddingWithRawZero(true, false)})
           : Misreading("the padding filled with a raw 0, not the input zero point",
                        {PaddingWithRawZero(false, true)})});
  return hypotheses;
}

Hypotheses DenseMisreadings() {
  const auto transpose = [](DenseOp& op) {
    const size_t rows = op.w.shape()[op.w.rank() - 2];
    const size_t columns = op.w.shape().back();
    op.w = Rearranged(op.w, op.w.shape(), [&](size_t index) {
      const size_t within = index % (rows * columns);
      return index - within + within % columns * rows + within / columns;
    });
    return true;
  };
  const auto keep_first = [](DenseOp& op) { return !std::exchange(op.w_batch, {}).empty(); };
  return {
      Misreading("the weights read as if they were stored transposed",
                 {OfConv<DenseOp>(transpose)}),
      Misreading("the first matrix of weights used for every one", {OfConv<DenseOp>(keep_first)})};
}

}  // namespace

Hypotheses WindowMisreadings(generators::WindowKind kind) {
  using E = ConvExtent&;
  using Other = const ConvExtent&;
  Hypotheses hypotheses = {
      OnEitherAxis("the padding sides swapped",
                   [](Windows&, char, E e, Other) { e.pad_begin = e.pad_end; }),
      OnEitherAxis("the padding axes swapped (top for left)",
                   [](Windows&, char, E e, Other o) { e.pad_begin = o.pad_begin; }),
      OnEitherAxis("the leading padding ignored",
                   [](Windows&, char, E e, Other) { e.pad_begin = 0; }),
      OnEitherAxis("the output shifted back by one",
                   [](Windows&, char, E e, Other) { e.pad_begin += e.is_forward ? -1 : 1; }),
      OnEitherAxis("the output shifted forward by one",
                   [](Windows&, char, E e, Other) { e.pad_begin -= e.is_forward ? -1 : 1; }),
      kind == generators::WindowKind::kTransposed
          ? OnEitherAxis("the output padding put at the start",
                         [](Windows&, char, E e, Other) { e.pad_begin -= e.output_padding; })
          : OnEitherAxis("a leading padding of 1, whatever was given",
                         [](Windows&, char, E e, Other) { e.pad_begin = 1; })};
  if (kind != generators::WindowKind::kPool) {
    hypotheses.push_back(
        OnEitherAxis("the dilation ignored", [](Windows&, char, E e, Other) { e.dilation = 1; }));
    hypotheses.push_back(
        OnEitherAxis("the dilation of the other axis",
                     [](Windows&, char, E e, Other o) { e.dilation = o.dilation; }));
  }
  hypotheses.push_back(OnEitherAxis("the stride of the other axis",
                                    [](Windows&, char, E e, Other o) { e.stride = o.stride; }));
  return hypotheses;
}

Hypotheses WeightedMisreadings(const Operator& op) {
  const bool is_conv = std::ranges::count(op.attrs, "strides", &AttrSpec::name) > 0;
  // First, since any mistake that moves a window off the data gives the same outputs.
  Hypotheses hypotheses = {Misreading("no product summed, so that only the bias is left",
                                      {Narrowing([](int64_t) { return int64_t{0}; })})};
  AppendAll(is_conv ? ConvMisreadings(generators::WindowKindOf(op)) : DenseMisreadings(),
            hypotheses);
  AppendAll(SumMisreadings(), hypotheses);
  hypotheses.push_back(Misreading("both zero points ignored, that of x and that of w",
                                  {OfConv<WeightedOp>([](WeightedOp& own) {
                                    own.input_zero_point = own.kernel_zero_point = Tensor();
                                    return true;
                                  })}));
  return hypotheses;
}

}  // namespace qverify::diagnosis
