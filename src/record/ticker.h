/* Takes the cheap memory readings, and marks the moments at which statistics are due. */
#pragma once

#include "record/tasks.h"

typedef struct {
    Tasks *tasks;
    const TraceSettings *settings;
    int64_t last_ns;
    int64_t memory_due_ns;
    int64_t stats_due_ns;
    bool wants_flush; /* someone is waiting to print the last tick */
} Ticker;

/* Reads every process now, unless readings are off. `reasons` are TickReason bits. */
void ticker_tick(Ticker *ticker, unsigned reasons, int64_t time_ns);

/* Ticks if an interval of time has passed, and returns the reasons, or 0. */
unsigned ticker_run(Ticker *ticker);

/* When that is next worth calling. */
int64_t ticker_due_ns(const Ticker *ticker);
