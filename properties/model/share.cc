#include "properties/model/share.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace qverify::model {
namespace {

struct LayerCounts {
  size_t done = 0;
  size_t left = 0;  // Of those asked about.
  size_t not_asked = 0;
  double done_work = 0;  // In multiply-adds, as far as they are known.
  double other_work = 0;
  bool has_done_work = false;
  bool has_other_work = false;
  bool is_work_known = true;
};

LayerCounts CountLayers(const Model& model, const LayersDone& share) {
  LayerCounts counts;
  const auto is_done_at = [&](size_t place) -> bool { return share.is_done[place]; };
  for (size_t place = 0; place < model.layers.size(); ++place) {
    const Layer& layer = model.layers[place];
    const bool is_done = is_done_at(place) ||
                         (!layer.part_of.empty() && std::ranges::all_of(layer.part_of, is_done_at));
    const bool is_asked =
        share.ops.empty() ? layer.computes : std::ranges::count(share.ops, layer.op) > 0;
    ++(is_done ? counts.done : (is_asked ? counts.left : counts.not_asked));
    if (layer.multiply_adds == 0) continue;
    (is_done ? counts.has_done_work : counts.has_other_work) = true;
    (is_done ? counts.done_work : counts.other_work) += layer.multiply_adds.value_or(0);
    counts.is_work_known = counts.is_work_known && layer.multiply_adds;
  }
  return counts;
}

// 0% and 100% are exact, and any other share is rounded down.
std::string WorkText(const LayerCounts& counts) {
  if (!counts.has_other_work)
    return counts.has_done_work ? "100% of the multiply-adds" : "0 of 0 multiply-adds";
  if (!counts.has_done_work) return "0% of the multiply-adds";
  if (!counts.is_work_known) return "an unknown share of the multiply-adds";
  const double tenths =
      std::floor(1000 * counts.done_work / (counts.done_work + counts.other_work));
  return tenths >= 1 ? fmt::format("{:.1f}% of the multiply-adds", std::min(tenths, 999.0) / 10)
                     : "under 0.1% of the multiply-adds";
}

}  // namespace

void AddShare(const Model& model, const LayersDone& share, Report& report) {
  const LayerCounts counts = CountLayers(model, share);
  const bool is_narrowed = !share.ops.empty();
  if (counts.left > 0) {
    const bool is_one = counts.left == 1;
    report.unjudged.push_back(
        fmt::format("{} {} {} not {}", counts.left, is_one ? "layer" : "layers",
                    is_narrowed ? (is_one ? "that --op names was" : "that --op names were")
                                : (is_one ? "that computes was" : "that compute were"),
                    share.verb));
  }
  std::string others;
  if (counts.not_asked > 0) {
    others = is_narrowed ? fmt::format(" (--op leaves out {})", counts.not_asked)
                         : fmt::format(" ({} only {} data)", counts.not_asked,
                                       counts.not_asked == 1 ? "moves" : "move");
  }
  report.scope.push_back(fmt::format("{} {} of {} layers{} and {} {}", share.verb, counts.done,
                                     model.layers.size(), others, WorkText(counts), share.whose));
}

}  // namespace qverify::model
