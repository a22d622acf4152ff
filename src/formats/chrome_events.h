/* The tracks and events of Trace Event JSON.
 *
 * The format has one track for each thread, on which slices must nest. Its asynchronous events are
 * no way to get more, because Perfetto names and merges their tracks after the first slice. So each
 * further track is a thread of its own, with an id that Linux never gives out. */
#pragma once

#include "model/selection.h"

#include <stdio.h>

typedef struct {
    const Selection *selection;
    Recording *recording;
    int64_t from_ns; /* the range, within the recording */
    int64_t to_ns;

    /* Private. */
    FILE *out;
    GString *buffer;
    bool has_events;
    bool has_arguments; /* the last event has */
    uint32_t next_tid;
} ChromeWriter;

typedef struct {
    uint32_t pid;
    uint32_t tid;    /* 0 in a track that has yet to be made */
    int64_t free_ns; /* where its last flat slice ended */
} ChromeTrack;

ChromeWriter chrome_open(const Selection *selection, FILE *out);
void chrome_close(ChromeWriter *writer);

/* These take an index into the recording's processes, or threads. */
ChromeTrack chrome_process_track(const ChromeWriter *writer, uint32_t process);
ChromeTrack chrome_thread_track(const ChromeWriter *writer, uint32_t thread);
ChromeTrack chrome_add_track(ChromeWriter *writer, uint32_t process, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
ChromeTrack chrome_add_thread_track(ChromeWriter *writer, uint32_t thread, const char *subject);

/* `kind` is "process_name" or "thread_name". */
void chrome_name(ChromeWriter *writer, ChromeTrack track, const char *kind, const char *name);

/* An outer slice must be written before those inside it. */
void chrome_slice(ChromeWriter *writer, ChromeTrack track, const char *category, const char *name,
                  int64_t start_ns, int64_t end_ns);

/* For slices that follow each other: writes the part that is in the range and after the track's
 * last slice. False if there is none. */
bool chrome_flat_slice(ChromeWriter *writer, ChromeTrack *track, const char *category,
                       const char *name, int64_t start_ns, int64_t end_ns);

/* A slice whose end is not yet known, and the end of the innermost such. */
void chrome_begin(ChromeWriter *writer, ChromeTrack track, const char *category, const char *name,
                  int64_t time_ns);
void chrome_end(ChromeWriter *writer, ChromeTrack track, int64_t time_ns);

/* On no track, it is of the whole recording. */
void chrome_instant(ChromeWriter *writer, ChromeTrack track, const char *category, const char *name,
                    int64_t time_ns);

/* Each of its arguments is a series of the track's process. */
void chrome_counter(ChromeWriter *writer, ChromeTrack track, const char *category, const char *name,
                    int64_t time_ns);

/* Each adds an argument to the last event. Text may be any bytes, and a real must be finite. */
void chrome_put_text(ChromeWriter *writer, const char *key, const char *text);
void chrome_put_integer(ChromeWriter *writer, const char *key, int64_t value);
void chrome_put_real(ChromeWriter *writer, const char *key, double value);

/* The program's innermost functions, a line for each. Nothing for no stack. */
void chrome_put_stack(ChromeWriter *writer, const char *key, StackId stack);
