/* The fields of each record kind. One table drives both directions, so they cannot disagree. */
#pragma once

#include "base/cursor.h"
#include "trace/record.h"
#include "trace/varint.h"

/* No time or size in a trace reaches this, so sums of a few cannot overflow. */
#define TRACE_VALUE_LIMIT (UINT64_C(1) << 60)

/* How many of each id the current segment has defined. */
typedef struct {
    uint32_t strings;
    uint32_t frames;
    uint32_t stacks;
} SchemaCounts;

/* Appends the fields of `record`. Times are stored as steps from *last_time_ns. */
void schema_encode(const TraceRecord *record, uint64_t *last_time_ns, Bytes *payload);

/* Fills the fields of a record whose kind is set. Fields that the payload lacks are zero, and bytes
 * after the last known field are ignored. Text points into the payload. False if a field is
 * malformed or names an id that is not defined. */
bool schema_decode(Cursor payload, const SchemaCounts *counts, uint64_t *last_time_ns,
                   TraceRecord *record);
