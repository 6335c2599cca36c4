// The reader of each format, and what they share.

#ifndef QVERIFY_CORE_FORMATS_MODEL_READERS_H_
#define QVERIFY_CORE_FORMATS_MODEL_READERS_H_

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "core/implementation.h"
#include "core/model.h"

namespace qverify::internal {

// These throw InputError, without the file's name.
Model ReadTflite(std::string_view bytes);
Model ReadOnnx(std::string_view bytes, const std::filesystem::path& path,
               const Implementation& reference);

// Thrown for a layer that is sound, but that no case describes.
struct NotCovered {
  std::string why;
};

inline constexpr std::string_view kOtherKind = "qverify has no such operator";

// Lets `describe` fill in a covered layer, and validates its case. If it throws NotCovered, the
// layer stays as it was, with that reason.
void TryToCover(Layer& layer, const std::function<void(Layer&)>& describe);

// Gives the layer a case that is the same for any x.
void SetCase(Layer& layer, CaseData without_x);

// A tensor as models store it: little-endian, and with types under 8 bits packed, the first element
// in the lowest bits. Throws InputError if the size is wrong.
Tensor Unpack(DType dtype, const Shape& shape, std::string_view bytes);

// A vector of one entry becomes a scalar.
Tensor ScalarIfSingle(const Tensor& parameter);

}  // namespace qverify::internal

#endif  // QVERIFY_CORE_FORMATS_MODEL_READERS_H_
