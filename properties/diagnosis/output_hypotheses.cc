// Hypotheses that the right level is found, and then mistreated.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/operator.h"
#include "properties/diagnosis/hypothesis.h"
#include "reference/inspect.h"

namespace qverify::diagnosis {
namespace {

// The first output, with other elements.
std::vector<Prediction> With(const Observation& seen, const Tensor& values) {
  Prediction prediction = seen.expected();
  ExpectedTensor& first = prediction.front();
  first.value = first.low = first.high = values;
  std::ranges::replace(first.allowed, Allowed::kEnclosed, Allowed::kExact);
  return {std::move(prediction)};
}

struct Limits {
  IntRange range;  // qmin to qmax.
  IntRange type;
  int bits;
};

int64_t Clamped(int64_t level, IntRange range) { return std::clamp(level, range.min, range.max); }

int64_t Wrapped(int64_t level, int64_t lowest, int bits) {
  if (bits >= 63) return level;
  const uint64_t mask = (uint64_t{1} << bits) - 1;
  return static_cast<int64_t>((static_cast<uint64_t>(level) - static_cast<uint64_t>(lowest)) &
                              mask) +
         lowest;
}

// `code` takes a level to an integer output. A level that a double cannot hold predicts nothing.
Hypothesis OfLevels(std::string text, std::function<int64_t(int64_t, const Limits&)> code) {
  const auto predict = [code =
                            std::move(code)](const Observation& seen) -> std::vector<Prediction> {
    const Tensor& want = seen.expected().front().value;
    const Attrs& attrs = seen.input.data().attrs;
    if (IsFloat(want.dtype()) || !attrs.contains("qmin")) return {};
    const Limits limits = {
        {std::get<int64_t>(attrs.at("qmin")), std::get<int64_t>(attrs.at("qmax"))},
        RangeOf(want.dtype()),
        Bits(want.dtype())};
    const auto views = reference::Inspect(seen.input, *seen.profile, want);
    std::vector<int64_t> codes = want.Ints();
    std::vector<size_t> unknown;
    for (size_t i = 0; i < codes.size(); ++i) {
      if (views[i].level && std::fabs(*views[i].level) < 0x1p53) {
        codes[i] = Clamped(code(static_cast<int64_t>(*views[i].level), limits), limits.type);
      } else {
        unknown.push_back(i);
      }
    }
    std::vector<Prediction> predictions =
        With(seen, Tensor::OfInts(want.dtype(), want.shape(), codes));
    for (const size_t i : unknown) predictions[0][0].allowed[i] = Allowed::kUndefined;
    return predictions;
  };
  return {std::move(text), predict};
}

// `dx` takes a gradient, and where its element lies, to the first output.
Hypothesis OfGradients(std::string text, double (*dx)(double, const reference::ElementView&)) {
  const auto predict = [dx](const Observation& seen) -> std::vector<Prediction> {
    const Tensor* gradients = seen.input.Find(seen.input.op().NameOf(Role::kGradients));
    if (gradients == nullptr) return {};
    const Tensor& want = seen.expected().front().value;
    const auto views = reference::Inspect(seen.input, *seen.profile, want);
    std::vector<double> given = gradients->Floats();
    std::vector<double> flushed = given;
    for (size_t i = 0; i < given.size(); ++i) {
      flushed[i] = dx(given[i] * (std::fabs(given[i]) < 0x1p-126 ? 0 : 1), views[i]);
      given[i] = dx(given[i], views[i]);
    }
    return {With(seen, Tensor::OfFloats(want.dtype(), want.shape(), given))[0],
            With(seen, Tensor::OfFloats(want.dtype(), want.shape(), flushed))[0]};
  };
  return {std::move(text), predict};
}

Hypothesis OfBits(std::string text, uint64_t (*bits)(const Tensor& want, size_t index)) {
  const auto predict = [bits](const Observation& seen) {
    const Tensor& want = seen.expected().front().value;
    std::vector<uint64_t> patterns(want.size());
    for (size_t i = 0; i < patterns.size(); ++i) patterns[i] = bits(want, i);
    return With(seen, Tensor::OfBits(want.dtype(), want.shape(), patterns));
  };
  return {std::move(text), predict};
}

Hypotheses ClampHypotheses() {
  using L = const Limits&;
  Hypotheses hypotheses = {
      OfLevels("qmin and qmax ignored, so that it clamps only to the type's range",
               [](int64_t level, L) { return level; }),
      OfLevels("qmin ignored", [](int64_t level, L l) { return std::min(level, l.range.max); }),
      OfLevels("qmax ignored", [](int64_t level, L l) { return std::max(level, l.range.min); }),
      OfLevels("results that wrap around where they should saturate",
               [](int64_t level, L l) { return Wrapped(level, l.type.min, l.bits); }),
      OfLevels(
          "results that wrap around in their type before they are clamped, instead of saturating",
          [](int64_t level, L l) { return Clamped(Wrapped(level, l.type.min, l.bits), l.range); }),
      OfLevels(
          "saturation one above the type's lowest value (-127 for int8)",
          [](int64_t level, L l) { return std::max(Clamped(level, l.range), l.type.min + 1); }),
      OfLevels(
          "saturation one below the type's highest value",
          [](int64_t level, L l) { return std::min(Clamped(level, l.range), l.type.max - 1); }),
      OfLevels("saturation one above qmin",
               [](int64_t level, L l) {
                 return level <= l.range.min ? l.range.min + (l.range.min < l.range.max)
                                             : Clamped(level, l.range);
               }),
      OfLevels("saturation one below qmax",
               [](int64_t level, L l) {
                 return level >= l.range.max ? l.range.max - (l.range.min < l.range.max)
                                             : Clamped(level, l.range);
               }),
      OfLevels("the magnitude of a negative result, where it should saturate",
               [](int64_t level, L l) { return Clamped(std::abs(level), l.range); }),
  };
  for (const int offset : {1, -1}) {
    hypotheses.push_back(
        OfLevels(fmt::format("{:+} added to every result before the clamp", offset),
                 [offset](int64_t level, L l) { return Clamped(level + offset, l.range); }));
  }
  for (const int bits : {16, 32}) {
    hypotheses.push_back(OfLevels(
        fmt::format("levels that wrap around in int{} before the clamp, instead of saturating",
                    bits),
        [bits](int64_t level, L l) {
          return Clamped(Wrapped(level, -(int64_t{1} << (bits - 1)), bits), l.range);
        }));
  }
  return hypotheses;
}

}  // namespace

Hypotheses OutputHypotheses() {
  using View = const reference::ElementView&;
  Hypotheses hypotheses = ClampHypotheses();
  hypotheses.insert(
      hypotheses.end(),
      {OfGradients("no mask, so that the gradient also passes outside the range",
                   [](double g, View) { return g; }),
       OfGradients("a mask that excludes the two ends of the range",
                   [](double g, View view) { return g * (view.clamped || view.on_end ? 0 : 1); }),
       OfGradients("a mask that selects +0, instead of multiplying by 0",
                   [](double g, View view) { return view.clamped ? 0 : g; }),
       OfBits(
           "the sign of zero lost",
           [](const Tensor& want, size_t i) { return want.FloatAt(i) == 0 ? 0 : want.BitsAt(i); }),
       OfBits("outputs left at 0", [](const Tensor&, size_t) { return uint64_t{0}; })});
  return hypotheses;
}

}  // namespace qverify::diagnosis
