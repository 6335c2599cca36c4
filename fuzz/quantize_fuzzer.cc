#include <cstddef>
#include <cstdint>

#include "fuzz/fuzz_operators.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  qverify::FuzzOperators({"quantize", "dequantize", "choose_qparams"}, {bytes, size});
  return 0;
}
