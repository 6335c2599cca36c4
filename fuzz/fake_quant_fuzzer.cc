#include <cstddef>
#include <cstdint>

#include "fuzz/fuzz_operators.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  qverify::FuzzOperators(
      {"fake_quant", "fake_quant_grad", "fake_quant_min_max", "fake_quant_min_max_grad"},
      {bytes, size});
  return 0;
}
