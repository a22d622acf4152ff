/* The table is a series of levels, each eight times the one before and mapped when first needed.
 * An address has one bucket, a cache line, in each level, and goes into the first with a free slot.
 * Nothing ever moves, so there is no resizing to lock against and no tombstone to clean up. */
#include "agent/watch.h"

#include "agent/pages.h"

enum {
    BUCKET_SLOTS = 8,
    FIRST_LEVEL_BITS = 9,
    LEVEL_STEP_BITS = 3,
};

typedef _Atomic uintptr_t Bucket[BUCKET_SLOTS];

WatchFilter watch_filter;

static WatchSet table; /* its levels are arrays of Bucket */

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

static void adjust_counter(WatchFilter filter, uintptr_t key, int step)
{
    _Atomic uint8_t *counter = watch_filter_counter(filter, key);
    uint8_t count = *counter;
    while (count != UINT8_MAX &&
           !atomic_compare_exchange_weak(counter, &count, (uint8_t)(count + step))) {
    }
}

static Bucket *ensure_level(WatchSet *set, unsigned level)
{
    return pages_map_once(&set->levels[level], sizeof(Bucket) << level_bits(level), false);
}

static bool add(WatchSet *set, WatchFilter filter, uintptr_t key)
{
    /* Counted first: a fork in between then leaves the filter too wary, not blind. */
    adjust_counter(filter, key, 1);
    Bucket *buckets;
    for (unsigned level = 0; level < WATCH_LEVEL_COUNT && (buckets = ensure_level(set, level));
         level++) {
        _Atomic uintptr_t *slots = bucket_of(buckets, level, key);
        for (unsigned i = 0; i < BUCKET_SLOTS; i++) {
            uintptr_t empty = 0;
            if (!slots[i] && atomic_compare_exchange_strong(&slots[i], &empty, key))
                return true;
        }
    }
    adjust_counter(filter, key, -1);
    return false;
}

static _Atomic uintptr_t *find_in(WatchSet *set, uintptr_t key)
{
    Bucket *buckets;
    for (unsigned level = 0; level < WATCH_LEVEL_COUNT && (buckets = set->levels[level]); level++) {
        _Atomic uintptr_t *slots = bucket_of(buckets, level, key);
        for (unsigned i = 0; i < BUCKET_SLOTS; i++) {
            if (atomic_load_explicit(&slots[i], memory_order_relaxed) == key)
                return &slots[i];
        }
    }
    return NULL;
}

bool watch_add(const void *address, WatchKind kind)
{
    return add(&table, watch_filter, key_of(address, kind));
}

static _Atomic uintptr_t *find(const void *address, WatchKind kind)
{
    if (!address || *watch_counter(address) == empty_count)
        return NULL;
    return find_in(&table, key_of(address, kind));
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
        adjust_counter(watch_filter, (uintptr_t)address, -1);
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

bool watch_set_add(WatchSet *set, WatchFilter filter, const void *address)
{
    return find_in(set, (uintptr_t)address) || add(set, filter, (uintptr_t)address);
}

/* A free may race with a reset, and only one of them must take the address off the filter. */
static bool vacate(_Atomic uintptr_t *slot, WatchFilter filter, uintptr_t key)
{
    if (!atomic_compare_exchange_strong(slot, &key, 0))
        return false;
    adjust_counter(filter, key, -1);
    return true;
}

bool watch_set_remove(WatchSet *set, WatchFilter filter, const void *address)
{
    _Atomic uintptr_t *slot = find_in(set, (uintptr_t)address);
    return slot && vacate(slot, filter, (uintptr_t)address);
}

void watch_set_clear(WatchSet *set, WatchFilter filter)
{
    _Atomic uintptr_t *slots;
    for (unsigned level = 0; level < WATCH_LEVEL_COUNT && (slots = set->levels[level]); level++) {
        for (size_t i = 0; i < (size_t)BUCKET_SLOTS << level_bits(level); i++) {
            uintptr_t key = atomic_load_explicit(&slots[i], memory_order_relaxed);
            if (key)
                vacate(&slots[i], filter, key);
        }
    }
}
