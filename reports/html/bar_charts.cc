// Throughput, accumulator headroom and differences, as horizontal bars.

#include <algorithm>
#include <map>

#include "reports/html/markup.h"
#include "reports/sections/sections.h"

namespace qverify::reports {
namespace {

struct Bar {
  std::string label;
  double value = 0;
  std::string text;
  const char* style = "ours";
  double spread = 0;  // A whisker reaches down to value / (1 + spread).
};

struct BarChart {
  std::string caption;
  std::vector<Bar> bars;
  std::optional<Bar> limit;
  double label_width = 110;
  double bar_width = 220;
};

// Its end, which is what tells the layers of a model apart.
std::string Fitted(const std::string& label, double width) {
  constexpr double kLetterWidth = 6.6;
  const auto letters = static_cast<size_t>(width / kLetterWidth);
  if (label.size() <= letters) return label;
  size_t start = label.size() - letters + 1;
  while (start < label.size() && (static_cast<unsigned char>(label[start]) & 0xC0) == 0x80) ++start;
  return "…" + label.substr(start);
}

void DrawBars(const BarChart& of, Element gallery) {
  constexpr double kRow = 20;
  constexpr double kTextWidth = 140;
  if (of.bars.empty()) return;
  const double largest =
      std::max(std::ranges::max(of.bars, {}, &Bar::value).value, of.limit ? of.limit->value : 0);
  const auto place = [&](double value) {
    return of.label_width + (largest > 0 ? of.bar_width * std::max(value, 0.0) / largest : 0);
  };
  const double height = kRow * static_cast<double>(of.bars.size());
  const double right = of.label_width + of.bar_width;
  const Element chart =
      gallery.Drawing(of.caption, right + kTextWidth, height + (of.limit ? kRow : 0));
  double top = 0;
  for (const Bar& bar : of.bars) {
    chart.Label("end", of.label_width - 6, top + 14, Fitted(bar.label, of.label_width - 6))
        .Tooltip(bar.label);
    chart.Rectangle(bar.style, of.label_width, top + 3,
                    std::max(place(bar.value) - of.label_width, 1.0), kRow - 6);
    if (bar.spread > 0)
      chart.Segment("whisker", place(bar.value / (1 + bar.spread)), top + 10, place(bar.value),
                    top + 10);
    chart.Label("start", right + 8, top + 14, bar.text);
    top += kRow;
  }
  if (!of.limit) return;
  chart.Segment("limit", place(of.limit->value), 0, place(of.limit->value), height + 4);
  chart.Label("middle limit", std::max(place(of.limit->value), right / 2), height + 16,
              of.limit->label + of.limit->text);
}

BarChart ChartOfBenchmark(const Node& benchmark) {
  const std::string unit = TextAt(benchmark, "unit");
  const auto bar = [&](const std::string& label, double rate, const char* style, double spread) {
    return Bar{label, rate, RateText(rate, unit), style, spread};
  };
  BarChart chart = {TextAt(benchmark, "name") + " under " + TextAt(benchmark, "profile"),
                    {bar(TextAt(benchmark, "target"), RealAt(benchmark, "rate"), "ours",
                         RealAt(benchmark, "spread"))}};
  for (const auto& [name, rate] : MembersAt(benchmark, "peers")) {
    const Node& details = benchmark.at("peer_details").at(name);
    chart.bars.push_back(bar(name + (FlagAt(details, "wrong") ? " (wrong)" : ""), rate, "peer",
                             RealAt(details, "spread")));
  }
  if (benchmark.contains("limit"))
    chart.limit = bar(TextAt(benchmark.at("limit"), "name") + ": ",
                      RealAt(benchmark.at("limit"), "rate"), "", 0);
  return chart;
}

Bar BarOfThroughput(const Node& timed) {
  const Node& throughput = timed.at("throughput");
  return {TextAt(timed, "name"), RealAt(throughput, "rate"),
          RateText(RealAt(throughput, "rate"), TextAt(throughput, "unit"))};
}

}  // namespace

void DrawThroughput(const Node& report, Element parent) {
  std::vector<BarChart> charts;
  for (const Node& benchmark : ListAt(report, "benchmarks")) {
    if (benchmark.contains("rate")) charts.push_back(ChartOfBenchmark(benchmark));
  }
  const bool has_spreads = !charts.empty();
  std::map<std::string, std::vector<Bar>> layers;
  for (const Node& layer : ListAt(report, "layers")) {
    if (layer.contains("throughput"))
      layers[TextAt(layer.at("throughput"), "unit")].push_back(BarOfThroughput(layer));
  }
  for (const auto& [unit, bars] : layers)
    charts.push_back(
        {.caption = "Layers, in " + unit, .bars = bars, .label_width = 320, .bar_width = 400});
  if (charts.empty()) return;
  const Element gallery = parent.Gallery(
      "Throughput", has_spreads ? "The fastest round on one thread. A whisker reaches down to the "
                                  "median round, and a dashed line is the machine's limit."
                                : "On one thread.");
  for (const BarChart& chart : charts) DrawBars(chart, gallery);
}

void DrawHeadroom(const Node& report, Element parent) {
  constexpr double kUsualBits = 32;
  BarChart chart = {.caption = "Bits that the sums can need",
                    .limit = Bar{"int32", kUsualBits},
                    .label_width = 320,
                    .bar_width = 400};
  for (const Node& layer : ListAt(report, "layers")) {
    if (!layer.contains("accumulator")) continue;
    const double bits = RealAt(layer.at("accumulator"), "bits");
    const std::string text = bits > kUsualBits
                                 ? fmt::format("{} bits, {} too many", bits, bits - kUsualBits)
                                 : fmt::format("{} bits, {} to spare", bits, kUsualBits - bits);
    chart.bars.push_back({layer.value("name", TextAt(layer, "where")), bits, text,
                          bits > kUsualBits ? "wrong" : "ours"});
  }
  if (!chart.bars.empty())
    DrawBars(chart, parent.Gallery("Accumulator headroom",
                                   "Over every input, with each layer's own weights and bias."));
}

void DrawComparison(const Node& comparison, Element parent) {
  const Element gallery = parent.Add("div", "gallery");
  for (const Node& pair : ListAt(comparison, "pairs")) {
    BarChart chart = {fmt::format("Elements by difference, from {} to {}", TextAt(pair, "first"),
                                  TextAt(pair, "second"))};
    for (const auto& [difference, count] : MembersAt(pair, "histogram"))
      chart.bars.push_back({difference, count, count.dump(), "wrong"});
    DrawBars(chart, gallery);
  }
  BarChart speeds = {"Throughput"};
  for (const Node& side : ListAt(comparison, "implementations")) {
    if (side.contains("throughput")) speeds.bars.push_back(BarOfThroughput(side));
  }
  DrawBars(speeds, gallery);
}

}  // namespace qverify::reports
