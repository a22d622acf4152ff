/* Heap events come by the million, so many share one record, in two columns. What happened repeats,
 * and compresses to almost nothing once the times, which are noise, are kept out of its way. */
#pragma once

#include "trace/schema.h"

/* What the next event is stored relative to. It starts from zero in each batch. */
typedef struct {
    uint64_t time_ns;
    uint64_t allocated_serial;
    uint64_t freed_serial;
    ThreadKey thread;
} HeapBatchState;

typedef struct {
    Bytes times;
    Bytes facts;
    HeapBatchState last;
} HeapBatch;

void heap_batch_add(HeapBatch *batch, const TraceHeapEvent *event);

/* Appends the batch as a record's payload, and empties it. */
void heap_batch_take(HeapBatch *batch, Bytes *payload);

void heap_batch_clear(HeapBatch *batch);

typedef struct {
    Cursor times;
    Cursor facts;
    HeapBatchState last;
} HeapBatchReader;

HeapBatchReader heap_batch_open(Cursor payload);

static inline bool heap_batch_has_more(const HeapBatchReader *reader)
{
    return cursor_left(&reader->times) || reader->times.failed;
}

/* False if the event is malformed. */
bool heap_batch_next(HeapBatchReader *reader, const SchemaCounts *counts, TraceHeapEvent *event);
