/* A part of a recording: a range of time, and some of its processes and threads. */
#pragma once

#include "model/recording.h"
#include "model/time_set.h"

typedef struct {
    int64_t from_ns;    /* inclusive */
    int64_t to_ns;      /* exclusive */
    int64_t pid;        /* 0 for all */
    const char *thread; /* "7,8,pid:9", or a regular expression to find in names; NULL for all */
    const char *zone;   /* only what happened inside a zone of this name; may be NULL */
    const char *pool;   /* heap measures are of this pool, and not of malloc; may be NULL */
    /* A profile gets one sample for each stack, with no labels, which is far less work if many
     * threads share their stacks. */
    bool drops_labels;
} Filter;

#define FILTER_ALL ((Filter){.to_ns = TIME_NEVER})

/* It must not outlive the recording, nor be used once that has grown. */
typedef struct {
    Recording *recording;
    int64_t from_ns;
    int64_t to_ns;
    bool *has_process; /* by index; under a thread filter, those that have such a thread */
    bool *has_thread;  /* by index: the thread filter alone, as a child holds its parent's blocks */
    const HeapList *heaps; /* the pool's, or else malloc's */
    bool picks_tasks;      /* the filter names a process or threads */
    bool reaches_end;      /* the range lasts as long as the selected processes do */
    bool drops_labels;     /* as the filter's */
    const char *zone;      /* these two are the filter's, and borrowed */
    const char *pool;
    size_t thread_count;
    TimeSet *in_zone; /* by thread: when it was inside that zone; NULL without one */
} Selection;

/* Fails if the filter names a process, thread or zone that the recording does not have. */
Selection *selection_new(Recording *recording, const Filter *filter, GError **error);
void selection_free(Selection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selection, selection_free)

/* Fails, with the recorder's reasons, if the subject was not measured in this selection. */
bool selection_require(const Selection *selection, Subject subject, GError **error);

/* The range, clipped to the time that the recording covers. */
int64_t selection_start_ns(const Selection *selection);
int64_t selection_end_ns(const Selection *selection);

static inline int64_t selection_duration_ns(const Selection *selection)
{
    return selection_end_ns(selection) - selection_start_ns(selection);
}

static inline bool selection_has_origin(const Selection *selection, OriginId origin)
{
    return selection->has_thread[recording_origin(selection->recording, origin).thread];
}

/* Whether the zone filter, if any, lets through what the thread with this index did then. */
static inline bool selection_is_in_zone(const Selection *selection, uint32_t thread,
                                        int64_t time_ns)
{
    return !selection->in_zone || time_set_has(&selection->in_zone[thread], time_ns);
}

/* The filters of threads and of zones, without the range. */
static inline bool selection_has_origin_at(const Selection *selection, OriginId origin,
                                           int64_t time_ns)
{
    uint32_t thread = recording_origin(selection->recording, origin).thread;
    return selection->has_thread[thread] && selection_is_in_zone(selection, thread, time_ns);
}

/* Likewise, by its allocation. */
static inline bool selection_has_block(const Selection *selection, const Block *block)
{
    return selection_has_origin_at(selection, block->allocated_by, block->alloc_ns);
}

static inline bool selection_has_event(const Selection *selection, int64_t time_ns, OriginId origin)
{
    return time_ns >= selection->from_ns && time_ns < selection->to_ns &&
           selection_has_origin_at(selection, origin, time_ns);
}

static inline bool selection_has_thread(const Selection *selection, uint32_t thread)
{
    return selection->has_thread[thread] &&
           selection->has_process[selection->recording->threads.items[thread].process];
}
