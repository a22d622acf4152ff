#include "agent/stack_memo.h"

#include <string.h>

void memo_clear(StackMemo *memo)
{
    if (!memo->reads_used)
        return;
    memset(memo->entries, 0, sizeof memo->entries);
    memo->reads_used = 0;
}

void memo_prepare(StackMemo *memo, UnwindWalk *walk)
{
    if (memo->reads_used + MEMO_MAX_READS > MEMO_POOL_READS)
        memo_clear(memo);
    walk->reads = &memo->reads[memo->reads_used];
    walk->reads_capacity = MEMO_MAX_READS;
}

uint32_t memo_keep(StackMemo *memo, MemoKey key, UnwindWalk *walk)
{
    for (; walk->read_count % MEMO_READ_GROUP; walk->read_count++)
        walk->reads[walk->read_count] = walk->reads[0];

    uint32_t set = memo_set_of(key);
    uint32_t index = set * MEMO_WAYS + memo->next_victim[set]++ % MEMO_WAYS;
    memo->entries[index] =
        (MemoEntry){key, memo->reads_used, (uint16_t)walk->read_count, walk->used_initial_fp};
    memo->reads_used += (uint32_t)walk->read_count;
    return index;
}
