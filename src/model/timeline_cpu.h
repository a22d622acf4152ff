/* The CPU time of a thread, a process or the whole recording, by column. As in the reports, a
 * sample counts where it was taken. All zeroes is an empty index. */
#pragma once

#include "model/recording.h"
#include "model/timeline_anchors.h"
#include "model/timeline_grid.h"

typedef struct {
    int64_t time_ns;
    uint64_t sum_ns; /* of the samples so far */
} CpuSum;

typedef VEC(CpuSum) CpuSums;

typedef struct {
    VEC(uint32_t) threads; /* those that have samples */
    CpuSums sums;          /* empty unless they are too many to add up at each request */
    size_t summed_count;   /* of the recording's samples, that `sums` has taken in */
} ProcessCpu;

typedef struct {
    CpuSums sums;
    bool is_listed; /* by its process */
} ThreadCpu;

typedef struct {
    VEC(ThreadCpu) threads;
    VEC(ProcessCpu) processes;
    VEC(uint64_t) blocks; /* the sum before each block of the recording's samples */
    Anchors anchors;
} CpuIndex;

/* The rest needs an index that has been updated since the recording last grew. */
void cpu_index_update(CpuIndex *index, Recording *recording);
void cpu_index_clear(CpuIndex *index);

int64_t cpu_index_thread_total(const CpuIndex *index, uint32_t thread);

/* Each adds to `cpu_ns`, which has an item for each column. */
void cpu_index_add_thread(const CpuIndex *index, uint32_t thread, const Grid *columns,
                          uint64_t *cpu_ns);
void cpu_index_add_process(CpuIndex *index, Recording *recording, uint32_t process,
                           const Grid *columns, uint64_t *cpu_ns);
void cpu_index_add_all(CpuIndex *index, Recording *recording, const Grid *columns,
                       uint64_t *cpu_ns);
