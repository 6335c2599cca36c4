#include "properties/operators/weighted/geometry.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "properties/generators/internal/outline.h"

namespace qverify::generators {
namespace {

// A kernel that reaches further is mostly cropped away, or else a loop over all outputs and all
// weights would take billions of steps.
constexpr int64_t kLongestWholeReach = 2048;
constexpr int64_t kLongestPaddedReach = 32;  // Of a forward window, where padding adds outputs.
constexpr double kMostStepsOfPlainLoops = 0x1p26;

// The one way in which a case is large. The rest of it is kept small, so that it stays cheap.
enum class Feature : uint8_t {
  kNone,
  kEqualChannels,
  kInputChannels,
  kOutputChannels,
  kBothChannels,
  kGroups,
  kWidth,
  kHeight,
  kImage,
  kKernel,
  kSquareKernel,
  kSpread,
  kBatch,
  kDeepSum,
};

// For a forward window, the input that it needs at least stands in for the output.
int64_t Uncropped(const ConvExtent& extent) {
  if (extent.is_forward) return std::max(extent.input, extent.span());
  return (extent.input - 1) * extent.stride + extent.span() + extent.output_padding;
}

int64_t Elements(const Geometry& g) {
  return g.batch * g.groups * g.outputs * Uncropped(g.height) * Uncropped(g.width);
}

int64_t Products(const Geometry& g) {
  const int64_t taps = g.height.kernel * g.width.kernel;
  return g.batch * g.height.input * g.width.input * taps * g.groups * g.inputs * g.outputs;
}

// In doubles, since a declared subset can make every factor large.
bool IsTooLarge(const Geometry& g) {
  const auto product = [](std::initializer_list<int64_t> factors) {
    return std::accumulate(factors.begin(), factors.end(), 1.0, std::multiplies<double>());
  };
  const double weights = product({g.groups, g.inputs, g.outputs, g.height.kernel, g.width.kernel});
  const double outputs =
      product({g.batch, g.groups, g.outputs, Uncropped(g.height), Uncropped(g.width)});
  return weights > 0x1p22 || outputs > 0x1p22 ||
         weights * product({g.batch, g.height.input, g.width.input}) > 0x1p29;
}

ConvExtent DrawExtent(Dice& dice) {
  ConvExtent extent;
  extent.input = dice.OneOf({1, 2, 2, 3, 3, 4, 5, 7});
  extent.kernel = dice.OneOf({1, 1, 2, 2, 3, 3, 3, 4, 4, 5});
  extent.stride = dice.Pick<int64_t>({{8, 1}, {8, 2}, {4, 3}, {2, 4}, {1, 5}});
  extent.dilation = dice.Pick<int64_t>({{13, 1}, {5, 2}, {2, 3}, {1, 4}});
  return extent;
}

// Returns the size that must not be trimmed, if it is one that could be.
const int64_t* DrawFeature(Dice& dice, Geometry& g) {
  using enum Feature;
  switch (dice.Pick<Feature>({{26, kNone},
                              {9, kEqualChannels},
                              {13, kInputChannels},
                              {14, kOutputChannels},
                              {8, kBothChannels},
                              {9, kGroups},
                              {12, kWidth},
                              {3, kHeight},
                              {5, kImage},
                              {4, kKernel},
                              {2, kSquareKernel},
                              {4, kSpread},
                              {2, kBatch},
                              {4, kDeepSum}})) {
    case kNone:
      break;
    case kEqualChannels:
      g.outputs = dice.Between(2, 5);
      g.inputs = g.outputs;
      if (!dice.Chance(1, 4)) g.groups = 1;
      break;
    case kInputChannels:
      g.inputs = DrawManyChannels(dice);
      break;
    case kOutputChannels:
      g.outputs = DrawManyChannels(dice);
      g.groups = std::min<int64_t>(g.groups, 2);
      break;
    case kBothChannels:
      g.inputs = DrawNearMultiple(dice, 64);
      g.outputs = dice.Chance(1, 4) ? g.inputs : DrawNearMultiple(dice, 80);
      g.groups = std::min<int64_t>(g.groups, 2);
      break;
    case kGroups:
      g.groups = DrawNearMultiple(dice, 128);
      g.inputs = dice.OneOf({1, 1, 1, 2, 3});
      g.outputs = dice.OneOf({1, 1, 1, 2, 3});
      break;
    case kWidth:
      g.width.input = DrawLength(dice) % 600 + 1;
      g.outputs = std::min<int64_t>(g.outputs, 2);
      return &g.width.input;
    case kHeight:
      g.height.input = DrawNearMultiple(dice, dice.Chance(1, 3) ? 256 : 64);
      return &g.height.input;
    case kImage:
      g.height.input = dice.Between(4, 12);
      g.width.input = dice.Between(6, 18);
      g.outputs = std::min<int64_t>(g.outputs, 2);
      return &g.width.input;
    case kKernel: {
      ConvExtent& extent = dice.Chance(1, 2) ? g.height : g.width;
      extent.kernel = dice.Between(6, 17);
      extent.stride = dice.Between(1, 9);
      return &extent.kernel;
    }
    case kSquareKernel:
      g.height = g.width = {.input = 2, .kernel = dice.Between(5, 9), .stride = g.width.stride};
      g.inputs = g.outputs = g.groups = 1;
      break;
    case kSpread: {
      ConvExtent& extent = dice.Chance(1, 2) ? g.height : g.width;
      int64_t& gap = dice.Chance(1, 2) ? extent.stride : extent.dilation;
      gap = dice.Between(5, 17);
      return &gap;
    }
    case kBatch:
      g.batch = dice.Between(4, 17);
      return &g.batch;
    case kDeepSum:
      // So many terms that a sum of 8-bit products can pass 2^24, where a float32 loses bits.
      g = {.inputs = dice.Between(300, 1100),
           .outputs = dice.Between(1, 2),
           .height = {2, 2},
           .width = {2, 2}};
      break;
  }
  return nullptr;
}

struct Size {
  std::string_view trait;
  int64_t* value;
  bool adds_products;  // As well as outputs.
};

std::vector<Size> SpatialSizes(Geometry& g) {
  return {{"batch", &g.batch, true},
          {"input_h", &g.height.input, true},
          {"input_w", &g.width.input, true},
          {"kernel_h", &g.height.kernel, true},
          {"kernel_w", &g.width.kernel, true},
          {"stride_h", &g.height.stride, false},
          {"stride_w", &g.width.stride, false},
          {"dilation_h", &g.height.dilation, false},
          {"dilation_w", &g.width.dilation, false}};
}

// The layers of real networks, for which kernels have paths of their own.
void DrawFamiliar(Dice& dice, Geometry& g) {
  using KernelAndStride = std::pair<int64_t, int64_t>;
  const auto [kernel, stride] = dice.OneOf<KernelAndStride>({{2, 2},
                                                             {3, 2},
                                                             {4, 2},
                                                             {3, 1},
                                                             {1, 1},
                                                             {2, 2},
                                                             {3, 2},
                                                             {4, 2},
                                                             {5, 2},
                                                             {3, 3},
                                                             {4, 4},
                                                             {8, 4}});
  for (ConvExtent* extent : {&g.height, &g.width}) {
    *extent = {.input = extent->input, .kernel = kernel, .stride = stride};
  }
  if (dice.Chance(1, 3)) g.height.input = g.width.input;
}

void FitChannels(Dice& dice, const Aim& aim, WindowKind kind, Geometry& g) {
  if (kind >= WindowKind::kDepthwise) {
    g.groups = aim.Fit(dice, "input_channels", g.groups);
    if (kind == WindowKind::kPool) return;
    g.outputs = aim.Fit(dice, "depth_multiplier", g.outputs);
    if (g.outputs == 1) g.groups = aim.Fit(dice, "output_channels", g.groups);
    return;
  }
  g.groups = aim.Fit(dice, "groups", g.groups);
  const auto fit = [&](std::string_view of_group, std::string_view of_all, int64_t& channels) {
    channels = aim.Fit(dice, of_group, channels);
    const int64_t all = aim.Fit(dice, of_all, channels * g.groups);
    channels = all % g.groups == 0 ? all / g.groups : all;
  };
  fit("group_inputs", "input_channels", g.inputs);
  fit("group_outputs", "output_channels", g.outputs);
  if (!aim.Wants("equal_channels", "false")) g.outputs = g.inputs;
}

void FitSizes(Dice& dice, const Aim& aim, WindowKind kind, Geometry& g) {
  FitChannels(dice, aim, kind, g);
  for (const Size& size : SpatialSizes(g)) {
    *size.value = aim.Fit(dice, size.trait, *size.value);
    if (size.adds_products) continue;
    const std::string_view largest =
        size.trait.starts_with("stride") ? "max_stride" : "max_dilation";
    *size.value = std::min(*size.value, aim.Fit(dice, largest, *size.value));
  }
}

// Halves spatial sizes at random until the case is cheap enough. One case in 16 may cost more.
void Trim(Dice& dice, const Aim& aim, const int64_t* featured, Geometry& g) {
  const auto budget = dice.Pick<int64_t>({{120, 1}, {7, 5}, {1, 20}});
  // Many channels still need several pixels to fill a register tile.
  const int64_t most_elements = budget * std::clamp<int64_t>(16 * g.groups * g.outputs, 500, 1100);
  const int64_t most_products = budget * 30000;
  while (Elements(g) > most_elements || Products(g) > most_products) {
    std::vector<Size> sizes = SpatialSizes(g);
    std::erase_if(sizes, [&](const Size& size) {
      const bool helps = *size.value > 1 && (size.adds_products || Elements(g) > most_elements);
      return !helps || size.value == featured || !aim.Wants(size.trait, (*size.value + 1) / 2);
    });
    if (sizes.empty()) return;
    int64_t& size = *sizes[dice.Index(sizes.size())].value;
    size = (size + 1) / 2;
  }
}

// No window of a pool may lie wholly on the padding.
void DrawForwardPadding(Dice& dice, WindowKind kind, ConvExtent& extent) {
  const int64_t reach = extent.span() - 1;
  int64_t most = dice.OneOf({int64_t{0}, int64_t{1}, int64_t{2}, reach / 2, reach, reach + 2});
  if (reach > kLongestPaddedReach) most = std::min<int64_t>(most, 2);
  if (kind == WindowKind::kPool) most = std::min(most, reach);
  extent.pad_begin = dice.Between(0, most);
  extent.pad_end = dice.Between(0, most);
}

// Lengthens the input, or if that is not wanted the padding, until a window fits.
void MakeRoomForAWindow(const Aim& aim, bool is_height, ConvExtent& extent) {
  const int64_t missing = extent.span() - extent.input - extent.pad_begin - extent.pad_end;
  if (missing <= 0) return;
  (aim.Wants(is_height ? "input_h" : "input_w", extent.input + missing) ? extent.input
                                                                        : extent.pad_end) +=
      missing;
}

void DrawPadding(Dice& dice, ConvExtent& extent) {
  if (dice.Chance(2, 5)) {
    extent.output_padding = dice.Between(0, std::max(extent.stride, extent.dilation) - 1);
  }
  const int64_t reach = extent.span() - 1;
  if (reach > kLongestWholeReach) {
    const int64_t cropped = Uncropped(extent) - dice.Between(4, 24);
    extent.pad_begin = dice.Chance(3, 4) ? cropped : dice.Between(0, cropped);
    extent.pad_end = cropped - extent.pad_begin;
    return;
  }
  // Padding past the kernel's reach crops whole inputs.
  const int64_t most =
      dice.OneOf({int64_t{0}, int64_t{1}, int64_t{2}, reach, reach + extent.stride});
  const int64_t spare = Uncropped(extent) - 1;
  extent.pad_begin = dice.Between(0, std::min(most, spare));
  extent.pad_end = dice.Between(0, std::min(most, spare - extent.pad_begin));
  if (dice.Chance(1, 2)) std::swap(extent.pad_begin, extent.pad_end);
}

void FitPadding(Dice& dice, const Aim& aim, bool is_height, ConvExtent& extent) {
  const auto fit = [&](std::string_view of_height, std::string_view of_width, int64_t& value) {
    value = aim.Fit(dice, is_height ? of_height : of_width, value, 0);
  };
  fit("padding_top", "padding_left", extent.pad_begin);
  fit("padding_bottom", "padding_right", extent.pad_end);
  fit("output_padding_h", "output_padding_w", extent.output_padding);
  if (!aim.Wants("has_output_padding", "true")) extent.output_padding = 0;
  for (int64_t* padding : {&extent.pad_begin, &extent.pad_end}) {
    *padding = std::min(*padding, aim.Fit(dice, "max_padding", *padding, 0));
  }
}

void DrawPaddings(Dice& dice, const Aim& aim, WindowKind kind, bool familiar, Geometry& g) {
  const std::string_view scheme = aim.Word(
      dice, "padding_scheme",
      {{familiar ? 55 : 93, "other"}, {familiar ? 40 : 6, "same"}, {familiar ? 5 : 1, "valid"}});
  const bool same = !aim.Wants("same_padding", "false") ||
                    (scheme == "same" && aim.Wants("same_padding", "true"));
  const bool symmetric = !same && aim.Flag(dice, "symmetric_padding", familiar ? 80 : 8);
  for (ConvExtent* extent : {&g.height, &g.width}) {
    extent->is_forward ? DrawForwardPadding(dice, kind, *extent) : DrawPadding(dice, *extent);
    if (familiar && extent == &g.width && Uncropped(g.width) >= Uncropped(g.height)) {
      extent->pad_begin = g.height.pad_begin;
      extent->pad_end = g.height.pad_end;
    }
    if (symmetric)
      extent->pad_begin = extent->pad_end = std::min(extent->pad_begin, extent->pad_end);
    if (scheme == "valid") extent->pad_begin = extent->pad_end = 0;
    if (same) PadAsSame(*extent);
    FitPadding(dice, aim, extent == &g.height, *extent);
    if (extent->is_forward) MakeRoomForAWindow(aim, extent == &g.height, *extent);
  }
}

// A plain geometry with exactly that many outputs.
Geometry DrawWithElements(Dice& dice, int64_t elements) {
  Geometry g;
  g.inputs = dice.Between(1, 4);
  g.outputs = DrawDivisor(dice, elements);
  g.height.input = DrawDivisor(dice, elements / g.outputs);
  g.width.input = elements / g.outputs / g.height.input;
  return g;
}

// A layer of a decoder with at least that many outputs, which doubles an image.
Geometry DrawRealLayer(Dice& dice, int64_t elements) {
  constexpr int64_t kMostProducts = int64_t{1} << 23;
  Geometry g = {.batch = dice.OneOf({1, 1, 2}), .outputs = dice.OneOf({3, 8, 16, 21, 32})};
  const int64_t kernel = dice.Between(2, 4);
  const int64_t pixels = elements / (4 * g.batch * g.outputs) + 1;
  const auto side = static_cast<int64_t>(std::sqrt(static_cast<double>(pixels))) + 1;
  g.height = g.width = {.input = side + 1, .kernel = kernel, .stride = 2};
  g.inputs = std::clamp<int64_t>(kMostProducts / Products(g), 1, dice.OneOf({16, 32, 64}));
  return g;
}

// A layer of an encoder with at least that many outputs.
Geometry DrawForwardLayer(Dice& dice, WindowKind kind, int64_t elements) {
  constexpr int64_t kMostProducts = int64_t{1} << 21;
  Geometry g = {.outputs = dice.OneOf({3, 8, 16, 24, 32})};
  const int64_t kernel = kind == WindowKind::kPlain ? dice.OneOf({1, 1, 3}) : dice.OneOf({3, 3, 2});
  const int64_t stride = dice.OneOf({1, 1, 2});
  const int64_t pixels = elements / g.outputs + 1;
  const auto side = static_cast<int64_t>(std::sqrt(static_cast<double>(pixels)));
  g.height = {.input = (side - 1) * stride + kernel, .kernel = kernel, .stride = stride};
  g.width = {.input = pixels / side * stride + kernel, .kernel = kernel, .stride = stride};
  g.inputs = std::clamp<int64_t>(kMostProducts / Products(g), 1, dice.OneOf({3, 16, 32}));
  if (kind != WindowKind::kPlain) g = {.inputs = g.outputs, .height = g.height, .width = g.width};
  return g;
}

// Makes forward windows of what was drawn as a transposed convolution. The input is the longer side
// there, and a depthwise layer has its many channels as groups.
void TurnForward(Dice& dice, WindowKind kind, bool is_free, Geometry& g) {
  for (ConvExtent* extent : {&g.height, &g.width}) {
    extent->is_forward = true;
    if (kind == WindowKind::kPool) extent->dilation = 1;
    if (is_free && dice.Chance(3, 4))
      extent->input += dice.Between(0, extent->span() + extent->stride);
  }
  if (kind == WindowKind::kPlain) return;
  constexpr int64_t kLargestUsualMultiplier = 9;
  if (g.outputs > kLargestUsualMultiplier && !dice.Chance(1, 4))
    g.inputs = std::exchange(g.outputs, 1);
  g.groups = std::max(g.groups, std::exchange(g.inputs, 1));
  if (kind == WindowKind::kPool || dice.Chance(3, 5)) g.outputs = 1;
}

// One output pixel, for which a matrix library has a routine of its own.
Geometry DrawOnePixel(Dice& dice) {
  Geometry g = {.inputs = dice.Between(1, 20), .outputs = dice.Between(2, 20)};
  g.height.input = g.height.kernel = dice.Between(1, 3);
  g.width.input = g.width.kernel = dice.Between(1, 3);
  return g;
}

// Leaves few channels beside the planned size, which FitSizes() sets. Trim() sees to the rest.
const int64_t* MakeRoom(const PlannedSize& planned, Geometry& g) {
  constexpr int64_t kLargestWithCompany = 300;
  const int64_t most = planned.value <= kLargestWithCompany ? 3 : 1;
  g.groups = 1;
  g.inputs = std::min(g.inputs, most);
  // One sum alone may be clamped, or hide its error in the rounding.
  g.outputs = planned.trait == "group_inputs" ? 3 : std::min(g.outputs, most);
  for (ConvExtent* extent : {&g.height, &g.width})
    extent->input = std::max<int64_t>(extent->input, 2);
  for (const Size& size : SpatialSizes(g)) {
    if (size.trait == planned.trait) return size.value;
  }
  return nullptr;
}

bool IsSlowInPlainLoops(const Geometry& g) {
  const auto steps = [](const ConvExtent& extent) {
    const int64_t padding = extent.pad_begin + extent.pad_end;
    const int64_t outputs = extent.is_forward
                                ? (extent.input + padding - extent.span()) / extent.stride + 1
                                : Uncropped(extent) - padding;
    return static_cast<double>(outputs * extent.kernel);
  };
  return static_cast<double>(g.batch * g.groups * g.inputs * g.outputs) * steps(g.height) *
             steps(g.width) >
         kMostStepsOfPlainLoops;
}

// A stride shows only in a second window.
void ShowStride(const int64_t* featured, Geometry& g) {
  for (ConvExtent* extent : {&g.height, &g.width}) {
    if (featured == &extent->stride) extent->input = extent->stride + extent->span();
  }
}

}  // namespace

std::optional<Geometry> DrawGeometry(Dice& dice, const Aim& aim, WindowKind kind) {
  const bool is_forward = kind != WindowKind::kTransposed;
  if (const auto elements = aim.Boundary(dice, "elements")) {
    Geometry plain = DrawWithElements(dice, *elements);
    if (kind >= WindowKind::kDepthwise)
      plain = {.groups = plain.outputs, .height = plain.height, .width = plain.width};
    return plain;
  }
  if (kind == WindowKind::kPlain && aim.Boundary(dice, "rows") == 1) return DrawOnePixel(dice);
  Geometry g;
  g.batch = dice.Pick<int64_t>({{14, 1}, {5, 2}, {1, 3}});
  g.groups = dice.Pick<int64_t>({{13, 1}, {4, 2}, {2, 3}, {1, 4}});
  g.inputs = dice.OneOf({1, 1, 2, 2, 3, 4, 5, 8});
  g.outputs = dice.OneOf({1, 1, 2, 2, 3, 4, 5, 9});
  g.height = DrawExtent(dice);
  g.width = DrawExtent(dice);
  const bool familiar = dice.Chance(1, 6);
  if (familiar) DrawFamiliar(dice, g);
  const int64_t* featured = nullptr;
  const bool is_real_layer = aim.planned().trait == "elements";
  if (is_real_layer) {
    g = is_forward ? DrawForwardLayer(dice, kind, aim.planned().value)
                   : DrawRealLayer(dice, aim.planned().value);
  } else if (aim.is_planned()) {
    featured = MakeRoom(aim.planned(), g);
  } else if (const auto groups = aim.Boundary(dice, "groups")) {
    g.groups = *groups;
    g.outputs = std::min<int64_t>(g.outputs, 2);
  } else if (const auto channels = aim.Boundary(dice, "channels")) {
    g.groups = 1;
    g.outputs = *channels;
  } else {
    featured = DrawFeature(dice, g);
  }
  if (is_forward) TurnForward(dice, kind, /*is_free=*/!is_real_layer, g);
  FitSizes(dice, aim, kind, g);
  if (!is_real_layer) Trim(dice, aim, featured, g);
  if (is_forward) ShowStride(featured, g);
  if (!aim.Wants("square_kernel", "false")) g.width.kernel = g.height.kernel;
  if (!aim.Wants("square_strides", "false")) g.width.stride = g.height.stride;
  if (const auto pixels = aim.Boundary(dice, "input_pixels")) {
    g.height.input = DrawDivisor(dice, *pixels);
    g.width.input = *pixels / g.height.input;
  }
  if (IsTooLarge(g)) return std::nullopt;
  DrawPaddings(dice, aim, kind, familiar || is_real_layer, g);
  if (aim.is_planned() && IsSlowInPlainLoops(g)) return std::nullopt;
  return g;
}

void PadAsSame(ConvExtent& extent) {
  // How many inputs the last window of a forward convolution may start at.
  const int64_t last = extent.is_forward ? (extent.input - 1) % extent.stride + 1 : extent.stride;
  const int64_t excess = extent.span() - last;
  extent.output_padding = extent.is_forward ? 0 : std::max<int64_t>(-excess, 0);
  extent.pad_begin = std::max<int64_t>(excess, 0) / 2;
  extent.pad_end = std::max<int64_t>(excess, 0) - extent.pad_begin;
}

int64_t DrawManyChannels(Dice& dice) {
  if (dice.Chance(1, 12)) return dice.OneOf({256, 257, 300, 511, 513, 1025});
  return dice.Chance(1, 3) ? dice.Between(5, 140) : DrawNearMultiple(dice, 192);
}

Shape InLayout(std::string_view layout, std::string_view letters, const Shape& extents) {
  Shape shape;
  for (const char letter : layout) shape.push_back(extents[letters.find(letter)]);
  return shape;
}

WindowKind WindowKindOf(const Operator& op) {
  if (op.name == "conv2d_transpose") return WindowKind::kTransposed;
  if (op.name == "conv2d") return WindowKind::kPlain;
  return op.name == "depthwise_conv2d" ? WindowKind::kDepthwise : WindowKind::kPool;
}

}  // namespace qverify::generators
