#include "reference/bounds/operators/conv_inputs.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "core/operator.h"
#include "reference/operators/output_stage.h"

namespace qverify::reference {
namespace {

constexpr size_t kMostAdjustedTerms = 256;
constexpr size_t kMostOffsets = 1 << 14;

GroupImage BlankImage(const ConvTerms& terms) {
  return GroupImage(terms.group_inputs() * terms.op().height.input * terms.op().width.input);
}

// `positive` goes with the weights above 0, and `negative` with the others.
GroupImage ImageBySign(const ConvTerms& terms, const ConvPlace& place, int64_t positive,
                       int64_t negative) {
  GroupImage image = BlankImage(terms);
  for (const WeightedInput& term : terms.TermsAt(place))
    image[term.input] = term.weight > 0 ? positive : negative;
  return image;
}

// Chooses inputs whose sum comes near `rest`, from the largest weight down. Each is chosen so that
// what is still missing lies in the middle of what the later terms can give. Returns what is
// missing at the end.
int64_t Approach(const std::vector<WeightedInput>& terms, IntRange data, int64_t rest,
                 GroupImage& image) {
  int64_t later_weights = 0;
  for (const WeightedInput& term : terms) later_weights += term.weight;
  for (const WeightedInput& term : terms) {
    later_weights -= term.weight;
    const int64_t middle = later_weights * (data.min + data.max) / 2;
    image[term.input] = std::clamp((rest - middle) / term.weight, data.min, data.max);
    rest -= image[term.input] * term.weight;
  }
  return rest;
}

// Moves the inputs of the smallest weights a little each, so that the sum grows by `rest`.
bool Adjust(const std::vector<WeightedInput>& terms, IntRange data, int64_t rest,
            GroupImage& image) {
  struct Move {
    const WeightedInput* term = nullptr;
    int64_t by = 0;
  };
  // A search over changes of the sum. For each change that is reached, this has the last move that
  // led to it, so the path can be traced back. No path moves an input twice.
  std::map<int64_t, Move> moves = {{0, {}}};
  const int64_t window = terms.empty() ? 0 : 4 * std::abs(terms.front().weight);
  const int64_t reach = terms.size() < 8 ? 64 : 2;
  for (size_t i = 0; i < std::min(terms.size(), kMostAdjustedTerms) && !moves.contains(rest); ++i) {
    const WeightedInput& term = terms[terms.size() - 1 - i];
    const int64_t value = image[term.input];
    std::map<int64_t, Move> next;
    for (const auto& [offset, move] : moves) {
      for (int64_t by = std::max(-reach, data.min - value); by <= std::min(reach, data.max - value);
           ++by) {
        const int64_t moved = offset + by * term.weight;
        const bool has_room =
            moves.size() + next.size() < kMostOffsets && std::abs(moved) <= window * reach;
        if (has_room || moved == rest) next.emplace(moved, Move{&term, by});
      }
    }
    moves.merge(next);
  }
  if (!moves.contains(rest)) return false;
  while (rest != 0) {
    const Move move = moves.at(rest);
    image[move.term->input] += move.by;
    rest -= move.by * move.term->weight;
  }
  return true;
}

Tensor EntryOf(const Tensor& parameter, size_t channel) {
  return Tensor::OfBits(parameter.dtype(), {},
                        {parameter.BitsAt(parameter.rank() == 0 ? 0 : channel)});
}

}  // namespace

GroupImage ImageOfLeast(const ConvTerms& terms, const ConvPlace& place) {
  return ImageBySign(terms, place, terms.data().min, terms.data().max);
}

GroupImage ImageOfGreatest(const ConvTerms& terms, const ConvPlace& place) {
  return ImageBySign(terms, place, terms.data().max, terms.data().min);
}

std::optional<GroupImage> ImageOfSum(const ConvTerms& terms, const ConvPlace& place, int64_t sum) {
  std::vector<WeightedInput> by_size = terms.TermsAt(place);
  std::erase_if(by_size, [](const WeightedInput& term) { return term.weight == 0; });
  std::ranges::stable_sort(by_size, std::greater(),
                           [](const WeightedInput& term) { return std::abs(term.weight); });
  GroupImage image = BlankImage(terms);
  const int64_t rest = Approach(by_size, terms.data(), sum, image);
  if (!Adjust(by_size, terms.data(), rest, image)) return std::nullopt;
  return image;
}

Case OnFewestPixels(const Case& layer) {
  CaseData data = layer.data();
  Tensor& x = DataOf(data);
  Shape shape = {1, x.shape().back()};
  if (const auto* op = PartOf<ConvOp>(layer.operation())) {
    const int64_t rows = FewestInputs(op->height);
    const int64_t columns = FewestInputs(op->width);
    shape = op->data_layout == "NCHW" ? Shape{1, op->input_channels, rows, columns}
                                      : Shape{1, rows, columns, op->input_channels};
  }
  x = Tensor::OfInts(x.dtype(), shape, std::vector<int64_t>(ElementCount(shape)));
  return Case(std::move(data));
}

Case WithImage(const Case& layer, const GroupImage& image) {
  const WeightedOp& op = *PartOf<WeightedOp>(layer.operation());
  const auto* conv = PartOf<ConvOp>(layer.operation());
  const auto channels = static_cast<size_t>(conv != nullptr ? conv->input_channels : op.terms);
  const auto pixels =
      static_cast<size_t>(conv != nullptr ? conv->height.input * conv->width.input : 1);
  const bool channels_first = conv != nullptr && conv->data_layout == "NCHW";
  std::vector<int64_t> x(op.x.size());
  for (size_t i = 0; i < x.size(); ++i) {
    const size_t channel = (channels_first ? i / pixels : i) % channels;
    const size_t pixel = (channels_first ? i : i / channels) % pixels;
    x[i] = image[(channel * pixels + pixel) % image.size()] + op.input_zero_point.IntAt(0);
  }
  CaseData data = layer.data();
  data.inputs["x"] = Tensor::OfInts(op.x.dtype(), op.x.shape(), x);
  return Case(std::move(data));
}

Case ChannelAlone(const Case& layer, const ConvTerms& terms, size_t channel,
                  const std::vector<GroupImage>& images) {
  const ConvOp& op = terms.op();
  std::vector<int64_t> x;
  for (const GroupImage& image : images) {
    for (const int64_t value : image) x.push_back(value + op.input_zero_point.IntAt(0));
  }
  Shape kernel = {terms.group_inputs(), 1, op.height.kernel, op.width.kernel};
  std::vector<int64_t> w(ElementCount(kernel));
  for (int64_t i = 0; i < std::ssize(w); ++i) {
    w[i] =
        terms.Stored(channel, i / kernel[3] / kernel[2], i / kernel[3] % kernel[2], i % kernel[3]);
  }

  CaseData data = {layer.data().op, {{"dtype", std::string("int64")}}};
  for (const char* attr : {"strides", "dilation", "padding", "output_padding"}) {
    if (layer.data().attrs.contains(attr)) data.attrs[attr] = layer.data().attrs.at(attr);
  }
  Shape shape = {std::ssize(images), terms.group_inputs(), op.height.input, op.width.input};
  if (op.is_forward()) std::swap(kernel[0], kernel[1]);
  if (const auto* dense = PartOf<DenseOp>(layer.operation())) {
    shape.resize(2);
    kernel = dense->weights_channel_axis == 0 ? Shape{1, op.terms} : Shape{op.terms, 1};
  }
  data.inputs = {{"x", Tensor::OfInts(op.x.dtype(), shape, x)},
                 {"w", Tensor::OfInts(op.w.dtype(), kernel, w)},
                 {"input_zero_point", op.input_zero_point},
                 {"kernel_zero_point", EntryOf(op.kernel_zero_point, channel)}};
  if (op.bias && !HasRealBias(op)) data.inputs["bias"] = EntryOf(*op.bias, channel);
  return Case(std::move(data));
}

}  // namespace qverify::reference
