/* The table is a series of levels, each eight times the one before and mapped when first needed.
 * An address has one bucket, a cache line, in each level, and goes into the first with a free slot.
 * Nothing ever moves, so there is no resizing to lock against and no tombstone to clean up. */
#include "agent/watch.h"

#include "agent/pages.h"

enum {
    BUCKET_SLOTS = 8,
    FIRST_LEVEL_BITS = 9,
    LEVEL_STEP_BITS = 3,
    LEVEL_COUNT = 7,
};

typedef _Atomic uintptr_t Bucket[BUCKET_SLOTS];

_Atomic uint8_t watch_filter[1 << WATCH_FILTER_BITS];

static void *_Atomic levels[LEVEL_COUNT]; /* arrays of Bucket */

/* What a counter holds when no address in the table falls on it. */
static uint8_t empty_count;

static unsigned level_bits(unsigned level)
{
    return FIRST_LEVEL_BITS + LEVEL_STEP_BITS * level;
}

static _Atomic uintptr_t *bucket_of(Bucket *buckets, unsigned level, uintptr_t key)
{
    return buckets[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - level_bits(level))];
}

/* No user address has its top bit set, and none that is watched is zero. */
static uintptr_t key_of(const void *address, WatchKind kind)
{
    return (uintptr_t)address | (uintptr_t)kind << 63;
}

static void adjust_counter(const void *address, int step)
{
    _Atomic uint8_t *counter = watch_counter(address);
    uint8_t count = *counter;
    while (count != UINT8_MAX &&
           !atomic_compare_exchange_weak(counter, &count, (uint8_t)(count + step))) {
    }
}

static Bucket *ensure_level(unsigned level)
{
    return pages_map_once(&levels[level], sizeof(Bucket) << level_bits(level), false);
}

bool watch_add(const void *address, WatchKind kind)
{
    uintptr_t key = key_of(address, kind);
    /* Counted first: a fork in between then leaves the filter too wary, not blind. */
    adjust_counter(address, 1);
    Bucket *buckets;
    for (unsigned level = 0; level < LEVEL_COUNT && (buckets = ensure_level(level)); level++) {
        _Atomic uintptr_t *slots = bucket_of(buckets, level, key);
        for (unsigned i = 0; i < BUCKET_SLOTS; i++) {
            uintptr_t empty = 0;
            if (!slots[i] && atomic_compare_exchange_strong(&slots[i], &empty, key))
                return true;
        }
    }
    adjust_counter(address, -1);
    return false;
}

static _Atomic uintptr_t *find(const void *address, WatchKind kind)
{
    if (!address || *watch_counter(address) == empty_count)
        return NULL;
    uintptr_t key = key_of(address, kind);
    Bucket *buckets;
    for (unsigned level = 0; level < LEVEL_COUNT && (buckets = levels[level]); level++) {
        _Atomic uintptr_t *slots = bucket_of(buckets, level, key);
        for (unsigned i = 0; i < BUCKET_SLOTS; i++) {
            if (atomic_load_explicit(&slots[i], memory_order_relaxed) == key)
                return &slots[i];
        }
    }
    return NULL;
}

bool watch_has(const void *address, WatchKind kind)
{
    return find(address, kind) != NULL;
}

bool watch_remove(const void *address, WatchKind kind)
{
    /* Two threads may both have added a module. */
    bool found = false;
    for (_Atomic uintptr_t *slot; (slot = find(address, kind)); found = true) {
        atomic_store_explicit(slot, 0, memory_order_relaxed);
        adjust_counter(address, -1);
    }
    return found;
}

void watch_pin(const void *address)
{
    *watch_counter(address) = UINT8_MAX;
}

void watch_everything(void)
{
    for (size_t i = 0; i < sizeof watch_filter; i++) {
        if (!atomic_load_explicit(&watch_filter[i], memory_order_relaxed))
            atomic_store_explicit(&watch_filter[i], 1, memory_order_relaxed);
    }
    empty_count = 1;
}
