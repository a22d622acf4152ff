/* Sums a run of events by key, such as CPU samples by their origin.
 *
 * An index keeps the sums of each whole page of events that a run has covered, so that a later run
 * reads only the events at its two ends. Pages lie at fixed places, so even sums of floating-point
 * numbers do not depend on what was asked before. */
#pragma once

#include "base/vec.h"
#include "model/estimate.h"

typedef struct {
    uint32_t key;
    uint32_t event_count;
    Estimate count;
    Estimate value;
    int64_t largest; /* of the values */
} EventSum;

/* In the order in which the keys first occur. All zeroes is an empty list. */
typedef struct {
    EventSum *items;
    size_t count;
    size_t capacity;
    VEC(uint32_t) places; /* by key: the index of its sum plus one */
} EventSums;

static inline EventSum *event_sums_find(EventSums *sums, uint32_t key)
{
    vec_extend_to(&sums->places, (size_t)key + 1);
    uint32_t *place = &sums->places.items[key];
    if (!*place) {
        vec_push(sums, (EventSum){.key = key});
        *place = (uint32_t)sums->count;
    }
    return &sums->items[*place - 1];
}

enum {
    EVENT_SUMS_LOOKAHEAD = 24
};

/* Says that this key will be added about so many events from now. With many keys, most of the time
 * otherwise goes to waiting for memory. gcc drops a call that only prefetches, unless it is inlined
 * first. */
static inline __attribute__((always_inline)) void event_sums_expect(const EventSums *sums,
                                                                    uint32_t key)
{
    if (key >= sums->places.count)
        return;
    const EventSum *sum = &sums->items[MAX(sums->places.items[key], 1) - 1];
    __builtin_prefetch(&sum->key, 1);
    __builtin_prefetch(&sum->largest, 1);
}

static inline void event_sums_add(EventSums *sums, uint32_t key, Estimate count, Estimate value)
{
    EventSum *sum = event_sums_find(sums, key);
    sum->event_count++;
    estimate_add(&sum->count, count);
    estimate_add(&sum->value, value);
    sum->largest = MAX(sum->largest, value.value);
}

/* Empties it, at a cost that follows the number of sums. */
void event_sums_reset(EventSums *sums);

void event_sums_clear(EventSums *sums);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EventSums, event_sums_clear)

typedef VEC(EventSum) EventPage; /* empty until it is needed */
typedef VEC(EventPage) EventIndex;

typedef struct {
    EventIndex *index;
    size_t page_size; /* always the same for an index, and well above the usual number of keys */
    /* Adds the events from `first` and before `end`. It may be called by several threads. */
    void (*read)(const void *context, size_t first, size_t end, EventSums *sums);
    const void *context;
} EventSource;

/* Adds the events from `first` and before `end`. */
void event_sums_add_run(EventSums *sums, const EventSource *source, size_t first, size_t end);

/* Must be called when events have changed or moved, with the number of pages that are intact. */
void event_index_truncate(EventIndex *index, size_t page_count);
void event_index_clear(EventIndex *index);
