/* Opens the kernel's events for a process and all that it will start, with the best that this user
 * is allowed. They begin when the process execs.
 *
 * Each CPU has two rings. Samples are large and can be spared; forks, mappings and switches are
 * small and cannot, so a flood of the first must not push out the second. */
#pragma once

#include "base/vec.h"
#include "trace/record.h"

#include <linux/perf_event.h>

typedef struct {
    int fd;
    uint32_t cpu;
    bool holds_samples;
    struct perf_event_mmap_page *control;
    const uint8_t *bytes;
    size_t size;
} PerfRing;

typedef struct {
    CpuSource source; /* CPU_SOURCE_NONE if only tasks are followed */
    uint32_t frequency_hz;
    uint32_t stack_bytes; /* how much of the user stack a sample copies */
    uint32_t cpu_count;
    VEC(PerfRing) rings;
} PerfEvents;

enum {
    PERF_MAX_STACK_BYTES = 65528
};

/* Every record ends in its pid and tid, then its time, except a sample, which begins with them. */
#define PERF_COMMON_FIELDS (PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

/* A frequency of 0 asks for no samples. One above the kernel's limit is lowered. */
PerfEvents *perf_events_open(uint32_t pid, uint32_t frequency_hz, GError **error);

void perf_events_free(PerfEvents *events);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfEvents, perf_events_free)

/* Tries a source on this very process. Returns 0, or why it cannot be used as an errno value. */
int perf_events_probe(CpuSource source);
