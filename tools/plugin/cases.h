/* The cases that `qverify record --format c` wrote into cases.c. */

#ifndef QVERIFY_CASES_H_
#define QVERIFY_CASES_H_

#include "qverify.h"

/* Each output and each scratch buffer lies between two guards of this many bytes, which must stay
 * as they are. */
#define QV_GUARD_BYTES 16

extern const int32_t qv_case_count;
extern const qv_case qv_cases[];
extern const char* const qv_case_ids[];

/* What qv_scratch() gives out, guards included. Define QV_SCRATCH_BYTES to change its size. */
extern uint64_t qv_arena[];
extern const size_t qv_arena_bytes;

/* Runs the cases from number QV_FIRST_CASE on, which is 0 unless you define it, through qv_run(),
 * and prints a line for each. */
void qv_run_cases(void);

/* The same from any case on, as after a reset by a watchdog. */
void qv_run_cases_from(int32_t first);

#endif /* QVERIFY_CASES_H_ */
