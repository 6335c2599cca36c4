/* Runs recorded cases on a board, without a heap, and prints a log for `qverify replay --log`.
 *
 * Build it with cases.c and your qv_run(). To print some other way than by putchar(), define
 * QV_PUTCHAR as the name of a function like it. Define QV_NO_MAIN to call qv_run_cases() yourself.
 */

#include "cases.h"

#ifdef QV_PUTCHAR
int QV_PUTCHAR(int c);
#else
#include <stdio.h>
#define QV_PUTCHAR putchar
#endif

#define POISON 0xA5

static const struct {
  const char* name;
  size_t bytes;
} types[] = {{"float32", 4}, {"float16", 2}, {"bfloat16", 2}, {"int2", 1},  {"uint2", 1},
             {"int4", 1},    {"uint4", 1},   {"int8", 1},     {"uint8", 1}, {"int16", 2},
             {"uint16", 2},  {"int32", 4},   {"int64", 8}};

static size_t bytes_of(const qv_tensor* t) { return (size_t)t->count * types[t->dtype].bytes; }

static void print(const char* text) {
  for (; *text != '\0'; ++text) QV_PUTCHAR(*text);
}

/* A character that JSON would have to escape becomes a space. */
static void print_string(const char* text) {
  QV_PUTCHAR('"');
  for (; *text != '\0'; ++text) {
    QV_PUTCHAR(*text < ' ' || *text > '~' || *text == '"' || *text == '\\' ? ' ' : *text);
  }
  QV_PUTCHAR('"');
}

static void print_number(uint32_t number) {
  if (number >= 10) print_number(number / 10);
  QV_PUTCHAR((int)('0' + number % 10));
}

/* In little-endian order, whatever the board's own. */
static uint32_t byte_at(const qv_tensor* t, size_t place) {
  const uint16_t one = 1;
  const size_t flip = *(const uint8_t*)&one == 1 ? 0 : types[t->dtype].bytes - 1;
  return place < bytes_of(t) ? ((const uint8_t*)t->data)[place ^ flip] : 0;
}

static void print_base64(const qv_tensor* t) {
  static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  for (size_t place = 0; place < bytes_of(t); place += 3) {
    const uint32_t group =
        byte_at(t, place) << 16 | byte_at(t, place + 1) << 8 | byte_at(t, place + 2);
    for (size_t digit = 0; digit < 4; ++digit) {
      QV_PUTCHAR(place + digit <= bytes_of(t) ? digits[group >> (18 - 6 * digit) & 63] : '=');
    }
  }
}

static void print_tensor(const qv_tensor* t) {
  print_string(t->name);
  print(": {\"dtype\": ");
  print_string(types[t->dtype].name);
  print(", \"shape\": [");
  for (int32_t axis = 0; axis < t->rank; ++axis) {
    if (axis > 0) print(", ");
    print_number((uint32_t)t->shape[axis]);
  }
  print("], \"base64\": \"");
  print_base64(t);
  print("\"}");
}

static void poison_outputs(const qv_case* c) {
  for (int32_t i = 0; i < c->output_count; ++i) {
    uint8_t* bytes = (uint8_t*)c->outputs[i].data;
    for (size_t at = 0; at < bytes_of(&c->outputs[i]) + QV_GUARD_BYTES; ++at) bytes[at] = POISON;
  }
}

static int overran(const qv_case* c) {
  for (int32_t i = 0; i < c->output_count; ++i) {
    const uint8_t* guard = (const uint8_t*)c->outputs[i].data + bytes_of(&c->outputs[i]);
    for (size_t at = 0; at < QV_GUARD_BYTES; ++at) {
      if (guard[at] != POISON) return 1;
    }
  }
  return 0;
}

static void run_case(const qv_case* c, const char* id) {
  const char* why = "";
  poison_outputs(c);
  int32_t status = qv_run(c, &why);
  if (overran(c)) {
    status = QV_ERROR;
    why = "it wrote past the end of an output";
  }
  print("\n{\"id\": ");
  print_string(id);
  if (status == QV_OK) {
    print(", \"outputs\": {");
    for (int32_t i = 0; i < c->output_count; ++i) {
      if (i > 0) print(", ");
      print_tensor(&c->outputs[i]);
    }
    print("}");
  } else {
    print(status == QV_UNSUPPORTED ? ", \"unsupported\": " : ", \"error\": ");
    print_string(why == NULL ? "" : why);
  }
  print("}\n");
}

void qv_run_cases(void) {
  for (int32_t i = 0; i < qv_case_count; ++i) run_case(&qv_cases[i], qv_case_ids[i]);
}

#ifndef QV_NO_MAIN
int main(void) {
#ifdef _IONBF
  /* A crash must not take the lines of earlier cases with it. */
  setvbuf(stdout, NULL, _IONBF, 0);
#endif
  qv_run_cases();
  return 0;
}
#endif
