// The reader of each format, and what they share.

#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "core/implementation.h"
#include "core/input_error.h"
#include "core/model.h"

namespace qverify::internal {

// These throw InputError, without the file's name.
Model ReadTflite(std::string_view bytes, const DumpedTensors& dumped = {});
Model ReadOnnx(std::string_view bytes, const std::filesystem::path& path,
               const Implementation& reference, const DumpedTensors& dumped = {});

// Thrown for a layer that no case describes.
struct NotCovered {
  std::string why;
};

// Thrown where a file, rather than one layer, is at fault.
struct Unreadable {
  std::string why;
};

inline constexpr std::string_view kOtherKind = "qverify has no such operator for models";
inline constexpr std::string_view kOnlyMovesData = "it only moves data";

// Lets `describe` fill in a covered layer, and validates its case. After NotCovered or InputError
// the layer stays as it was, with that reason, so that one odd layer does not cost the others.
// Unreadable becomes an InputError.
void TryToCover(Layer& layer, const DumpedTensors& dumped,
                const std::function<void(Layer&)>& describe);

// Calls `read`, and turns an InputError into Unreadable.
template <class Read>
auto FromFile(const std::string& what, const Read& read) {
  try {
    return Within(what, read);
  } catch (const InputError& error) {
    throw Unreadable{error.what()};
  }
}

// Absent without a dump. Throws Unreadable.
std::optional<Tensor> Dumped(const DumpedTensors& dumped, const ModelTensor& tensor);

// Gives the layer a case that is the same for any x.
void SetCase(Layer& layer, CaseData without_x);

// A vector of one entry becomes a scalar.
Tensor ScalarIfSingle(const Tensor& parameter);

// The shape to run a layer on where not even the rank is known.
inline Shape ShapeIfUnknown() { return {1024}; }

}  // namespace qverify::internal
