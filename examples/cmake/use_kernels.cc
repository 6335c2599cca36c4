// Links the kernels alone.

#include <cstdint>
#include <cstdlib>
#include <vector>

#include "optimized/kernels/quantize.h"

namespace kernels = qverify::kernels;

int main() {
  const std::vector<float> x = {0.25F, 0.75F, -100};
  const std::vector<float> scales = {0.5F};
  std::vector<int8_t> y(x.size());
  const auto quantizer = kernels::Quantizer::Create(
      {.layout = kernels::Layout::PerTensor(x.size()), .scales = scales});
  if (!quantizer.ok() || !quantizer->Run(kernels::ViewOf(x), kernels::MutableViewOf(y)).ok())
    return EXIT_FAILURE;
  // Ties go to even by default.
  return y == std::vector<int8_t>{0, 2, -128} ? EXIT_SUCCESS : EXIT_FAILURE;
}
