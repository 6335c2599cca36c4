#include <cstddef>
#include <cstdint>

#include "fuzz/fuzz_operators.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  qverify::FuzzOperators({"requantize"}, {bytes, size});
  return 0;
}
