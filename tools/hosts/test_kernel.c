/* A plug-in for the tests: dequantize from int8 to float32, with the mischief that FAULT names. */

#include <stdio.h>
#include <stdlib.h>

#include "qverify.h"

#ifndef FAULT
#define FAULT "none"
#endif

static int is(const char* fault) { return strcmp(FAULT, fault) == 0; }

int32_t qv_abi_version(void) { return is("version") ? 2 : QV_ABI_VERSION; }

static void use_scratch(const qv_case* c, int64_t count) {
  if (strncmp(FAULT, "scratch", 7) != 0) return;
  volatile uint8_t* bytes = (uint8_t*)qv_scratch(c, (size_t)count);
  if (bytes == NULL) return;
  if (is("scratch_unset") && bytes[0] == 0x5A) ((float*)c->outputs[0].data)[0] = 1234567;
  for (int64_t i = 0; i < count; ++i) bytes[i] = 0;
  if (count < 5) return;
  if (is("scratch_write_past")) bytes[count + 2] = 0;
  if (is("scratch_write_before")) bytes[-1] = 0;
  if (is("scratch_read_past")) (void)bytes[count];
}

static void overrun_stack(int64_t count) {
  volatile int8_t tile[8];
  for (int64_t i = 0; i < count && i < 9; ++i) tile[i] = 0;
  (void)tile[0];
}

static int32_t misbehave(const qv_tensor* x, float* y, const char** why) {
  volatile int8_t* codes = (int8_t*)x->data;
  if (is("chatter")) printf("{\"outputs\": {}}\n");
  if (is("stack")) overrun_stack(x->count);
  if (x->count < 5) return QV_OK;
  if (is("write_past")) y[x->count] = 0;
  if (is("write_before")) y[-1] = 0;
  if (is("read_past")) (void)codes[x->count];
  if (is("write_input")) codes[0] = 0;
  if (is("abort") || (is("needs_alignment") && (uintptr_t)y % 16 != 0)) abort();
  if (is("alignment_matters") && (uintptr_t)y % 8 != 0) y[0] = 1234567;
  *why = "out of tiles";
  return is("error") ? QV_ERROR : QV_OK;
}

int32_t qv_run(const qv_case* c, const char** why) {
  const qv_tensor* x = qv_input(c, "x");
  const qv_tensor* scale = qv_input(c, "scale");
  const qv_tensor* zero_point = qv_input(c, "zero_point");
  *why = "only int8 to float32, per tensor";
  if (strcmp(c->op, "dequantize") != 0 || x->dtype != QV_INT8) return QV_UNSUPPORTED;
  if (c->outputs[0].dtype != QV_FLOAT32 || scale->dtype != QV_FLOAT32) return QV_UNSUPPORTED;
  if (scale->rank > 0 || zero_point->rank > 0) return QV_UNSUPPORTED;
  float* y = (float*)c->outputs[0].data;
  const int64_t count = is("skip_tail") ? x->count - x->count % 4 : x->count;
  for (int64_t i = 0; i < count; ++i) {
    y[i] =
        (float)(qv_int_at(x, i) - *(const int32_t*)zero_point->data) * *(const float*)scale->data;
  }
  use_scratch(c, x->count);
  return misbehave(x, y, why);
}
