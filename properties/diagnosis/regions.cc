#include "properties/diagnosis/regions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <utility>

#include "properties/diagnosis/output_axes.h"
#include "reference/inspect.h"

namespace qverify::diagnosis {
namespace {

// Of some hundred regions, none should hold all the wrong elements by chance.
constexpr double kLeastSurpriseOfRegion = 12;

// The wrong elements of one case are not independent, so few of them count as evidence.
constexpr size_t kMostDrawsOfACase = 3;

// A region that is the whole output of all the other failures may fit one or two by chance,
// and with them their siblings.
constexpr size_t kFewestTellingShapes = 3;

constexpr size_t kMostSentences = 2;

// One failure, and the part of its first output that is still in question.
struct Scene {
  explicit Scene(const Observation& failure)
      : seen(failure),
        axes(AxesOf(failure.input)),
        landmarks(LandmarksOf(failure.input)),
        right(
            reference::Inspect(failure.input, *failure.profile, failure.expected().front().value)),
        wrong(reference::Inspect(failure.input, *failure.profile,
                                 failure.reply.outputs.at(failure.expected().front().name))),
        in_question(right.size(), true) {}

  const Observation& seen;
  std::vector<OutputAxis> axes;
  std::vector<Landmark> landmarks;
  std::vector<reference::ElementView> right;
  std::vector<reference::ElementView> wrong;
  std::vector<bool> in_question;
};

struct Region {
  std::string text;  // It follows "the wrong elements are all".
  std::function<bool(const Scene&, size_t index)> contains;
  bool is_positional = true;
  // Some wrong element must lie here too, or else the region's edge is not the fault's.
  std::function<bool(const Scene&, size_t index)> edge;
  std::optional<size_t> axis;  // The one that decides it.
};

void AddRoleRegions(size_t which, std::string_view name, std::vector<Region>& regions) {
  const auto add = [&](std::string text, std::function<bool(int64_t, const OutputAxis&)> test) {
    regions.push_back(
        {std::move(text), [which, test = std::move(test)](const Scene& scene, size_t index) {
           return test(scene.axes[which].PlaceOf(index), scene.axes[which]);
         }});
    regions.back().axis = which;
  };
  using R = const OutputAxis&;
  add(fmt::format("in the first of the {}", name), [](int64_t at, R) { return at == 0; });
  add(fmt::format("in the last of the {}", name),
      [](int64_t at, R axis) { return at == axis.extent - 1; });
  add(fmt::format("in {} after the first", name), [](int64_t at, R) { return at > 0; });
  // These come before the tails: one that starts at the same power of two in every case is a limit.
  for (int64_t k = 2; k <= 65536; k *= 2) {
    add(fmt::format("in {} after the first {}", name, k), [k](int64_t at, R) { return at >= k; });
    regions.back().edge = [=](const Scene& scene, size_t index) {
      return scene.axes[which].PlaceOf(index) == k;
    };
  }
  for (int64_t k = 2; k <= 65536; k *= 2) {
    add(fmt::format("in the tail: the last n mod {} {}", k, name),
        [k](int64_t at, R axis) { return at >= axis.extent - axis.extent % k; });
    add(fmt::format("in whole vectors of {} {}, and never in the tail", k, name),
        [k](int64_t at, R axis) { return at < axis.extent - axis.extent % k; });
    // Keep this out of the loop's condition, where clang 22's sanitizers make the loop endless.
    if (k > 64) continue;
    for (int64_t lane = 0; lane < k; ++lane) {
      add(fmt::format("in {} whose index mod {} is {}", name, k, lane),
          [=](int64_t at, R) { return at % k == lane; });
    }
  }
  const auto phase = [](int64_t at, R axis) { return (at + axis.offset) % axis.period; };
  const auto with_phase = [&](std::string_view value) {
    return fmt::format("in {} for which (index + leading padding) mod stride is {}", name, value);
  };
  add(with_phase("0"), [=](int64_t at, R axis) { return phase(at, axis) == 0; });
  add(with_phase("not 0"), [=](int64_t at, R axis) { return phase(at, axis) != 0; });
  add(with_phase("1"), [=](int64_t at, R axis) { return phase(at, axis) == 1; });
  add(with_phase("stride - 1"),
      [=](int64_t at, R axis) { return phase(at, axis) == axis.period - 1; });
}

// The right result is half a step from the real one, give or take the rounding of a float32.
bool IsNearTie(const Scene& scene, size_t index) {
  const auto is_half = [&](const reference::ElementView& view) {
    const double slack = 0x1p-6 + std::fabs(view.level.value_or(0)) * 0x1p-22;
    return view.error && std::fabs(*view.error - 0.5) <= slack;
  };
  return is_half(scene.right[index]) && is_half(scene.wrong[index]);
}

std::vector<Region> RegionsOf(const Scene& sample) {
  using S = const Scene&;
  std::vector<Region> regions = {
      {"ties, or next to ties, and went to the other side", IsNearTie, false},
      {"beyond the range, where they should saturate or be masked",
       [](S s, size_t i) { return s.right[i].clamped; }, false},
      {"exactly on an end of the range", [](S s, size_t i) { return s.right[i].on_end; }, false},
      {"levels that overflow int32, and should saturate",
       [](S s, size_t i) { return std::fabs(s.right[i].level.value_or(0)) >= 0x1.fffp30; }, false},
      {"negative levels", [](S s, size_t i) { return s.right[i].level.value_or(0) < 0; }, false},
  };
  for (size_t which = 0; which < sample.landmarks.size(); ++which) {
    regions.push_back({std::string(sample.landmarks[which].text),
                       [which](S s, size_t i) { return s.landmarks[which].contains(i); }});
  }
  for (size_t which = 0; which < sample.axes.size(); ++which)
    AddRoleRegions(which, sample.axes[which].name, regions);
  return regions;
}

// -log of the chance that wrong elements, scattered at random, all fall in the region. 0 unless
// they do.
double Surprise(const Region& region, const std::vector<Scene>& scenes) {
  for (const Scene& scene : scenes) {
    const auto inside = [&](const Mismatch& wrong) { return region.contains(scene, wrong.index); };
    if (!std::ranges::all_of(scene.seen.judgement.mismatches, inside)) return 0;
  }
  const auto reaches_edge = [&](const Scene& scene) {
    return std::ranges::any_of(scene.seen.judgement.mismatches, [&](const Mismatch& wrong) {
      return region.edge(scene, wrong.index);
    });
  };
  if (region.edge && std::ranges::none_of(scenes, reaches_edge)) return 0;
  double surprise = 0;
  std::set<Shape> shapes;
  std::set<Shape> telling;
  for (const Scene& scene : scenes) {
    double all = 0;
    double inside = 0;
    for (size_t index = 0; index < scene.in_question.size(); ++index) {
      all += scene.in_question[index] ? 1 : 0;
      inside += scene.in_question[index] && region.contains(scene, index) ? 1 : 0;
    }
    const size_t draws = std::min(scene.seen.judgement.mismatches.size(), kMostDrawsOfACase);
    surprise += static_cast<double>(draws) * std::log(all / inside);
    // Cases that differ only along other axes say the same thing again.
    const Shape shape = region.axis ? Shape{scene.axes[*region.axis].extent}
                                    : scene.seen.input.outputs().front().shape;
    shapes.insert(shape);
    if (inside < all) telling.insert(shape);
  }
  return telling.size() < std::min(shapes.size(), kFewestTellingShapes) ? 0 : surprise;
}

// Empty unless some outputs of a case are always right.
std::string WrongOutputsText(Failures failures) {
  std::set<std::string> wrong;
  size_t outputs = 0;
  for (const Observation* failure : failures) {
    outputs = std::max(outputs, failure->expected().size());
    for (const Mismatch& mismatch : failure->judgement.mismatches) wrong.insert(mismatch.output);
  }
  if (wrong.size() == outputs) return "";
  return fmt::format("Only {} {} wrong.", fmt::join(wrong, " and "),
                     wrong.size() == 1 ? "is" : "are");
}

}  // namespace

Whereabouts Locate(Failures failures) {
  Whereabouts found;
  if (std::string text = WrongOutputsText(failures); !text.empty())
    found.sentences.push_back(std::move(text));
  std::vector<Scene> scenes;
  for (const Observation* failure : failures) {
    if (failure->judgement.mismatches.back().output != failure->expected().front().name)
      return found;
    scenes.emplace_back(*failure);
  }
  if (scenes.empty()) return found;
  const std::vector<Region> regions = RegionsOf(scenes.front());
  for (size_t count = 0; count < kMostSentences; ++count) {
    std::vector<double> surprises(regions.size());
    std::ranges::transform(regions, surprises.begin(),
                           [&](const Region& r) { return Surprise(r, scenes); });
    const auto most = std::ranges::max_element(surprises);
    if (*most < kLeastSurpriseOfRegion) break;
    const Region& best = regions[most - surprises.begin()];
    found.sentences.push_back(fmt::format("The wrong elements are all {}.", best.text));
    found.is_positional = found.is_positional || best.is_positional;
    for (Scene& scene : scenes) {
      for (size_t index = 0; index < scene.in_question.size(); ++index) {
        if (!best.contains(scene, index)) scene.in_question[index] = false;
      }
    }
  }
  return found;
}

}  // namespace qverify::diagnosis
