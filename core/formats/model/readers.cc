#include "core/formats/model/readers.h"

#include <fmt/format.h>

#include <utility>

#include "core/input_error.h"

namespace qverify::internal {

void TryToCover(Layer& layer, const std::function<void(Layer&)>& describe) {
  Within(fmt::format("{} ({})", layer.name, layer.kind), [&] {
    try {
      Layer covered = layer;
      describe(covered);
      const Case usual = covered.UsualCase();
      covered.op = usual.data().op;
      covered.outputs.front().dtype = usual.outputs().front().dtype;
      layer = std::move(covered);
    } catch (const NotCovered& other) {
      layer.not_covered = other.why;
    }
  });
}

void SetCase(Layer& layer, CaseData without_x) {
  layer.bind = [without_x = std::move(without_x)](const Tensor& x) {
    CaseData data = without_x;
    data.inputs["x"] = x;
    return data;
  };
}

Tensor Unpack(DType dtype, const Shape& shape, std::string_view bytes) {
  const size_t count = ElementCount(shape);
  const int bits = Bits(dtype);
  const size_t needed = (count * bits + 7) / 8;
  if (bytes.size() != needed) {
    throw InputError(fmt::format("{} of shape {} needs {} bytes, but there are {}", Name(dtype),
                                 ShapeText(shape), needed, bytes.size()));
  }
  const auto* stored = reinterpret_cast<const std::byte*>(bytes.data());
  if (bits >= 8) return {dtype, shape, {stored, stored + needed}};

  std::vector<std::byte> wide(count);
  const int64_t largest = RangeOf(dtype).max;
  for (size_t i = 0; i < count; ++i) {
    const int code = std::to_integer<int>(stored[i * bits / 8] >> (i * bits % 8)) % (1 << bits);
    wide[i] = static_cast<std::byte>(code > largest ? code - (1 << bits) : code);
  }
  return {dtype, shape, std::move(wide)};
}

Tensor ScalarIfSingle(const Tensor& parameter) {
  return parameter.size() == 1 ? parameter.Reshaped({}) : parameter;
}

}  // namespace qverify::internal
