/* Dequantization through a scratch buffer, which it overruns by one byte for some lengths. Its
 * answers are right, so only a sanitizer can tell. */

#include <stdlib.h>

#include "qverify.h"

enum { kBlock = 8 };

int32_t qv_abi_version(void) { return QV_ABI_VERSION; }

int32_t qv_run(const qv_case* c, const char** why) {
  const int8_t* x = (const int8_t*)qv_input(c, "x")->data;
  const float scale = *(const float*)qv_input(c, "scale")->data;
  const int64_t zero_point = qv_int_at(qv_input(c, "zero_point"), 0);
  const int64_t count = c->outputs[0].count;
  float* y = (float*)c->outputs[0].data;
  if (count == 0) return QV_OK;

  int8_t* scratch = (int8_t*)malloc((size_t)count);
  if (scratch == NULL) {
    *why = "out of memory";
    return QV_UNSUPPORTED;
  }
  for (int64_t i = 0; i < count; ++i) scratch[i] = x[i];
  /* The bug: it pads a last block that is one short. */
  if (count % kBlock == kBlock - 1) scratch[count] = 0;
  for (int64_t i = 0; i < count; ++i) y[i] = (float)(scratch[i] - zero_point) * scale;
  free(scratch);
  return QV_OK;
}
