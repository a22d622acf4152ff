/* From an address to its rule: by the cache, else by the module's table, else by inference. */
#pragma once

#include "unwind/cache.h"

/* Works out a rule that the cache does not have, and caches it. */
UnwindRule unwind_lookup_new_rule(UnwindCache *cache, const UnwindSource *source, uint64_t pc,
                                  UnwindArrival arrival);

static inline UnwindRule unwind_lookup_rule(UnwindCache *cache, const UnwindSource *source,
                                            uint64_t pc, UnwindArrival arrival)
{
    UnwindRule rule = unwind_cache_get(cache, source->space, unwind_cache_key(pc, arrival));
    if (rule.kind != UNWIND_RULE_UNKNOWN_CODE)
        return rule;
    return unwind_lookup_new_rule(cache, source, pc, arrival);
}

/* Puts the whole row for `frame` in `cache->site`. False if there is none. */
bool unwind_lookup_row(UnwindCache *cache, const UnwindSource *source, const UnwindFrame *frame);
