// Asks the reference how two frameworks round a tie.

#include <cstdlib>
#include <iostream>

#include "optimized/api/api.h"
#include "reference/reference.h"

namespace {

using qverify::Tensor;

int64_t CodeOf(float x, const std::string& profile) {
  const qverify::Case input({.op = "quantize",
                             .attrs = {{"dtype", std::string("int8")}},
                             .inputs = {{"x", *qverify::api::MakeTensor(std::vector{x}, {1})},
                                        {"scale", Tensor::Scalar(1.0F)}}});
  const auto answer = qverify::reference::Expect(input, *qverify::LoadProfile(profile));
  return std::get<qverify::Expectation>(answer).Values().at("y").IntAt(0);
}

}  // namespace

int main() {
  try {
    return CodeOf(2.5F, "tflite") == 3 && CodeOf(2.5F, "onnx") == 2 ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return EXIT_FAILURE;
  }
}
