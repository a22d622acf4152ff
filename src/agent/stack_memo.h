/* Remembers whole walks, so that a call path seen before costs a few compares and no unwinding.
 *
 * A walk is decided by the stack words that it reads. If it starts from the same place and each of
 * those words is unchanged, so is its result. The loads do not depend on each other, unlike those
 * of a walk, and so the processor overlaps them. All zeroes is an empty memo. */
#pragma once

#include "agent/agent.h"
#include "unwind/walk.h"

enum {
    MEMO_WAYS = 8,
    MEMO_SET_BITS = 8,
    MEMO_ENTRIES = MEMO_WAYS << MEMO_SET_BITS,
    MEMO_READ_GROUP = 4,  /* a walk's reads are padded to a multiple of this */
    MEMO_MAX_READS = 512, /* of one walk */
    MEMO_POOL_READS = 32 << 10,
};

typedef struct {
    uint64_t site;
    uint64_t sp;
    uint64_t fp;
} MemoKey;

typedef struct {
    MemoKey key;
    uint32_t first_read;
    uint16_t read_count;
    bool needs_fp;
} MemoEntry;

typedef struct {
    MemoEntry entries[MEMO_ENTRIES];
    uint8_t next_victim[1 << MEMO_SET_BITS];
    uint32_t reads_used;
    UnwindRead reads[MEMO_POOL_READS];
} StackMemo;

static inline uint32_t memo_set_of(MemoKey key)
{
    return (uint32_t)((key.site ^ key.sp << 13) * UINT64_C(0x9e3779b97f4a7c15) >>
                      (64 - MEMO_SET_BITS));
}

static inline bool memo_read_holds(const UnwindRead *read)
{
    return *(const volatile uint64_t *)read->address == read->value;
}

/* Finds the entry that describes this thread's stack as it is now. */
static inline bool memo_find(const StackMemo *memo, MemoKey key, uint32_t *index)
{
    uint32_t first = memo_set_of(key) * MEMO_WAYS;
    for (uint32_t i = first; i < first + MEMO_WAYS; i++) {
        const MemoEntry *entry = &memo->entries[i];
        if (entry->key.sp != key.sp || entry->key.site != key.site ||
            (entry->needs_fp && entry->key.fp != key.fp))
            continue;

        const UnwindRead *read = &memo->reads[entry->first_read], *end = read + entry->read_count;
        while (read < end && memo_read_holds(read) && memo_read_holds(read + 1) &&
               memo_read_holds(read + 2) && memo_read_holds(read + 3))
            read += MEMO_READ_GROUP;
        if (read == end) {
            *index = i;
            return true;
        }
    }
    return false;
}

void memo_clear(StackMemo *memo);

/* Gives `walk` a place for its reads. */
void memo_prepare(StackMemo *memo, UnwindWalk *walk);

/* Keeps the walk last prepared, which must be repeatable and have read something, and returns its
 * entry. */
uint32_t memo_keep(StackMemo *memo, MemoKey key, UnwindWalk *walk);
