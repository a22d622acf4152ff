/* Zone events share a record in two columns, as heap events do and for the same reason. */
#pragma once

#include "trace/schema.h"

/* What the next event is stored relative to. It starts from zero in each batch. */
typedef struct {
    uint64_t time_ns;
    ThreadKey thread;
    uint32_t fiber;
} ZoneBatchState;

typedef struct {
    Bytes times;
    Bytes facts;
    ZoneBatchState last;
} ZoneBatch;

/* A begin, or an end if it has no site. */
typedef struct {
    int64_t time_ns;
    FrameId site;
} ZoneStep;

/* Adds events of one thread and fiber. */
void zone_batch_add(ZoneBatch *batch, ThreadKey thread, uint32_t fiber, const ZoneStep *steps,
                    size_t count);

/* Appends the batch as a record's payload, and empties it. */
void zone_batch_take(ZoneBatch *batch, Bytes *payload);

void zone_batch_clear(ZoneBatch *batch);

typedef struct {
    Cursor times;
    Cursor facts;
    ZoneBatchState last;
} ZoneBatchReader;

ZoneBatchReader zone_batch_open(Cursor payload);

static inline bool zone_batch_has_more(const ZoneBatchReader *reader)
{
    return cursor_left(&reader->times) || reader->times.failed;
}

/* False if the event is malformed. */
bool zone_batch_next(ZoneBatchReader *reader, const SchemaCounts *counts, TraceZoneEvent *event);
