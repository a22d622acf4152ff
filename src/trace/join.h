/* Puts the files of one series back together, whatever their order, and whichever of them overlap:
 * each segment is taken once, from the file that has most of it. */
#pragma once

#include "base/vec.h"
#include "trace/reader.h"

typedef struct TraceJoin TraceJoin;

/* Whether this is a regular file of a recording that was written as a series, or a snapshot of one.
 * *recording_id is then what all its files share. */
bool trace_join_identify(const char *path, uint64_t *recording_id);

TraceJoin *trace_join_new(void);
void trace_join_free(TraceJoin *join);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TraceJoin, trace_join_free)

/* False if it is no such file, or no longer. What it gains later is not read. */
bool trace_join_add(TraceJoin *join, const char *path);

/* Comes between the last of those and what follows. */
void trace_join_settle(TraceJoin *join);

/* A stretch is a run of segments without a gap, and so a valid trace. There is at least one. */
size_t trace_join_stretch_count(const TraceJoin *join);
int64_t trace_join_stretch_start_ns(const TraceJoin *join, size_t stretch);

/* How many files hold a segment that another has too. */
size_t trace_join_repeat_count(const TraceJoin *join);

uint64_t trace_join_size_bytes(const TraceJoin *join);

/* An error names the file. */
bool trace_join_read(const TraceJoin *join, size_t stretch, TraceSink sink, void *context,
                     TraceExtent *extent, GError **error);
