#include <fmt/format.h>

#include <algorithm>

#include "properties/diagnosis/regions.h"
#include "properties/diagnosis/roles.h"

namespace qverify::diagnosis {
namespace {

using enum Role::Drawn;

constexpr int64_t kWidest = 80;
constexpr int64_t kTallest = 16;

// The number of marks in its picture, or 0 if that would not fit a terminal.
int64_t Marks(const Observation* failure) {
  if (failure->judgement.mismatches.back().output != failure->expected().front().name) return 0;
  int64_t grid = 1;
  int64_t strips = 0;
  for (const Role& role : RolesOf(failure->input)) {
    if (role.drawn == kNot) continue;
    if (role.extent > (role.drawn == kDown ? kTallest : kWidest)) return 0;
    if (role.drawn == kAsStrip) {
      strips += role.extent;
    } else {
      grid *= role.extent;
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
  const std::vector<Role> roles = RolesOf((*best)->input);
  std::vector<std::string> lines = {
      fmt::format("A larger case, {}{}, with # where an element is wrong:", output.name,
                  ShapeText(output.value.shape()))};
  for (const Role& role : roles) {
    if (role.drawn != kAsStrip || role.extent == 1) continue;
    std::string strip(role.extent, '.');
    for (const Mismatch& mismatch : wrong) strip[role.PlaceOf(mismatch.index)] = '#';
    lines.push_back(fmt::format("  {:<9}{}", role.name, strip));
  }
  const auto down = std::ranges::find(roles, kDown, &Role::drawn);
  const auto across = std::ranges::find(roles, kAcross, &Role::drawn);
  if (down == roles.end() || across == roles.end()) return lines;
  std::vector<std::string> grid(down->extent, std::string(across->extent, '.'));
  for (const Mismatch& mismatch : wrong)
    grid[down->PlaceOf(mismatch.index)][across->PlaceOf(mismatch.index)] = '#';
  for (size_t row = 0; row < grid.size(); ++row)
    lines.push_back(fmt::format("  {:<9}{}", row == 0 ? "pixels" : "", grid[row]));
  return lines;
}

}  // namespace qverify::diagnosis
