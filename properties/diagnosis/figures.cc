#include "properties/diagnosis/figures.h"

#include <algorithm>
#include <cmath>

#include "core/numbers/scalar_function.h"
#include "core/operator.h"
#include "properties/diagnosis/output_axes.h"

namespace qverify::diagnosis {
namespace {

constexpr int64_t kMostMapCells = 64;  // Along each side.
constexpr size_t kMostElementsForStairs = 512;

// The output's own rows and columns if it has any. Otherwise its elements, 64 to a row.
std::pair<OutputAxis, OutputAxis> SidesOfMap(const Case& input, int64_t elements) {
  const std::vector<OutputAxis> axes = AxesOf(input);
  const auto down = std::ranges::find(axes, OutputAxis::Drawn::kDown, &OutputAxis::drawn);
  const auto across = std::ranges::find(axes, OutputAxis::Drawn::kAcross, &OutputAxis::drawn);
  if (down != axes.end() && across != axes.end()) return {*down, *across};
  const int64_t width = std::min(elements, kMostMapCells);
  return {{"runs of 64 elements", (elements + width - 1) / width, static_cast<size_t>(width)},
          {"elements", width}};
}

std::optional<size_t> FirstDifference(const Tensor& a, const Tensor& b) {
  if (a.dtype() != b.dtype() || a.shape() != b.shape()) return std::nullopt;
  for (size_t index = 0; index < a.size(); ++index) {
    if (!SameElement(a, b, index)) return index;
  }
  return std::nullopt;
}

std::optional<Case> WithElement(CaseData data, size_t index, uint64_t bits) {
  Tensor& x = DataOf(data);
  std::vector<uint64_t> patterns(x.size());
  for (size_t i = 0; i < x.size(); ++i) patterns[i] = i == index ? bits : x.BitsAt(i);
  x = Tensor::OfBits(x.dtype(), x.shape(), patterns);
  return Case::IfValid(std::move(data));
}

// Absent unless the output is there, and that element of it is finite.
std::optional<double> ElementOf(const Tensors& outputs, std::string_view name, size_t index) {
  const auto found = outputs.find(name);
  if (found == outputs.end() || index >= found->second.size()) return std::nullopt;
  const double value = found->second.FloatAt(index);
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

}  // namespace

std::optional<MismatchMap> MapOf(const Observation& failure) {
  const std::vector<Mismatch>& wrong = failure.judgement.mismatches;
  if (wrong.empty() || wrong.front().output != failure.expected().front().name) return std::nullopt;
  const ExpectedTensor& output = failure.expected().front();
  const auto [down, across] = SidesOfMap(failure.input, static_cast<int64_t>(output.value.size()));
  const int64_t height = std::min(down.extent, kMostMapCells);
  const int64_t width = std::min(across.extent, kMostMapCells);
  MismatchMap map = {output.name + ShapeText(output.value.shape()), std::string(down.name),
                     std::string(across.name)};
  map.wrong.assign(height, std::vector<size_t>(width));
  for (const Mismatch& mismatch : wrong) {
    if (mismatch.output != output.name) continue;
    const int64_t row = down.PlaceOf(mismatch.index) * height / down.extent;
    const int64_t column = across.PlaceOf(mismatch.index) * width / across.extent;
    ++map.wrong[row][column];
  }
  return map;
}

std::vector<NearbyInput> StairsOf(const Counterexample& found, const AskBoth& ask) {
  const Case input(found.input);
  if (!input.is_elementwise()) return {};
  const Tensor& x = DataOf(input.data());
  const std::string output(input.outputs().front().name);
  if (!found.expected.contains(output) || !found.actual.contains(output)) return {};
  const auto index = FirstDifference(found.expected.at(output), found.actual.at(output));
  if (!index || Bits(x.dtype()) > 32 || x.size() > kMostElementsForStairs) return {};

  const Domain domain(x.dtype());
  const int64_t middle = domain.PositionOf(x, *index);
  const int64_t last = std::min(middle + kStairsToEachSide, domain.size() - 1);
  std::vector<NearbyInput> stairs;
  for (int64_t at = std::max<int64_t>(middle - kStairsToEachSide, 0); at <= last; ++at) {
    const std::optional<Case> moved = WithElement(input.data(), *index, domain.BitsAt(at));
    const auto answers = moved ? ask(*moved) : std::nullopt;
    if (!answers) continue;
    const std::optional<double> expected = ElementOf(answers->first, output, *index);
    const std::optional<double> actual = ElementOf(answers->second, output, *index);
    if (expected && actual) stairs.push_back({domain.TextAt(at), *expected, *actual});
  }
  return stairs;
}

}  // namespace qverify::diagnosis
