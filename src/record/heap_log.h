/* Turns the addresses that agents report into the lives of numbered blocks.
 *
 * The trace holds no addresses: a free names its block's serial number, which is small and
 * predictable. Events of one process get strictly rising times, so that a time alone says which
 * blocks were live. */
#pragma once

#include "record/tasks.h"

typedef struct {
    Journal *journal;
    GHashTable *forks; /* by id: heaps that wait for their child */

    /* Unless `step_bytes` is 0, this is called each time that so much more has been allocated. */
    void (*on_step)(void *context, int64_t time_ns);
    void *context;
    uint64_t step_bytes;
    uint64_t interval_bytes; /* of sampling, or 0 */
    double stepped_bytes;    /* since the last call */
} HeapLog;

void heap_log_init(HeapLog *log, Journal *journal);
void heap_log_clear(HeapLog *log);

/* Starts a heap, with the blocks and mappings of the given fork if that is known. */
void heap_log_start(HeapLog *log, Process *process, uint64_t fork_id, int64_t time_ns);

/* The same for a program whose blocks are hidden: it inherits only the mappings. */
void heap_log_start_mappings(HeapLog *log, Process *process, uint64_t fork_id);

void heap_log_allocate(HeapLog *log, Thread *thread, uint64_t address, uint64_t size_bytes,
                       uint32_t padding_bytes, StackId stack, int64_t time_ns);

/* An address that is not live is ignored: it was allocated where no hook saw it. */
void heap_log_free(HeapLog *log, Thread *thread, uint64_t address, StackId stack, int64_t time_ns);

/* Sets the block aside, so that another thread may be given its address before we hear more. */
void heap_log_begin_resize(HeapLog *log, Thread *thread, uint64_t address, StackId stack,
                           int64_t time_ns);
void heap_log_end_resize(HeapLog *log, Thread *thread, bool succeeded, int64_t time_ns);

/* Keeps the blocks and mappings that are live now for a child. */
void heap_log_fork(HeapLog *log, Process *parent, uint64_t fork_id, int64_t time_ns);

/* Drops forks whose child never came. True if others still wait: a child must be in the same
 * segment as its fork. */
bool heap_log_expire_forks(HeapLog *log, int64_t now_ns);

/* Carries the live blocks and mappings into a new segment. */
void heap_log_checkpoint(HeapLog *log, Process *process);

/* Keeps the forks that still wait for their child usable in the new segment. */
void heap_log_carry_forks(HeapLog *log);
