/* Runs a program and records it. */
#pragma once

#include "record/output.h"
#include "trace/record.h"

#include <glib.h>

enum {
    RECORD_DEFAULT_FREQUENCY_HZ = 999,
    RECORD_MAX_FREQUENCY_HZ = 100000,
    RECORD_DEFAULT_HEAP_INTERVAL_BYTES = 512 << 10,
    RECORD_DEFAULT_SEGMENT_BYTES = 64 << 20,
    RECORD_MAX_LISTENERS = 4,
};
#define RECORD_MAX_HEAP_INTERVAL_BYTES (INT64_C(1) << 40)

/* Any perf_event on a thread adds to each of its context switches, and the agent's timers do not.
 */
typedef enum {
    SAMPLER_PERF, /* with timers in its place where it is refused */
    SAMPLER_TIMERS,
    SAMPLER_TIMERS_IF_POSSIBLE, /* but perf_event for a program that can have no agent */
} Sampler;

/* Follows the trace as it is written. Any of its functions may be NULL. */
typedef struct {
    /* The first process has this id, and does not inherit what is opened now. No file has been
     * touched yet, and a failure ends the run. */
    bool (*prepare)(void *context, uint32_t pid, GError **error);
    bool (*open)(void *context, const Output *output, GError **error); /* may end the run too */
    void (*begin)(void *context); /* nothing can keep the recording from starting any more */
    void (*receive)(void *context, const void *bytes, size_t size); /* must not wait */
    void (*end)(void *context); /* the trace is final, though the program may still run */
    void *context;
} RecordListener;

typedef struct {
    const char *output_path;
    char **command;      /* ends in NULL */
    uint32_t attach_pid; /* if not 0, record this running process; `command` is not used */
    int64_t duration_ns; /* end the recording after this long; 0 for no limit */
    Sampler sampler;
    bool is_frugal; /* wake, look at waits and read memory in detail only seldom */
    bool records_waits;
    bool records_lua;
    uint32_t frequency_hz; /* 0: do not sample the CPU */
    HeapMode heap_mode;
    uint64_t heap_interval_bytes; /* at least 1 */
    uint64_t segment_bytes;       /* a new segment begins after about this much trace */
    int64_t rotate_ns; /* begin a new file after so long or so much; at most one is not 0 */
    int64_t rotate_bytes;
    uint32_t keep_count; /* of those files, or of a flight recorder's crashes; 0 for the default */
    int64_t last_ns;     /* keep only so much, as a flight recorder; or 0 */
    int64_t memory_interval_ns; /* 0: take no memory readings */
    int64_t memory_limit_bytes; /* write a snapshot when an RSS first passes this; or 0 */
    int64_t stats_interval_ns;  /* at most one of these two is not 0 */
    int64_t stats_interval_bytes;
    const char *stats_options; /* only stored in the trace; may be NULL */
    bool is_quiet;
    /* With `last_ns`, receives the paths of files that the output has replaced, for g_free(). The
     * caller deletes them once its listeners have read them. */
    GPtrArray *spent_paths;
    RecordListener listeners[RECORD_MAX_LISTENERS];
    size_t listener_count;
    /* Receives what the user must hear at once. Warnings about the data go into the trace. */
    void (*tell)(const char *message);
} RecordOptions;

static inline void record_add_listener(RecordOptions *options, RecordListener listener)
{
    g_assert(options->listener_count < RECORD_MAX_LISTENERS);
    options->listeners[options->listener_count++] = listener;
}

/* Returns when the program and all its descendants have ended. *status is then the program's exit
 * status, or 128 plus the signal that killed it. It fails only before the program starts.
 *
 * When attached, it returns with status 0 once the process ends, the time is up or a signal says
 * so.
 *
 * It takes over this process: signals, standard input and output, and its children. */
bool record_run(const RecordOptions *options, int *status, GError **error);
