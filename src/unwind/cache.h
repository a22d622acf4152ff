/* Rules by address, and the scratch memory of a walk. All zeroes is an empty cache, and a walk
 * touches only the pages that it uses. The contents are private to unwind/. */
#pragma once

#include "unwind/frame.h"

enum {
    UNWIND_CACHE_SET_BITS = 12,
    UNWIND_CACHE_ROW_BITS = 5,
};

typedef struct {
    _Alignas(16) uint64_t key;
    uint32_t space;
    UnwindRule rule;
} UnwindCacheEntry;

_Static_assert(sizeof(UnwindCacheEntry) == 16, "both ways of a set should share a cache line");

typedef struct {
    UnwindCacheEntry newer;
    UnwindCacheEntry older;
} UnwindCacheSet;

typedef struct {
    uint64_t key;
    uint32_t space;
    UnwindRow row;
} UnwindCachedRow;

typedef struct {
    UnwindCacheSet sets[1 << UNWIND_CACHE_SET_BITS];

    /* Kept off the C stack, which may be a fiber's or a signal handler's. */
    UnwindFrame frame;
    UnwindFrame anchor;
    UnwindFrame caller;
    UnwindSite site;
    UnwindRowScratch row_scratch;

    /* For the few addresses where a compact rule will not do. */
    UnwindCachedRow rows[1 << UNWIND_CACHE_ROW_BITS];
} UnwindCache;

/* The arrival goes in bits that no user address has. For a plain return, the key is the PC. */
static inline uint64_t unwind_cache_key(uint64_t pc, UnwindArrival arrival)
{
    return pc ^ (uint64_t)arrival << 62;
}

/* Each frame waits for the look-up of the one before, so there is no hash: calls are spread evenly
 * enough over the offsets of a page. */
static inline UnwindCacheSet *unwind_cache_set(UnwindCache *cache, uint64_t key)
{
    return &cache->sets[key % (1 << UNWIND_CACHE_SET_BITS)];
}

/* A miss gives the one kind that is never cached, UNKNOWN_CODE. */
static inline UnwindRule unwind_cache_get(UnwindCache *cache, uint32_t space, uint64_t key)
{
    const UnwindCacheSet *set = unwind_cache_set(cache, key);
    if (__builtin_expect(set->newer.key == key && set->newer.space == space, 1))
        return set->newer.rule;
    if (set->older.key == key && set->older.space == space)
        return set->older.rule;
    return (UnwindRule){.kind = UNWIND_RULE_UNKNOWN_CODE};
}

static inline void unwind_cache_put(UnwindCache *cache, uint32_t space, uint64_t key,
                                    UnwindRule rule)
{
    UnwindCacheSet *set = unwind_cache_set(cache, key);
    set->older = set->newer;
    set->newer = (UnwindCacheEntry){key, space, rule};
}

/* The one slot where the row for `key` may be. */
static inline UnwindCachedRow *unwind_cache_row(UnwindCache *cache, uint64_t key)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return &cache->rows[key * golden_ratio >> (64 - UNWIND_CACHE_ROW_BITS)];
}
