/* Opens the kernel's events for a process and all that it will start, with the best that this user
 * is allowed. They begin when the process execs, or with perf_events_start() if it is running
 * already.
 *
 * Each CPU has its own rings. Samples are large and can be spared; forks, mappings and switches are
 * small and cannot, so a flood of the first must not push out the second. */
#pragma once

#include "base/vec.h"
#include "trace/record.h"

#include <linux/perf_event.h>

typedef enum {
    RING_TASKS,
    RING_CPU_SAMPLES,
    RING_SWITCH_SAMPLES, /* stacks at context switches */
} RingKind;

typedef struct {
    int fd;
    uint32_t cpu;
    RingKind kind;
    VEC(int) followers; /* the events of further threads, which write here too */
    struct perf_event_mmap_page *control;
    const uint8_t *bytes;
    size_t size;
} PerfRing;

typedef struct {
    uint32_t pid;
    bool is_running;
    uint32_t frequency_hz; /* 0 asks for no samples; one above the kernel's limit is lowered */
    bool wants_waits;
} PerfRequest;

typedef struct {
    PerfRequest request;
    WaitSource wait_source;
    CpuSource source; /* CPU_SOURCE_NONE if only tasks are followed */
    uint32_t frequency_hz;
    uint32_t stack_bytes; /* how much of the user stack a sample copies */
    uint32_t cpu_count;
    VEC(PerfRing) rings;
} PerfEvents;

enum {
    PERF_MAX_STACK_BYTES = 65528
};

/* Every record ends in its pid and tid, then its time, except a sample, which begins with them. In
 * a ring of samples the event's id comes next. */
#define PERF_COMMON_FIELDS (PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

PerfEvents *perf_events_open(PerfRequest request, GError **error);
void perf_events_start(const PerfEvents *events);

/* Turns the stacks at context switches on or off, for every thread. */
void perf_events_sample_switches(const PerfEvents *events, bool is_on);

/* The same for samples of every kind. Threads that start later inherit the setting. */
void perf_events_sample(const PerfEvents *events, bool is_on);

void perf_events_free(PerfEvents *events);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfEvents, perf_events_free)

/* Tries a source on this very process. Returns 0, or why it cannot be used as an errno value. */
int perf_events_probe(CpuSource source);
