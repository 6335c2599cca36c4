#include "properties/model/reinterpretation.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/input_error.h"
#include "core/support/text.h"
#include "properties/generators/internal/tensor_edits.h"

namespace qverify::model {
namespace {

using Layout = Reinterpretation::Layout;
using Codes = Reinterpretation::Codes;

constexpr std::string_view kAxisLetters = "abcdef";

bool HasLayouts(const Shape& shape) {
  return 3 <= shape.size() && shape.size() <= kAxisLetters.size();
}

// Puts the axes, as the model has them, in the order of the dump.
template <class Axes>
Axes AsDumped(Axes axes, Layout layout) {
  if (layout == Layout::kChannelsFirst) std::rotate(axes.begin() + 1, axes.end() - 1, axes.end());
  if (layout == Layout::kChannelsLast) std::rotate(axes.begin() + 1, axes.begin() + 2, axes.end());
  return axes;
}

// `dumped` has the dump's own shape.
Tensor InModelOrder(const Tensor& dumped, Layout layout) {
  const std::string axes(kAxisLetters.substr(0, dumped.rank()));
  return generators::Transposed(dumped, AsDumped(axes, layout), axes);
}

Tensor WithBytes(const Tensor& tensor, DType dtype, std::byte flipped_bits) {
  std::vector<std::byte> bytes(tensor.bytes().begin(), tensor.bytes().end());
  for (std::byte& byte : bytes) byte ^= flipped_bits;
  return {dtype, tensor.shape(), std::move(bytes)};
}

// An array of the other 8-bit type keeps its bits, as bare bytes would. Whether it has an offset
// too is for its values to show.
Tensor ReadAs(const ArrayFile& array, const ModelTensor& tensor) {
  const std::optional<DType> dtype = tensor.dtype;
  const std::optional<DType> other = dtype ? OtherByteType(*dtype) : std::nullopt;
  if (!other || array.is_bare()) return array.Read(dtype, ElementsOf(tensor));
  const auto read_other = [&] { return WithBytes(array.Read(other), *dtype, std::byte{0}); };
  if (array.StoredType() == other) return read_other();
  try {
    return array.Read(dtype);
  } catch (const InputError& error) {
    try {
      return read_other();
    } catch (const InputError&) {
      throw InputError(
          fmt::format("{}; the dump must hold the codes, not dequantized values", error.what()));
    }
  }
}

Shape WithoutOnes(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

// The shape that the pattern gives to so many elements. An open batch is 1 if anything else is
// open.
std::optional<Shape> Solved(Shape pattern, size_t elements) {
  if (std::ranges::count(pattern, kOpenExtent) > 1 && pattern.front() == kOpenExtent)
    pattern.front() = 1;
  if (std::ranges::count(pattern, kOpenExtent) > 1) return std::nullopt;
  if (const auto open = std::ranges::find(pattern, kOpenExtent); open != pattern.end()) {
    *open = 1;
    *open = static_cast<int64_t>(elements / std::max<size_t>(ElementCount(pattern), 1));
  }
  return ElementCount(pattern) == elements ? std::optional(pattern) : std::nullopt;
}

std::optional<Tensor> Shaped(const Tensor& tensor, const Shape& pattern) {
  const std::optional<Shape> shape = FittedShape(tensor.shape(), pattern);
  return shape ? std::optional(tensor.Reshaped(*shape)) : std::nullopt;
}

Loaded Fitted(const Tensor& tensor, const Shape& pattern, const std::string& name) {
  if (std::optional<Tensor> shaped = Shaped(tensor, pattern)) return {*std::move(shaped)};
  for (const Layout layout : {Layout::kChannelsFirst, Layout::kChannelsLast}) {
    if (!HasLayouts(pattern)) break;
    if (const std::optional<Tensor> shaped = Shaped(tensor, AsDumped(pattern, layout))) {
      return {InModelOrder(*shaped, layout),
              fmt::format("{} {}: its shape is {}, not {}", Quoted(name),
                          Reinterpretation{layout}.Fault(), ShapeText(tensor.shape()),
                          PatternText(pattern))};
    }
  }
  // An elementwise layer may well do without the shape.
  if (tensor.rank() == 1 && std::ranges::count(pattern | std::views::drop(1), kOpenExtent) > 1)
    return {tensor};
  throw InputError(fmt::format("holds {} {}, but the tensor {} has shape {}", Name(tensor.dtype()),
                               ShapeText(tensor.shape()), Quoted(name), PatternText(pattern)));
}

}  // namespace

std::optional<Shape> FittedShape(const Shape& shape, const Shape& pattern) {
  if (Meets(shape, pattern)) return shape;
  Shape batched = shape;
  batched.insert(batched.begin(), 1);
  if (shape.size() > 1 && Meets(batched, pattern)) return batched;
  std::optional<Shape> solved = Solved(pattern, ElementCount(shape));
  const Shape extents = WithoutOnes(shape);
  if (solved && (extents.size() <= 1 || extents == WithoutOnes(*solved))) return solved;
  return std::nullopt;
}

std::optional<DType> OtherByteType(DType dtype) {
  if (Bits(dtype) != 8) return std::nullopt;
  return dtype == DType::kInt8 ? DType::kUInt8 : DType::kInt8;
}

Tensor Reinterpretation::Apply(const Tensor& dumped) const {
  Tensor tensor = dumped;
  if (layout != Layout::kSame)
    tensor = InModelOrder(tensor.Reshaped(AsDumped(tensor.shape(), layout)), layout);
  if (codes == Codes::kSame) return tensor;
  // Adding 128 to a byte flips its top bit.
  return WithBytes(tensor,
                   codes == Codes::kOffset ? tensor.dtype() : *OtherByteType(tensor.dtype()),
                   std::byte{0x80});
}

std::string Reinterpretation::Fault() const {
  std::string fault;
  if (layout == Layout::kChannelsFirst) fault = "has a swapped layout (NCHW for NHWC)";
  if (layout == Layout::kChannelsLast) fault = "has a swapped layout (NHWC for NCHW)";
  if (codes == Codes::kSame) return fault;
  return fault + (fault.empty() ? "has" : " and") + " an offset of 128 (int8 against uint8)";
}

std::vector<Reinterpretation> ReinterpretationsOf(const Tensor& dumped, bool type_is_guessed) {
  std::vector<Reinterpretation> readings;
  for (const Layout layout : {Layout::kSame, Layout::kChannelsFirst, Layout::kChannelsLast}) {
    if (layout != Layout::kSame && !HasLayouts(dumped.shape())) break;
    readings.push_back({layout});
    if (Bits(dumped.dtype()) != 8) continue;
    readings.push_back({layout, Codes::kOffset});
    if (type_is_guessed) readings.push_back({layout, Codes::kOtherType});
  }
  return readings;
}

std::optional<size_t> ElementsOf(const ModelTensor& tensor) {
  if (!IsFixed(tensor.shape)) return std::nullopt;
  return Within(Quoted(tensor.name), [&] { return ElementCount(tensor.shape.value()); });
}

std::optional<Loaded> Load(const Dump& dump, const ModelTensor& tensor) {
  const auto found = dump.arrays.find(tensor.name);
  if (found == dump.arrays.end()) return std::nullopt;
  const Tensor stored = ReadAs(found->second, tensor);
  if (!tensor.shape) return Loaded{stored};
  return Within(found->second.where(), [&] { return Fitted(stored, *tensor.shape, tensor.name); });
}

}  // namespace qverify::model
