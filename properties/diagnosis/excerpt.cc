#include "properties/diagnosis/excerpt.h"

#include <algorithm>
#include <utility>

#include "properties/judge/knob_change.h"

namespace qverify::diagnosis {
namespace {

// A multiple of every vector's length, so that each element keeps its lane, and a tail stays one.
constexpr size_t kExcerptLength = 2048;

// With the same rank.
Tensor StretchOf(const Tensor& whole, size_t begin, size_t end) {
  Shape shape(whole.rank(), 1);
  shape.back() = static_cast<int64_t>(end - begin);
  const size_t width = Bytes(whole.dtype());
  const auto bytes = whole.bytes().subspan(begin * width, (end - begin) * width);
  return {whole.dtype(), shape, {bytes.begin(), bytes.end()}};
}

}  // namespace

std::optional<Observation> ExcerptOf(const Observation& failure) {
  const size_t size = failure.judgement.elements.total();
  CaseData data = failure.input.data();
  if (size < 4 * kExcerptLength || !failure.input.is_elementwise() || data.attrs.contains("axis") ||
      failure.expected().size() > 1)
    return std::nullopt;
  const size_t last_begin = (size / kExcerptLength - 1) * kExcerptLength;
  const size_t wrong = failure.judgement.mismatches.front().index;
  const size_t begin = std::min(wrong - wrong % kExcerptLength, last_begin);
  const size_t end = begin == last_begin ? size : begin + kExcerptLength;
  Tensors outputs = failure.reply.outputs;
  for (Tensors* tensors : {&data.inputs, &outputs}) {
    for (auto& [name, tensor] : *tensors) {
      if (tensor.size() == size) tensor = StretchOf(tensor, begin, end);
    }
  }
  Case input(std::move(data));
  std::optional<Expectation> expectation = TryExpect(input, *failure.profile);
  if (!expectation) return std::nullopt;
  Judgement judgement = Judge(*expectation, outputs);
  return Observation{std::move(input), failure.profile, Reply::Outputs(std::move(outputs)),
                     *std::move(expectation), std::move(judgement)};
}

}  // namespace qverify::diagnosis
