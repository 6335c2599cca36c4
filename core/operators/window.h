// The geometry that convolutions and pools share.

#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "core/tensor.h"

namespace qverify {

class Validator;

// The height or the width. Tap k joins position i on the strided side, which is the output unless
// the convolution is transposed, with i * stride + k * dilation - pad_begin on the other.
struct ConvExtent {
  // From the first tap to the last.
  int64_t span() const { return dilation * (kernel - 1) + 1; }
  // The output that a tap takes an input to, and the reverse. Either is -1 if there is none.
  int64_t Landing(int64_t from_input, int64_t tap) const;
  int64_t Source(int64_t of_output, int64_t tap) const;

  int64_t input = 1;
  int64_t kernel = 1;
  int64_t output = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_begin = 0;
  int64_t pad_end = 0;
  int64_t output_padding = 0;
  bool is_forward = false;  // As in a pool, or a convolution that is not transposed.
};

// Images of `input_channels`, and the windows on them.
struct Windows {
  // The (n, c, h, w) of an element of an output with that many channels.
  std::array<int64_t, 4> PlaceOf(size_t index, int64_t channels) const;
  Shape OutputShape(int64_t channels) const;

  int64_t batch = 1;
  int64_t input_channels = 1;  // Of all groups.
  ConvExtent height;
  ConvExtent width;
  std::string data_layout;  // "NCHW" or "NHWC".
  std::string out_layout;   // Likewise.
};

// With tensors of at most 2^28 elements, no formula of the geometry can then overflow.
inline constexpr int64_t kLargestAttr = RangeOf(DType::kInt32).max;

// An input of codes with four positive extents.
const Tensor& ReadImages(const Validator& in, std::string_view name);

// Reads the layout, and the batch, channels, height and width of x.
void ReadImageSizes(Validator& in, Windows& windows);

// Reads "strides" and "padding". It needs the kernel and the dilation. A forward window gets its
// output's size.
void ReadStridesAndPadding(Validator& in, Windows& windows);

// How far apart the neighbours along each of `letters` lie, in a tensor whose own order is
// `layout`.
std::array<int64_t, 4> StepsOf(const Shape& shape, std::string_view layout,
                               std::string_view letters);

}  // namespace qverify
