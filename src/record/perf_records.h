/* What each of the kernel's records means for the session. */
#pragma once

#include "base/cursor.h"
#include "record/perf_events.h"
#include "record/session.h"

typedef struct {
    struct perf_event_header header;
    const PerfRing *ring;
    int64_t time_ns;
    uint32_t pid;
    uint32_t tid;
    uint64_t event_id; /* of a sample */
    Cursor body;       /* without the header and the common fields; aligned to 8 bytes */
} PerfRecord;

void perf_record_handle(Session *session, PerfRecord *record);
