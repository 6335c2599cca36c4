// What the places of a case's first output mean.

#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/case.h"

namespace qverify::diagnosis {

// A way to count through the output: its rows, say, or all its elements.
struct OutputAxis {
  enum class Drawn : uint8_t { kNot, kAsStrip, kDown, kAcross };

  std::string_view name;  // In the plural.
  int64_t extent = 1;
  size_t step = 1;  // Between neighbours, in elements.
  Drawn drawn = Drawn::kNot;
  // The phase of a place is (place + offset) mod period. Without a stride, there is one phase.
  int64_t period = 1;
  int64_t offset = 0;

  int64_t PlaceOf(size_t index) const { return static_cast<int64_t>(index / step) % extent; }
};

// Counts along one axis of a tensor of that shape.
OutputAxis Along(std::string_view name, const Shape& shape, size_t axis, OutputAxis::Drawn drawn);

// The same axes, in the same order, for every case of an operator.
std::vector<OutputAxis> AxesOf(const Case& input);

// A part of the output that only its operator can name.
struct Landmark {
  std::string_view text;  // It follows "the wrong elements are all".
  std::function<bool(size_t index)> contains;
};

// The same ones, in the same order, for every case of an operator. They refer to the case.
std::vector<Landmark> LandmarksOf(const Case& input);

}  // namespace qverify::diagnosis
