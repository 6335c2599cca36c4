/* TensorFlow Lite's requantization, from int32 to int8, as a qverify plug-in.
 *
 *   cc -std=c99 -O2 -shared -fPIC kernel.c -o libkernel.so && qverify check */

#include "qverify.h"

/* x * multiplier * 2^(shift - 31), rounded twice: ties up, and then ties away from zero. */
static int64_t scale(int64_t x, int64_t multiplier, int64_t shift) {
  if (x == 0) return 0;
  const int64_t shifted = shift > 0 ? x * ((int64_t)1 << shift) : x;
  const int64_t high = (shifted * multiplier + (1 << 30)) >> 31;
  if (shift >= 0) return high;
  const int64_t half = (int64_t)1 << (-shift - 1);
  return high < 0 ? -((half - high) >> -shift) : (high + half) >> -shift;
}

int32_t qv_abi_version(void) { return QV_ABI_VERSION; }

/* qverify.toml declares what this takes. It could return QV_UNSUPPORTED for the rest instead. */
int32_t qv_run(const qv_case* c, const char** why) {
  if (qv_input(c, "multiplier") == NULL) {
    *why = "this kernel needs a fixed-point profile";
    return QV_UNSUPPORTED;
  }
  const int32_t* x = (const int32_t*)qv_input(c, "x")->data;
  const int64_t input_zero = qv_int_at(qv_input(c, "input_zero_point"), 0);
  const int64_t output_zero = qv_int_at(qv_input(c, "output_zero_point"), 0);
  const int64_t multiplier = qv_int_at(qv_input(c, "multiplier"), 0);
  const int64_t shift = qv_int_at(qv_input(c, "shift"), 0);
  const int64_t qmin = qv_attribute(c, "qmin")->ints[0];
  const int64_t qmax = qv_attribute(c, "qmax")->ints[0];
  int8_t* y = (int8_t*)c->outputs[0].data;

  for (int64_t i = 0; i < c->outputs[0].count; ++i) {
    int64_t level = scale(x[i] - input_zero, multiplier, shift) + output_zero;
    if (level < qmin) level = qmin;
    if (level > qmax) level = qmax;
    y[i] = (int8_t)level;
  }
  return QV_OK;
}
