/* How zone events are stored in columns. */
#pragma once

#include "trace/columns.h"

/* What the next event is stored relative to. It starts from zero in each batch. */
typedef struct {
    uint64_t time_ns;
    ThreadKey thread;
    uint32_t fiber;
} ZoneBatchState;

typedef struct {
    Columns columns;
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

typedef struct {
    ColumnsReader columns;
    ZoneBatchState last;
} ZoneBatchReader;

/* False if the event is malformed. */
bool zone_batch_next(ZoneBatchReader *reader, const SchemaCounts *counts, TraceZoneEvent *event);
