// Elements of HTML and SVG. The page is built as a tree, so no text can become markup.
#pragma once

#include <pugixml.hpp>
#include <string>
#include <string_view>

#include "reports/page.h"

namespace qverify::reports {

class Element {
 public:
  explicit Element(pugi::xml_node node) : node_(node) {}

  // Returns the new child.
  Element Add(const char* name, std::string_view style = "") const;

  // These return the element itself.
  Element Text(std::string_view text) const;
  Element Set(const char* attribute, std::string_view value) const;
  Element Set(const char* attribute, double value) const;

  Element Rectangle(std::string_view style, double x, double y, double width, double height) const;
  Element Segment(std::string_view style, double x1, double y1, double x2, double y2) const;
  // `style` has "start", "middle" or "end" for its alignment.
  Element Label(std::string_view style, double x, double y, std::string_view text) const;
  void Tooltip(std::string_view text) const { Add("title").Text(text); }

  // Adds a figure with its caption, and returns its drawing.
  Element Drawing(std::string_view caption, double width, double height) const;
  // Adds a heading, and returns a place where figures flow side by side.
  Element Gallery(std::string_view heading, std::string_view explanation) const;

 private:
  pugi::xml_node node_;
};

std::string_view StyleOf(Tone tone);

// Each adds nothing if the node lacks its data. page.h says which node each takes.
void DrawMatrix(const Node& report, Element parent);
void DrawErrors(const Node& report, Element parent);
void DrawThroughput(const Node& report, Element parent);
void DrawHeadroom(const Node& report, Element parent);
void DrawMismatches(const Node& found, Element parent);
void DrawComparison(const Node& comparison, Element parent);
void DrawOrigins(const Node& report, Element parent);
void DrawDownload(const Node& found, Element parent);

}  // namespace qverify::reports
