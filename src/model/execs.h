/* When processes began to run other programs. */
#pragma once

#include "model/recording.h"

/* The first exec of the process with this index that is later than `time_ns`, or TIME_NEVER. */
static inline int64_t execs_next_ns(const Recording *recording, uint32_t process, int64_t time_ns)
{
    const Process *known = &recording->processes.items[process];
    if (known->exec_ns <= time_ns)
        return TIME_NEVER;
    return known->execs.items[vec_partition_point(&known->execs, exec_ns, *exec_ns <= time_ns)];
}

/* Its last exec up to and including `time_ns`, or -1. */
static inline int64_t execs_last_ns(const Recording *recording, uint32_t process, int64_t time_ns)
{
    const Process *known = &recording->processes.items[process];
    size_t count = vec_partition_point(&known->execs, exec_ns, *exec_ns <= time_ns);
    return count ? known->execs.items[count - 1] : -1;
}
