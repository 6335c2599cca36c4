#include <fmt/format.h>

#include <algorithm>

#include "properties/diagnosis/output_axes.h"
#include "properties/diagnosis/regions.h"

namespace qverify::diagnosis {
namespace {

using enum OutputAxis::Drawn;

constexpr int64_t kWidest = 80;
constexpr int64_t kTallest = 16;

// The number of marks in its picture, or 0 if that would not fit a terminal.
int64_t Marks(const Observation* failure) {
  if (failure->judgement.mismatches.back().output != failure->expected().front().name) return 0;
  int64_t grid = 1;
  int64_t strips = 0;
  for (const OutputAxis& axis : AxesOf(failure->input)) {
    if (axis.drawn == kNot) continue;
    if (axis.extent > (axis.drawn == kDown ? kTallest : kWidest)) return 0;
    if (axis.drawn == kAsStrip) {
      strips += axis.extent;
    } else {
      grid *= axis.extent;
    }
  }
  return grid + strips;
}

}  // namespace

std::vector<std::string> Picture(Failures failures) {
  const auto best = std::ranges::max_element(failures, {}, Marks);
  if (best == failures.end() || Marks(*best) == 0) return {};
  const std::vector<Mismatch>& wrong = (*best)->judgement.mismatches;
  const ExpectedTensor& output = (*best)->expected().front();
  const std::vector<OutputAxis> axes = AxesOf((*best)->input);
  std::vector<std::string> lines = {
      fmt::format("A larger case, {}{}, with # where an element is wrong:", output.name,
                  ShapeText(output.value.shape()))};
  for (const OutputAxis& axis : axes) {
    if (axis.drawn != kAsStrip || axis.extent == 1) continue;
    std::string strip(axis.extent, '.');
    for (const Mismatch& mismatch : wrong) strip[axis.PlaceOf(mismatch.index)] = '#';
    lines.push_back(fmt::format("  {:<9}{}", axis.name, strip));
  }
  const auto down = std::ranges::find(axes, kDown, &OutputAxis::drawn);
  const auto across = std::ranges::find(axes, kAcross, &OutputAxis::drawn);
  if (down == axes.end() || across == axes.end()) return lines;
  std::vector<std::string> grid(down->extent, std::string(across->extent, '.'));
  for (const Mismatch& mismatch : wrong)
    grid[down->PlaceOf(mismatch.index)][across->PlaceOf(mismatch.index)] = '#';
  for (size_t row = 0; row < grid.size(); ++row)
    lines.push_back(fmt::format("  {:<9}{}", row == 0 ? "pixels" : "", grid[row]));
  return lines;
}

}  // namespace qverify::diagnosis
