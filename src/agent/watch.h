/* The addresses whose release matters: the live table of sampled blocks, and a filter in front of
 * it that answers for nearly every other address with one load.
 *
 * Lock-free, so it is safe in signal handlers and sound in the child of a fork. */
#pragma once

#include "agent/agent.h"

#include <stdatomic.h>

enum {
    WATCH_FILTER_BITS = 16,
    WATCH_LEVEL_COUNT = 7,
};

/* How many watched addresses fall on each entry. One that reaches 255 stays there. */
typedef _Atomic uint8_t WatchFilter[1 << WATCH_FILTER_BITS];

extern HIDDEN WatchFilter watch_filter;

/* Neighbouring blocks share a cache line of the filter. Page-aligned ones crowd into few entries,
 * but beside the cost of such a block a look in the table is small. */
static inline _Atomic uint8_t *watch_filter_counter(WatchFilter filter, uintptr_t address)
{
    return &filter[(uint16_t)(address >> 4)];
}

static inline bool watch_filter_may_have(WatchFilter filter, const void *address)
{
    return atomic_load_explicit(watch_filter_counter(filter, (uintptr_t)address),
                                memory_order_relaxed) != 0;
}

static inline _Atomic uint8_t *watch_counter(const void *address)
{
    return watch_filter_counter(watch_filter, (uintptr_t)address);
}

static inline bool watch_may_have(const void *address)
{
    return watch_filter_may_have(watch_filter, address);
}

typedef enum {
    WATCH_BLOCK,  /* a sampled block */
    WATCH_MODULE, /* a link_map, which the loader frees when it unloads the module */
} WatchKind;

/* False for want of memory. */
bool watch_add(const void *address, WatchKind kind);

bool watch_has(const void *address, WatchKind kind);

/* True if it was there. */
bool watch_remove(const void *address, WatchKind kind);

/* Sends this address down the slow path for good, without entering it in the table. */
void watch_pin(const void *address);

/* Does the same for every address. */
void watch_everything(void);

/* Another such table, for addresses that are not malloc's. Several may share a filter. All zeroes
 * is an empty one. */
typedef struct {
    void *_Atomic levels[WATCH_LEVEL_COUNT];
} WatchSet;

/* As above, but an address is entered only once. */
bool watch_set_add(WatchSet *set, WatchFilter filter, const void *address);
bool watch_set_remove(WatchSet *set, WatchFilter filter, const void *address);
void watch_set_clear(WatchSet *set, WatchFilter filter);
