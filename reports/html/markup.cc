#include "reports/html/markup.h"

#include <array>
#include <cmath>

#include "core/support/text.h"

namespace qverify::reports {

Element Element::Add(const char* name, std::string_view style) const {
  const Element child(pugi::xml_node(node_).append_child(name));
  return style.empty() ? child : child.Set("class", style);
}

Element Element::Text(std::string_view text) const {
  pugi::xml_node(node_).append_child(pugi::node_pcdata).set_value(Printable(text));
  return *this;
}

Element Element::Set(const char* attribute, std::string_view value) const {
  pugi::xml_node(node_).append_attribute(attribute) = Printable(value);
  return *this;
}

Element Element::Set(const char* attribute, double value) const {
  return Set(attribute, fmt::format("{:.5g}", std::isfinite(value) ? value : 0));
}

Element Element::Rectangle(std::string_view style, double x, double y, double width,
                           double height) const {
  return Add("rect", style).Set("x", x).Set("y", y).Set("width", width).Set("height", height);
}

Element Element::Segment(std::string_view style, double x1, double y1, double x2, double y2) const {
  return Add("line", style).Set("x1", x1).Set("y1", y1).Set("x2", x2).Set("y2", y2);
}

Element Element::Label(std::string_view style, double x, double y, std::string_view text) const {
  return Add("text", style).Set("x", x).Set("y", y).Text(text);
}

Element Element::Drawing(std::string_view caption, double width, double height) const {
  const Element figure = Add("figure");
  figure.Add("figcaption").Text(caption);
  return figure.Add("svg")
      .Set("role", "img")
      .Set("aria-label", caption)
      .Set("width", width)
      .Set("viewBox", fmt::format("0 0 {} {}", width, height));
}

Element Element::Gallery(std::string_view heading, std::string_view explanation) const {
  Add("h2").Text(heading);
  Add("p", "aside").Text(explanation);
  return Add("div", "gallery");
}

std::string_view StyleOf(Tone tone) {
  constexpr std::array<std::string_view, 4> kStyles = {"", "good", "bad", "doubtful"};
  return kStyles[static_cast<size_t>(tone)];
}

}  // namespace qverify::reports
