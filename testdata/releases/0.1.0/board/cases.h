/* The cases that `qverify record --format c` wrote into cases.c. */

#ifndef QVERIFY_CASES_H_
#define QVERIFY_CASES_H_

#include "qverify.h"

/* Each output is followed by this many bytes, which must stay as they are. */
#define QV_GUARD_BYTES 16

extern const int32_t qv_case_count;
extern const qv_case qv_cases[];
extern const char* const qv_case_ids[];

/* Runs every case through qv_run(), and prints a line for each. */
void qv_run_cases(void);

#endif /* QVERIFY_CASES_H_ */
