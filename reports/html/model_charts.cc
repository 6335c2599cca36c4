// The difference between two dumps by layer, and the small case as a file.

#include <algorithm>
#include <cmath>
#include <span>

#include "core/formats/internal/base64.h"
#include "reports/html/markup.h"
#include "reports/sections/sections.h"

namespace qverify::reports {
namespace {

constexpr double kLeft = 64;
constexpr double kTop = 26;
constexpr double kHeight = 200;
constexpr double kWidth = 940;
constexpr int kDecades = 6;

// On a scale of powers of ten, since one element in a million must show beside a half.
double TopOfShare(double share) {
  return kTop + kHeight * std::min(-std::log10(share) / kDecades, 0.99);
}

void DrawFrame(Element chart) {
  for (int decade = 0; decade <= kDecades; ++decade) {
    const double y = kTop + kHeight * decade / kDecades;
    chart.Segment("grid", kLeft, y, kLeft + kWidth, y);
    chart.Label("end", kLeft - 6, y + 4,
                fmt::format("{:.{}f}%", 100 * std::pow(10, -decade), std::max(decade - 2, 0)));
  }
  chart.Rectangle("wrong", kLeft, 4, 12, 12);
  chart.Label("start", kLeft + 18, 14, "new: it would differ on the same input");
  chart.Rectangle("peer", kLeft + 300, 4, 12, 12);
  chart.Label("start", kLeft + 318, 14, "with the inherited");
  chart.Rectangle("ours", kLeft + 470, 4, 12, 12);
  chart.Label("start", kLeft + 488, 14, "floats that are no codes");
}

}  // namespace

void DrawOrigins(const Node& report, Element parent) {
  constexpr size_t kMostLabels = 12;
  std::vector<const Node*> layers = LayersInOrder(report);
  std::erase_if(layers, [](const Node* layer) {
    return !layer->contains("difference") || FlagAt(*layer, "in_group");
  });
  if (std::ranges::none_of(layers, [](const Node* layer) { return layer->contains("origin"); }))
    return;
  const Element chart =
      parent.Drawing("The share of each layer's elements that differ, in the model's order",
                     kLeft + kWidth + 10, kTop + kHeight + 40);
  DrawFrame(chart);
  const double slot = kWidth / static_cast<double>(layers.size());
  for (size_t place = 0; place < layers.size(); ++place) {
    const Node& layer = *layers[place];
    const Node& difference = layer.at("difference");
    const double left = kLeft + slot * static_cast<double>(place);
    const auto bar = [&](const char* style, size_t count) {
      if (count == 0) return;
      const double top = TopOfShare(static_cast<double>(count) / RealAt(difference, "elements"));
      chart.Rectangle(style, left + slot * 0.1, top, slot * 0.8, kTop + kHeight - top)
          .Tooltip(fmt::format("{} ({}): {} of {} elements", TextAt(layer, "name"),
                               TextAt(layer, "kind"), count, CountAt(difference, "elements")));
    };
    const bool is_float = FlagAt(difference, "real") && !difference.contains("steps");
    bar(is_float ? "ours" : "peer", CountAt(difference, "differing"));
    bar("wrong", is_float ? 0 : CountAt(layer, "new_elements"));
    if (place % (layers.size() / kMostLabels + 1) == 0)
      chart.Label("middle", left + slot / 2, kTop + kHeight + 16,
                  std::to_string(CountAt(layer, "node")));
    if (layer.at("name") == report.at("first_divergence")) {
      chart.Segment("limit", left + slot / 2, kTop, left + slot / 2, kTop + kHeight + 22);
      chart.Label(place < layers.size() / 2 ? "start limit" : "end limit", left + slot / 2,
                  kTop + kHeight + 34, "first divergence");
    }
  }
}

void DrawDownload(const Node& found, Element parent) {
  // A diagnosis of recorded outputs has the whole layer, with its weights.
  constexpr size_t kMostBytes = size_t{1} << 18;
  Node file = Node::object();
  for (const char* key : {"version", "op", "profile", "attrs", "inputs"}) {
    if (found.contains(key)) file[key] = found.at(key);
  }
  file["outputs"] = found.value("actual", Node::object());
  file["expected"] = found.value("outputs", Node::object());
  const std::string text = file.dump(-1, ' ', false, Node::error_handler_t::replace) + "\n";
  if (text.size() > kMostBytes) return;
  const std::string name = TextAt(found, "op") + ".json";
  const Element line = parent.Add("p");
  line.Add("a")
      .Set("download", name)
      .Set("href",
           "data:application/json;base64," + internal::EncodeBase64(std::as_bytes(std::span(text))))
      .Text("Download this case");
  line.Text(fmt::format(
      ". `qverify replay {0}` judges it, and `qverify explain {0}` shows its steps.", name));
  if (found.value("implementations", Node::array()).empty())
    line.Text(" It is the whole layer, with its real weights and input.");
}

}  // namespace qverify::reports
