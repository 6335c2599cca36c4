/* Runs recorded cases on a board, without a heap, and prints a log for `qverify replay --log`.
 *
 * Build it with cases.c and your qv_run(). To print some other way than by putchar(), define
 * QV_PUTCHAR as the name of a function like it. Define QV_NO_MAIN to call qv_run_cases() yourself.
 * After a crash, define QV_FIRST_CASE to go on with the cases that follow, and join the logs.
 */

#include "cases.h"

#ifdef QV_PUTCHAR
int QV_PUTCHAR(int c);
#else
#include <stdio.h>
#define QV_PUTCHAR putchar
#endif

#ifndef QV_FIRST_CASE
#define QV_FIRST_CASE 0
#endif

#define POISON 0xA5
#define MOST_SCRATCH_BUFFERS 16

static const struct {
  const char* name;
  size_t bytes;
} types[] = {
    {"float32", 4},         {"float16", 2},        {"bfloat16", 2},        {"int2", 1},
    {"uint2", 1},           {"int4", 1},           {"uint4", 1},           {"int8", 1},
    {"uint8", 1},           {"int16", 2},          {"uint16", 2},          {"int32", 4},
    {"int64", 8},           {"float8_e4m3fn", 1},  {"float8_e4m3fnuz", 1}, {"float8_e5m2", 1},
    {"float8_e5m2fnuz", 1}, {"float8_e8m0fnu", 1}, {"float6_e2m3fn", 1},   {"float6_e3m2fn", 1},
    {"float4_e2m1fn", 1}};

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

/* Of the case that is running. */
static const char* case_id;
static int is_answered;
static int32_t scratch_count;
static struct {
  uint8_t* data;
  size_t bytes;
} scratch[MOST_SCRATCH_BUFFERS];

static void begin_reply(const char* key) {
  is_answered = 1;
  print("\n{\"id\": ");
  print_string(case_id);
  print(", ");
  print_string(key);
  print(": ");
}

/* The buffer and both its guards. */
static void poison(uint8_t* data, size_t bytes) {
  memset(data - QV_GUARD_BYTES, POISON, QV_GUARD_BYTES + bytes + QV_GUARD_BYTES);
}

/* Answers with a memory fault if a guard has changed. The farthest byte says by how much. */
static void check_guards(const char* name, const uint8_t* data, size_t bytes) {
  for (size_t distance = QV_GUARD_BYTES; distance > 0 && !is_answered; --distance) {
    const int is_past = data[bytes + distance - 1] != POISON;
    if (!is_past && *(data - distance) == POISON) continue;
    begin_reply("error");
    print(is_past ? "\"it wrote past the end of '" : "\"it wrote before the start of '");
    print(name);
    print("', by ");
    print_number((uint32_t)distance);
    print(distance == 1 ? " byte" : " bytes");
    print(distance == QV_GUARD_BYTES ? " or more" : "");
    print("\", \"qverify_memory_fault\": true}\n");
  }
}

void* qv_scratch(const qv_case* c, size_t bytes) {
  (void)c;
  uint8_t* const arena = (uint8_t*)qv_arena;
  size_t start = QV_GUARD_BYTES;
  if (scratch_count > 0) {
    const size_t last = (size_t)(scratch[scratch_count - 1].data - arena);
    start += last + scratch[scratch_count - 1].bytes + QV_GUARD_BYTES;
  }
  start += (16 - (uintptr_t)(arena + start) % 16) % 16;
  const size_t taken = start + QV_GUARD_BYTES;
  if (scratch_count == MOST_SCRATCH_BUFFERS || taken > qv_arena_bytes ||
      bytes > qv_arena_bytes - taken) {
    /* At once, since the kernel may not survive the NULL. */
    if (is_answered) return NULL;
    begin_reply("unsupported");
    print("\"the runner has too little scratch; raise QV_SCRATCH_BYTES\"}\n");
    return NULL;
  }
  poison(arena + start, bytes);
  scratch[scratch_count].data = arena + start;
  scratch[scratch_count++].bytes = bytes;
  return arena + start;
}

static void run_case(const qv_case* c, const char* id) {
  const char* why = "";
  case_id = id;
  is_answered = 0;
  scratch_count = 0;
  for (int32_t i = 0; i < c->output_count; ++i)
    poison((uint8_t*)c->outputs[i].data, bytes_of(&c->outputs[i]));
  const int32_t status = qv_run(c, &why);
  for (int32_t i = 0; i < scratch_count; ++i)
    check_guards("scratch", scratch[i].data, scratch[i].bytes);
  for (int32_t i = 0; i < c->output_count; ++i) {
    check_guards(c->outputs[i].name, (const uint8_t*)c->outputs[i].data, bytes_of(&c->outputs[i]));
  }
  if (is_answered) return;
  if (status == QV_OK) {
    begin_reply("outputs");
    print("{");
    for (int32_t i = 0; i < c->output_count; ++i) {
      if (i > 0) print(", ");
      print_tensor(&c->outputs[i]);
    }
    print("}");
  } else {
    begin_reply(status == QV_UNSUPPORTED ? "unsupported" : "error");
    print_string(why == NULL ? "" : why);
  }
  print("}\n");
}

void qv_run_cases_from(int32_t first) {
  if (first < 0 || first >= qv_case_count) return;
  print("\nqverify: starting at ");
  print_string(qv_case_ids[first]);
  print("\n");
  for (int32_t i = first; i < qv_case_count; ++i) run_case(&qv_cases[i], qv_case_ids[i]);
}

void qv_run_cases(void) { qv_run_cases_from(QV_FIRST_CASE); }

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
