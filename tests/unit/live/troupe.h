/* Processes that fork, exec, exit, allocate and free at random in a script, for tests that compare
 * what is summed as the trace comes with the model. */
#pragma once

#include "../model/script.h"

#include "trace/reader.h"

enum {
    TROUPE_SIZE = 12
};

typedef struct {
    TraceHeapCarried block;
    const char *path;
} Held;

typedef struct {
    bool is_running;
    int64_t start_ns;
    int64_t wait_ns; /* the start of its open wait, or 0 */
    VEC(Held) live;  /* by serial */
} Actor;

typedef struct {
    Script *script;
    GRand *random;
    uint32_t count;
    Actor actors[TROUPE_SIZE + 1]; /* by process */
} Troupe;

/* The script is borrowed. */
Troupe troupe_new(Script *script, uint32_t seed);
void troupe_clear(Troupe *troupe);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Troupe, troupe_clear)

/* One random step, which may also be a sample, a wait or a new segment. */
void troupe_act(Troupe *troupe);

/* Of TRACE_WAIT, which ends now, or TRACE_WAIT_OPEN. */
void write_wait(Script *script, TraceKind kind, uint32_t thread, int64_t start_ns);

/* Gives the reader all of the script that it has not had. */
void feed_reader(TraceReader *reader, Script *script);

/* Of malloc's. It counts nothing where a sanitizer has replaced that. */
size_t bytes_in_use(void);
