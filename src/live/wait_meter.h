/* Turns waits into parts that are each told once, so that sums of them only rise. An open wait
 * is told bit by bit as the watermark moves, with the stack and cause that it has by then. */
#pragma once

#include "live/stack_move.h"

typedef struct {
    int64_t from_ns;
    int64_t to_ns;
    uint32_t count; /* of the waits that begin with it */
    WaitCause cause;
    StackId stack; /* of the table */
} WaitPart;

typedef void (*WaitPartSink)(void *context, const WaitPart *part);

typedef struct WaitMeter WaitMeter;

WaitMeter *wait_meter_new(WaitPartSink sink, void *context);
void wait_meter_free(WaitMeter *meter);

/* Takes in any record. `table` has its stacks. */
void wait_meter_add(WaitMeter *meter, const StackTable *table, const TraceRecord *record);

/* Tells the open waits up to this time, as a watermark does. */
void wait_meter_advance(WaitMeter *meter, int64_t time_ns);

void wait_meter_move(WaitMeter *meter, StackMove *move);
