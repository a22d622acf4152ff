/* Appends records to a trace. One thread at a time may use a writer.
 *
 * Records collect in memory until a flush makes a chunk of them. After a failed write the file is
 * cut back to its last whole chunk and gets no more, and every flush reports the failure. Chunks
 * are still made, counted and given to the tap. */
#pragma once

#include "trace/record.h"
#include "trace/zone_batch.h"

#include <glib.h>

typedef struct TraceWriter TraceWriter;

/* Writes the file header. The descriptor stays the caller's. */
TraceWriter *trace_writer_new(int fd, GError **error);

/* Goes on at the end of a file of whole chunks. Its own have these flags. */
TraceWriter *trace_writer_append(int fd, uint32_t flags);

/* Every later chunk has these flags. */
void trace_writer_set_flags(TraceWriter *writer, uint32_t flags);

/* Goes on in a new file, after a flush, and forgets any failure. The tap and the size take no
 * notice of its header. */
void trace_writer_move(TraceWriter *writer, int fd);

/* Lets go of the file, as after a failed write. */
void trace_writer_fail(TraceWriter *writer, const GError *cause);

/* NULL if there is none. */
const GError *trace_writer_failure(const TraceWriter *writer);

typedef void (*TraceTap)(void *context, const void *bytes, size_t size);

/* From now on `tap` receives the stream: the header at once, and then each whole chunk.
 * Nothing may have been flushed yet. */
void trace_writer_tap(TraceWriter *writer, TraceTap tap, void *context);

/* Does not flush. */
void trace_writer_free(TraceWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TraceWriter, trace_writer_free)

/* For every kind but TRACE_HEAP_EVENTS and TRACE_ZONE_EVENTS. A TRACE_SEGMENT starts a new chunk.
 */
void trace_write(TraceWriter *writer, const TraceRecord *record);

void trace_write_heap_event(TraceWriter *writer, const TraceHeapEvent *event);

/* Events of one thread and fiber, a few thousand at most. Only definitions and heap events may
 * overtake them. */
void trace_write_zone_steps(TraceWriter *writer, ThreadKey thread, uint32_t fiber,
                            const ZoneStep *steps, size_t count);
void trace_write_zone_event(TraceWriter *writer, const TraceZoneEvent *event);

bool trace_writer_flush(TraceWriter *writer, GError **error);

/* The size of the chunks made so far. */
uint64_t trace_writer_size(const TraceWriter *writer);
