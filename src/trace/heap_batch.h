/* How heap events are stored in columns. */
#pragma once

#include "trace/columns.h"

/* What the next event is stored relative to. It starts from zero in each batch. */
typedef struct {
    uint64_t time_ns;
    uint64_t allocated_serial;
    uint64_t freed_serial;
    ThreadKey thread;
} HeapBatchState;

typedef struct {
    Columns columns;
    HeapBatchState last;
} HeapBatch;

void heap_batch_add(HeapBatch *batch, const TraceHeapEvent *event);

/* Appends the batch as a record's payload, and empties it. */
void heap_batch_take(HeapBatch *batch, Bytes *payload);

typedef struct {
    ColumnsReader columns;
    HeapBatchState last;
} HeapBatchReader;

/* False if the event is malformed. */
bool heap_batch_next(HeapBatchReader *reader, const SchemaCounts *counts, TraceHeapEvent *event);
