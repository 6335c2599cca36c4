#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "properties/generators/dice.h"
#include "properties/generators/internal/outline.h"
#include "properties/generators/internal/tensor_edits.h"
#include "properties/laws/laws.h"
#include "properties/laws/observe.h"
#include "properties/operators/weighted/parts.h"

namespace qverify::laws {
namespace {

using generators::At;
using generators::Transposed;

const TransposedConvOp& OpOf(const Case& conv) {
  return std::get<TransposedConvOp>(conv.operation());
}

// What a law draws for itself depends on the case alone, so that a failure can be shrunk.
Dice DiceFor(const Case& conv) { return {Digest(conv.data()), 0}; }

// The same convolution without bias, requantization or clamp, in a type that holds its sums.
Case RawSums(const Case& conv) {
  CaseData data = conv.data();
  std::erase_if(data.inputs, [](const auto& input) {
    const std::string& name = input.first;
    return name != "x" && name != "w" && name != "input_zero_point" && name != "kernel_zero_point";
  });
  const bool bytes = Bits(OpOf(conv).x.dtype()) <= 8 && Bits(OpOf(conv).w.dtype()) <= 8;
  data.attrs["dtype"] = std::string(bytes ? "int32" : "int64");
  data.attrs.erase("qmin");
  data.attrs.erase("qmax");
  return Case(data);
}

bool AllPinned(const std::optional<Observed>& seen) {
  return seen && std::ranges::count(seen->pinned.Ints(), 0) == 0;
}

// The zero point of each element of "x" or "w".
std::vector<int64_t> ZeroPointsOf(const TransposedConvOp& op, const std::string& operand) {
  if (operand == "x") return std::vector(op.x.size(), op.input_zero_point.IntAt(0));
  const std::vector<int64_t> of_channels = op.kernel_zero_point.Ints();
  std::vector<int64_t> zero_points;
  for (const size_t channel : generators::WeightChannels(op))
    zero_points.push_back(At(of_channels, channel));
  return zero_points;
}

// Two cases in which `operand`, less its zero point, adds up to that of `conv`.
std::pair<Case, Case> Split(Dice& dice, const Case& conv, const std::string& operand) {
  const Tensor& whole = conv.data().inputs.at(operand);
  const std::vector<int64_t> zero_points = ZeroPointsOf(OpOf(conv), operand);
  std::vector<int64_t> part = whole.Ints();
  std::vector<int64_t> rest = part;
  for (size_t i = 0; i < part.size(); ++i) {
    part[i] = dice.Between(std::min(rest[i], zero_points[i]), std::max(rest[i], zero_points[i]));
    rest[i] -= part[i] - zero_points[i];
  }
  const auto with = [&](const std::vector<int64_t>& values) {
    CaseData data = conv.data();
    data.inputs[operand] = Tensor::OfInts(whole.dtype(), whole.shape(), values);
    return Case(data);
  };
  return {with(part), with(rest)};
}

// Sums and products modulo 2^64, in which random weights let no two errors cancel.
using Word = uint64_t;

// The operand less its zero point, in the layout `to`.
std::vector<int64_t> Centred(const TransposedConvOp& op, const std::string& operand,
                             std::string_view to) {
  const Tensor& tensor = operand == "x" ? op.x : op.w;
  std::vector<int64_t> values = ZeroPointsOf(op, operand);
  for (size_t i = 0; i < values.size(); ++i) values[i] = tensor.IntAt(i) - values[i];
  const Tensor centred = Tensor::OfInts(DType::kInt32, tensor.shape(), values);
  return Transposed(centred, operand == "x" ? op.data_layout : op.kernel_layout, to).Ints();
}

// Element `at` (NCHW) of the ordinary convolution of `image` (NCHW) with `kernel` (IOHW).
Word Convolved(const TransposedConvOp& op, const std::vector<Word>& image,
               const std::vector<int64_t>& kernel, const std::vector<int64_t>& at) {
  const int64_t outputs = op.output_channels / op.groups;
  const int64_t first_plane =
      at[0] * op.output_channels + at[1] / (op.input_channels / op.groups) * outputs;
  const ConvExtent& h = op.height;
  const ConvExtent& w = op.width;
  const int64_t taps = h.kernel * w.kernel;
  Word sum = 0;
  for (int64_t tap = 0; tap < taps; ++tap) {
    const int64_t row = at[2] * h.stride + tap / w.kernel * h.dilation - h.pad_begin;
    const int64_t column = at[3] * w.stride + tap % w.kernel * w.dilation - w.pad_begin;
    if (row < 0 || row >= h.output || column < 0 || column >= w.output) continue;
    for (int64_t o = 0; o < outputs; ++o) {
      const auto pixel =
          static_cast<size_t>(((first_plane + o) * h.output + row) * w.output + column);
      const auto weight = static_cast<size_t>((at[1] * outputs + o) * taps + tap);
      sum += image[pixel] * static_cast<Word>(kernel[weight]);
    }
  }
  return sum;
}

Observed InLayout(const Observed& seen, std::string_view from, std::string_view to) {
  return {Transposed(seen.y, from, to), Transposed(seen.pinned, from, to)};
}

Ruling SameWherePinned(const Observed& a, const Observed& b) {
  if (a.y.shape() != b.y.shape()) return Ruling::Broken("the shapes differ");
  Ruling outcome = Ruling::Silent();
  for (size_t i = 0; i < a.y.size(); ++i) {
    if (!a.Pinned(i) || !b.Pinned(i)) continue;
    if (!SameElement(a.y, b.y, i)) {
      return Ruling::Broken(fmt::format("element {} is {} or {}", i, a.y.TextAt(i), b.y.TextAt(i)));
    }
    outcome = Ruling::Held();
  }
  return outcome;
}

}  // namespace

Ruling IsLinear(const Case& input, const Profile& profile, const Implementation& subject) {
  const Case raw = RawSums(input);
  const std::optional<Observed> whole = Observe(raw, profile, subject);
  if (!AllPinned(whole)) return Ruling::Silent();
  Dice dice = DiceFor(raw);
  for (const std::string operand : {"x", "w"}) {
    const auto [first, second] = Split(dice, raw, operand);
    const std::optional<Observed> part = Observe(first, profile, subject);
    const std::optional<Observed> rest = Observe(second, profile, subject);
    if (!AllPinned(part) || !AllPinned(rest)) return Ruling::Silent();
    for (size_t i = 0; i < whole->y.size(); ++i) {
      int64_t sum = 0;
      const bool overflows = __builtin_add_overflow(part->y.IntAt(i), rest->y.IntAt(i), &sum);
      if (!overflows && sum == whole->y.IntAt(i)) continue;
      return Ruling::Broken(fmt::format("y[{}] is not the sum of its parts in {}", i, operand));
    }
  }
  return Ruling::Held();
}

Ruling IsAdjointOfConvolution(const Case& input, const Profile& profile,
                              const Implementation& subject) {
  const Case raw = RawSums(input);
  const TransposedConvOp& op = OpOf(raw);
  const std::optional<Observed> seen = Observe(raw, profile, subject);
  if (!AllPinned(seen)) return Ruling::Silent();

  Dice dice = DiceFor(raw);
  std::vector<Word> image;
  Word through_transposed = 0;
  for (const int64_t sum : Transposed(seen->y, op.out_layout, "NCHW").Ints()) {
    image.push_back(dice.UpTo(UINT64_MAX));
    through_transposed += static_cast<Word>(sum) * image.back();
  }
  const std::vector<int64_t> x = Centred(op, "x", "NCHW");
  const std::vector<int64_t> kernel = Centred(op, "w", "IOHW");
  const Shape shape = {op.batch, op.input_channels, op.height.input, op.width.input};
  Word through_ordinary = 0;
  for (size_t i = 0; i < x.size(); ++i) {
    through_ordinary +=
        static_cast<Word>(x[i]) * Convolved(op, image, kernel, Coordinates(shape, i));
  }
  return through_transposed == through_ordinary ? Ruling::Held()
                                                : Ruling::Broken("the inner products differ");
}

Ruling IgnoresLayout(const Case& input, const Profile& profile, const Implementation& subject) {
  const TransposedConvOp& op = OpOf(input);
  Dice dice = DiceFor(input);
  std::string kernel_layout = op.kernel_layout;
  for (int64_t steps = dice.Between(1, 23); steps > 0; --steps)
    std::ranges::next_permutation(kernel_layout);
  const std::string data_layout = dice.OneOf({"NCHW", "NHWC"});
  const std::string out_layout = dice.OneOf({"NCHW", "NHWC"});
  CaseData other = input.data();
  generators::SetLayouts(other, data_layout, kernel_layout);
  other.attrs["out_layout"] = out_layout;

  const std::optional<Observed> before = Observe(input, profile, subject);
  const std::optional<Observed> after = Observe(Case(other), profile, subject);
  if (!before || !after) return Ruling::Silent();
  return SameWherePinned(*before, InLayout(*after, out_layout, op.out_layout));
}

Ruling EqualsItsGroupsApart(const Case& input, const Profile& profile,
                            const Implementation& subject) {
  const TransposedConvOp& op = OpOf(input);
  const Choice* choice = profile.Choose(input);
  if (op.groups == 1 || choice == nullptr || choice->body) return Ruling::Silent();
  const std::optional<Observed> together = Observe(input, profile, subject);
  if (!together) return Ruling::Silent();

  const size_t axis = op.out_layout.find('C');
  const int64_t outputs = op.output_channels / op.groups;
  Ruling outcome = Ruling::Silent();
  for (int64_t group = 0; group < op.groups && !outcome.broken(); ++group) {
    CaseData data = input.data();
    generators::KeepGroups(data, {group});
    const Case single(data);
    // A profile may give one group another arithmetic than many.
    if (profile.Choose(single) != choice) continue;
    const std::optional<Observed> apart = Observe(single, profile, subject);
    if (!apart) continue;
    const std::vector<int64_t> channels =
        generators::Sequence(group * outputs, (group + 1) * outputs);
    const Ruling own =
        SameWherePinned(*apart, {generators::Gathered(together->y, axis, channels),
                                 generators::Gathered(together->pinned, axis, channels)});
    if (own.kind != Ruling::Kind::kSilent) outcome = own;
  }
  return outcome;
}

}  // namespace qverify::laws
