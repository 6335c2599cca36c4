/* The interface between qverify and a kernel: C99, plain structs, no heap and no JSON.
 *
 * Define the two functions at the end. Build them into a shared library for `--impl lib:PATH`, or
 * link them with the runner that `qverify record --format c` writes for a board.
 *
 * Operators, inputs and attributes have the names of the case format. Within one QV_ABI_VERSION no
 * struct or constant changes, and later releases of qverify go on loading this version. */

#ifndef QVERIFY_H_
#define QVERIFY_H_

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(modernize-*, readability-identifier-naming) */

#define QV_ABI_VERSION 1

/* Types under 8 bits take one byte an element, sign-extended if they are signed integers. */
#define QV_FLOAT32 0
#define QV_FLOAT16 1
#define QV_BFLOAT16 2
#define QV_INT2 3
#define QV_UINT2 4
#define QV_INT4 5
#define QV_UINT4 6
#define QV_INT8 7
#define QV_UINT8 8
#define QV_INT16 9
#define QV_UINT16 10
#define QV_INT32 11
#define QV_INT64 12
/* A small float's code takes the low bits of its byte. A kernel gets these only if it declares
 * them. */
#define QV_FLOAT8_E4M3FN 13
#define QV_FLOAT8_E4M3FNUZ 14
#define QV_FLOAT8_E5M2 15
#define QV_FLOAT8_E5M2FNUZ 16
#define QV_FLOAT8_E8M0FNU 17
#define QV_FLOAT6_E2M3FN 18
#define QV_FLOAT6_E3M2FN 19
#define QV_FLOAT4_E2M1FN 20

/* What qv_run() returns. */
#define QV_OK 0
#define QV_UNSUPPORTED 1 /* The kernel does not offer this case, which is then skipped. */
#define QV_ERROR 2       /* It tried and failed. */

/* Row-major, and aligned only to the size of an element. An input must not be written to. */
typedef struct qv_tensor {
  const char* name;
  int32_t dtype;
  int32_t rank;
  const int64_t* shape;
  int64_t count; /* Of elements. */
  void* data;
} qv_tensor;

typedef struct qv_attr {
  const char* name;
  const char* text;    /* The value as text, whatever its kind. */
  const int64_t* ints; /* An integer, a list of them, or 0 or 1 for a flag. */
  int64_t count;       /* Of `ints`. */
  double real;         /* Of a real number. */
} qv_attr;

/* Every attribute that has a default is present. So is every zero point, as int32 unless it is a
 * float; and under a fixed-point profile, the int32 inputs "multiplier" and "shift". The ratio of
 * the scales is then multiplier * 2^(shift - 31). */
typedef struct qv_case {
  const char* op;
  const char* profile;
  const qv_attr* attrs;
  const qv_tensor* inputs;
  const qv_tensor* outputs; /* In the order of the case format. Write every element. */
  int32_t attr_count;
  int32_t input_count;
  int32_t output_count;
} qv_case;

/* NULL if the case has no such input. */
static inline const qv_tensor* qv_input(const qv_case* c, const char* name) {
  for (int32_t i = 0; i < c->input_count; ++i) {
    if (strcmp(c->inputs[i].name, name) == 0) return &c->inputs[i];
  }
  return NULL;
}

/* NULL if the case has no such attribute. */
static inline const qv_attr* qv_attribute(const qv_case* c, const char* name) {
  for (int32_t i = 0; i < c->attr_count; ++i) {
    if (strcmp(c->attrs[i].name, name) == 0) return &c->attrs[i];
  }
  return NULL;
}

/* An element of an integer tensor. A scalar gives its one value for every index. */
static inline int64_t qv_int_at(const qv_tensor* t, int64_t index) {
  const int64_t i = t->rank == 0 ? 0 : index;
  if (t->dtype == QV_INT64) return ((const int64_t*)t->data)[i];
  if (t->dtype == QV_INT32) return ((const int32_t*)t->data)[i];
  if (t->dtype == QV_INT16) return ((const int16_t*)t->data)[i];
  if (t->dtype == QV_UINT16) return ((const uint16_t*)t->data)[i];
  if (t->dtype == QV_UINT8) return ((const uint8_t*)t->data)[i];
  return ((const int8_t*)t->data)[i];
}

#if defined(__GNUC__)
#define QV_EXPORT __attribute__((visibility("default")))
#else
#define QV_EXPORT
#endif

/* For qv_run() to call: a new buffer of exactly that many bytes, which lasts until qv_run()
 * returns. qverify, or the board's runner, defines this function, and checks the buffer's ends. Its
 * contents are arbitrary. It is aligned to the largest power of two, up to 16, that divides
 * `bytes`. It is NULL only if there is no room. */
QV_EXPORT void* qv_scratch(const qv_case* c, size_t bytes);

/* Returns QV_ABI_VERSION. */
QV_EXPORT int32_t qv_abi_version(void);

/* Computes one case. Unless it returns QV_OK, it may point `*why` at a text that outlives the call.
 * qverify calls it several times for a case, on different buffers. */
QV_EXPORT int32_t qv_run(const qv_case* c, const char** why);

/* NOLINTEND(modernize-*, readability-identifier-naming) */
#ifdef __cplusplus
}
#endif

#endif /* QVERIFY_H_ */
