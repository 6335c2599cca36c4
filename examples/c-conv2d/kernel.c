/* An int8 convolution with scratch, as CMSIS-NN computes it, as a qverify plug-in.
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

/* Copies the window of one output pixel, less the zero point. The padding becomes 0. */
static void gather(const qv_case* c, int64_t pixel, int16_t* window) {
  const qv_tensor* x = qv_input(c, "x");
  const int64_t* kernel = qv_input(c, "w")->shape;
  const int64_t* out = c->outputs[0].shape;
  const int64_t* strides = qv_attribute(c, "strides")->ints;
  const int64_t* padding = qv_attribute(c, "padding")->ints;
  const int64_t zero = qv_int_at(qv_input(c, "input_zero_point"), 0);
  for (int64_t tap = 0; tap < kernel[1] * kernel[2]; ++tap) {
    const int64_t row = pixel / out[2] % out[1] * strides[0] + tap / kernel[2] - padding[0];
    const int64_t column = pixel % out[2] * strides[1] + tap % kernel[2] - padding[1];
    const int is_inside = row >= 0 && row < x->shape[1] && column >= 0 && column < x->shape[2];
    const int64_t first =
        ((pixel / out[2] / out[1] * x->shape[1] + row) * x->shape[2] + column) * kernel[3];
    for (int64_t i = 0; i < kernel[3]; ++i)
      *window++ = (int16_t)(is_inside ? qv_int_at(x, first + i) - zero : 0);
  }
}

int32_t qv_abi_version(void) { return QV_ABI_VERSION; }

/* qverify.toml declares what this takes. It could return QV_UNSUPPORTED for the rest instead. */
int32_t qv_run(const qv_case* c, const char** why) {
  const qv_tensor* w = qv_input(c, "w");
  const qv_tensor* bias = qv_input(c, "bias");
  const qv_tensor* multiplier = qv_input(c, "multiplier");
  const qv_tensor* shift = qv_input(c, "shift");
  const int64_t channels = w->shape[0];
  const int64_t terms = w->count / channels;
  /* qverify guards this buffer, so a size that is too small is caught. */
  int16_t* window = (int16_t*)qv_scratch(c, (size_t)terms * sizeof(int16_t));
  if (multiplier == NULL || window == NULL) {
    *why = "this kernel needs a fixed-point profile, and its scratch";
    return QV_UNSUPPORTED;
  }
  const int64_t output_zero = qv_int_at(qv_input(c, "output_zero_point"), 0);
  const int64_t qmin = qv_attribute(c, "qmin")->ints[0];
  const int64_t qmax = qv_attribute(c, "qmax")->ints[0];
  int8_t* y = (int8_t*)c->outputs[0].data;

  for (int64_t i = 0; i < c->outputs[0].count; ++i) {
    const int64_t channel = i % channels;
    if (channel == 0) gather(c, i / channels, window);
    int64_t sum = bias != NULL ? qv_int_at(bias, channel) : 0;
    for (int64_t k = 0; k < terms; ++k) sum += window[k] * qv_int_at(w, channel * terms + k);
    int64_t level =
        scale(sum, qv_int_at(multiplier, channel), qv_int_at(shift, channel)) + output_zero;
    if (level < qmin) level = qmin;
    if (level > qmax) level = qmax;
    y[i] = (int8_t)level;
  }
  return QV_OK;
}
