// Where a counterexample's mismatches lie, and where its two arithmetics part.

#include <algorithm>

#include "reports/html/markup.h"

namespace qverify::reports {
namespace {

void AddMap(const Node& map, Element gallery) {
  constexpr double kLargestCell = 22;
  const auto wrong = map.at("wrong").get<std::vector<std::vector<double>>>();
  double most = 1;
  size_t columns = 0;
  for (const std::vector<double>& row : wrong) {
    for (const double count : row) most = std::max(most, count);
    columns = std::max(columns, row.size());
  }
  if (columns == 0) return;
  const double cell = std::min({kLargestCell, 440.0 / static_cast<double>(columns),
                                260.0 / static_cast<double>(wrong.size())});
  const double height = cell * static_cast<double>(wrong.size());
  const Element chart = gallery.Drawing(
      "Where " + TextAt(map, "output") + " is wrong, in a case before shrinking", 440, height + 22);
  for (size_t row = 0; row < wrong.size(); ++row) {
    for (size_t column = 0; column < wrong[row].size(); ++column) {
      const double count = wrong[row][column];
      const Element square =
          chart.Rectangle(count > 0 ? "wrong" : "right", cell * static_cast<double>(column),
                          cell * static_cast<double>(row), 0.9 * cell, 0.9 * cell);
      if (count > 0)
        square.Set("opacity", 0.45 + 0.55 * count / most)
            .Tooltip(fmt::format("row {}, column {}: {} wrong", row, column, count));
    }
  }
  chart.Label("start", 0, height + 15,
              fmt::format("Down: {}. Across: {}.", TextAt(map, "rows"), TextAt(map, "columns")));
}

class Staircase {
 public:
  explicit Staircase(const Node::array_t& stairs) : stairs_(stairs) {
    low_ = high_ = RealAt(stairs.front(), "expected");
    for (const Node& stair : stairs) {
      low_ = std::min({low_, RealAt(stair, "expected"), RealAt(stair, "actual")});
      high_ = std::max({high_, RealAt(stair, "expected"), RealAt(stair, "actual")});
    }
  }

  void Draw(const std::string& first, const std::string& second, Element gallery) const {
    const Element chart =
        gallery.Drawing("The outputs for neighbouring inputs", kLeft + kWidth + 10, kFloor + 58);
    for (size_t i = 0; i < stairs_.size(); ++i) {
      const Node& stair = stairs_[i];
      chart
          .Rectangle(Differs(stair) ? "parted" : "clear", X(i), kTop - 8, X(1) - X(0),
                     kFloor - kTop + 16)
          .Tooltip(fmt::format("x = {}: {} against {}", TextAt(stair, "x"),
                               RealAt(stair, "expected"), RealAt(stair, "actual")));
    }
    chart.Add("polyline", "expected").Set("points", PointsOf("expected"));
    chart.Add("polyline", "actual").Set("points", PointsOf("actual"));
    for (const double level : {low_, high_})
      chart.Label("end", kLeft - 6, Y(level) + 4, fmt::format("{:.6g}", level));
    chart.Label("start", X(0), kFloor + 22, TextAt(stairs_.front(), "x"));
    chart.Label("end", X(stairs_.size()), kFloor + 22, TextAt(stairs_.back(), "x"));
    const auto parting = std::ranges::find_if(stairs_, Differs);
    if (parting != stairs_.end())
      chart.Label("middle limit", kLeft + kWidth / 2, 12,
                  "first apart at x = " + TextAt(*parting, "x"));
    AddKey("expected", first, kFloor + 38, chart);
    AddKey("actual", second, kFloor + 53, chart);
  }

 private:
  static constexpr double kLeft = 70;
  static constexpr double kWidth = 360;
  static constexpr double kTop = 28;
  static constexpr double kFloor = 130;

  static bool Differs(const Node& stair) { return stair.at("expected") != stair.at("actual"); }

  static void AddKey(const char* style, const std::string& name, double y, Element chart) {
    chart.Segment(style, kLeft, y - 4, kLeft + 24, y - 4);
    chart.Label("start", kLeft + 30, y, name);
  }

  double X(size_t stair) const {
    return kLeft + kWidth * static_cast<double>(stair) / static_cast<double>(stairs_.size());
  }
  double Y(double level) const {
    return high_ > low_ ? kFloor - (kFloor - kTop) * (level - low_) / (high_ - low_) : kFloor;
  }

  std::string PointsOf(const char* key) const {
    std::string points;
    for (size_t i = 0; i < stairs_.size(); ++i)
      points += fmt::format("{0:.1f},{2:.1f} {1:.1f},{2:.1f} ", X(i), X(i + 1),
                            Y(RealAt(stairs_[i], key)));
    return points;
  }

  const Node::array_t& stairs_;
  double low_;
  double high_;
};

}  // namespace

void DrawMismatches(const Node& found, Element parent) {
  const Element gallery = parent.Add("div", "gallery");
  if (found.contains("map")) AddMap(found.at("map"), gallery);
  if (ListAt(found, "stairs").empty()) return;
  const std::vector<std::string> culprits = TextsAt(found, "implementations");
  Staircase(ListAt(found, "stairs"))
      .Draw(found.value("baseline", "the reference, under " + TextAt(found, "profile")),
            culprits.empty() ? "recorded" : culprits.back(), gallery);
}

}  // namespace qverify::reports
