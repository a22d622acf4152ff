/* The kernel's rings as sources of events. */
#pragma once

#include "record/merge.h"
#include "record/perf_events.h"
#include "record/session.h"

typedef struct PerfSource PerfSource;

/* Takes over the events, and has `epoll_fd` wake when a ring needs draining. */
PerfSource *perf_source_new(Session *session, PerfEvents *events, bool is_frugal, int epoll_fd);
void perf_source_free(PerfSource *source);

/* Stops or restarts the samples. Forks, execs and mappings are still reported. */
void perf_source_pause(PerfSource *source, bool paused);

void perf_source_begin_round(PerfSource *source, Merge *merge);
