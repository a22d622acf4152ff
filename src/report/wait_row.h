/* How reports show waits. The caller frees the text that these return. */
#pragma once

#include "model/wait_totals.h"
#include "report/json.h"

/* "mutex 0x4040 in look_up (db.c:12)", "read on pipe in serve (io.c:7)". */
char *wait_row_text(const WaitRow *row);

/* "worker (4242)". */
char *wait_row_thread_text(const Recording *recording, uint32_t thread);

/* "held by worker (4242), which was running in rebuild (db.c:40)". */
char *wait_row_holder_text(const Recording *recording, const WaitRow *row, const WaitShare *holder);

/* "1.20s blocked, 8.00s idle, summed over threads". */
char *wait_row_totals_text(const WaitTotals *totals);

/* The totals, and the first `shown` rows as "waits". */
json_t *wait_row_totals_json(const WaitTotals *totals, size_t shown);

/* Sampled states give the time in the run queue, but not how often a thread was there. */
bool wait_row_is_counted(const Recording *recording, const WaitRow *row);
