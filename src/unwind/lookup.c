/* Below the two entry points, addresses are the table's and the module is that of `cache->site`. */
#include "unwind/lookup.h"

#include "unwind/machine.h"

enum {
    /* The dynamic linker's entry code is 64 bytes in glibc 2.36. Older linkers give a library the
     * start of its text as an entry point; what has no FDE there is 185 bytes or more. */
    MAX_ENTRY_CODE_BYTES = 128,
    MAX_FIBER_EXIT_BYTES = 128,
};

static UnwindRule rule_of_kind(UnwindRuleKind kind)
{
    return (UnwindRule){.kind = (uint8_t)kind};
}

static bool find_module(UnwindCache *cache, const UnwindSource *source, uint64_t address)
{
    cache->site.module = (UnwindModule){0};
    return source->find_module(source->context, address, &cache->site.module);
}

static bool find_fde(UnwindSite *site, uint64_t address)
{
    return unwind_fde_find(&site->module.table, address, &site->fde);
}

static bool build_row(UnwindCache *cache, uint64_t address)
{
    return unwind_row_build(&cache->site.fde, address, &cache->row_scratch, &cache->site.row);
}

static bool has_code(const UnwindSite *site, uint64_t address)
{
    return unwind_span_holds(site->module.code, address, 1);
}

static bool is_leaf_rule(UnwindRule rule)
{
    return rule.kind == UNWIND_RULE_SP &&
           rule.cfa_words == unwind_machine_leaf_rule(UNWIND_RULE_SP).cfa_words;
}

/* The rule at `address` in the FDE last found. */
static UnwindRule table_rule(UnwindCache *cache, uint64_t address)
{
    const UnwindSite *site = &cache->site;
    if (!build_row(cache, address))
        return rule_of_kind(UNWIND_RULE_BROKEN);
    UnwindRule rule = unwind_machine_compact(&site->row);

    /* The FDE of glibc's __start_context claims a caller that it does not have. */
    if (is_leaf_rule(rule) && site->fde.end - site->fde.start <= MAX_FIBER_EXIT_BYTES &&
        unwind_machine_is_fiber_exit(&site->module.code, site->fde.start))
        return rule_of_kind(UNWIND_RULE_ROOT);
    return rule;
}

/* A fiber's first function returns to the start of another, which never called it. A call that
 * ends the function before gives the same return address, so the two must be told apart. `before`
 * is the rule for the byte before `pc`. */
static bool is_planted(UnwindSite *site, uint64_t pc, UnwindArrival arrival, UnwindRule before)
{
    if (!find_fde(site, pc) || site->fde.start != pc)
        return false;
    if (unwind_machine_is_fiber_exit(&site->module.code, pc))
        return true;
    if (arrival != UNWIND_ARRIVAL_RETURN)
        return false; /* more likely a function pointer that a guess has picked up */

    uint64_t target;
    if (has_code(site, pc - 1))
        return !unwind_machine_follows_call(&site->module.code, pc, &target);
    /* Padding makes no calls, and neither does code whose stack is not aligned for one. */
    return before.kind == UNWIND_RULE_CHAIN || is_leaf_rule(before);
}

static bool is_believable_caller(UnwindSite *site, uint64_t pc, UnwindArrival arrival)
{
    uint64_t target;
    if (!has_code(site, pc - 1))
        return true;
    if (!unwind_machine_follows_call(&site->module.code, pc, &target))
        return false;
    /* We came from code with no FDE. If the function called here has one, and a frame pointer, then
     * it was that function's frame pointer that we followed, over the frames in between. */
    return arrival != UNWIND_ARRIVAL_CHAINED || target == 0 || !find_fde(site, target) ||
           !unwind_machine_sets_up_fp(&site->module.code, target);
}

/* The dynamic linker's entry code has no FDE, and is the root while constructors run. */
static bool is_entry_code(UnwindSite *site, uint64_t address)
{
    uint64_t entry = site->module.entry - site->module.bias;
    return site->module.entry != 0 && address >= entry && !find_fde(site, entry) &&
           unwind_fde_find_next(&site->module.table, entry, &site->fde) &&
           address < site->fde.start && site->fde.start - entry <= MAX_ENTRY_CODE_BYTES;
}

/* Two threads run the instructions after clone's system call, so no one row could describe them.
 * They fill a gap between the parent's FDE and the new thread's, which is a root. */
static bool is_clone_gap(UnwindCache *cache, uint64_t address)
{
    UnwindSite *site = &cache->site;
    if (!unwind_fde_find_next(&site->module.table, address, &site->fde))
        return false;
    uint64_t gap = site->fde.start - UNWIND_CLONE_GAP_BYTES;
    return address >= gap && build_row(cache, site->fde.start) && unwind_row_is_root(&site->row) &&
           find_fde(site, gap - 1) && site->fde.end == gap;
}

static UnwindRule inferred_rule(UnwindCache *cache, uint64_t pc, UnwindArrival arrival)
{
    bool pc_is_return = arrival != UNWIND_ARRIVAL_INTERRUPTED;
    if (is_entry_code(&cache->site, unwind_arrival_address(arrival, pc)))
        return rule_of_kind(UNWIND_RULE_ROOT);
    if (!pc_is_return && is_clone_gap(cache, pc))
        return unwind_machine_leaf_rule(UNWIND_RULE_CLONE);

    UnwindRule rule;
    if (unwind_machine_scan(&cache->site.module.code, pc, pc_is_return, &rule))
        return rule;
    return unwind_machine_chain_rule(UNWIND_RULE_CHAIN);
}

static UnwindRule derive_rule(UnwindCache *cache, uint64_t pc, UnwindArrival arrival)
{
    UnwindSite *site = &cache->site;
    uint64_t address = unwind_arrival_address(arrival, pc);
    bool has_fde = find_fde(site, address);
    bool may_start_function = !has_fde || site->fde.end == pc;

    UnwindRule rule = has_fde ? table_rule(cache, address) : rule_of_kind(UNWIND_RULE_CHAIN);
    if (arrival != UNWIND_ARRIVAL_INTERRUPTED && rule.kind != UNWIND_RULE_SIGNAL) {
        if (may_start_function && is_planted(site, pc, arrival, rule))
            return rule_of_kind(UNWIND_RULE_FIBER);
        if (arrival != UNWIND_ARRIVAL_RETURN && !is_believable_caller(site, pc, arrival))
            return rule_of_kind(UNWIND_RULE_NOT_CALLER);
    }
    return has_fde ? rule : inferred_rule(cache, pc, arrival);
}

UnwindRule unwind_lookup_new_rule(UnwindCache *cache, const UnwindSource *source, uint64_t pc,
                                  UnwindArrival arrival)
{
    /* Not cached: code may be mapped there later, which does not change the space. */
    if (!find_module(cache, source, unwind_arrival_address(arrival, pc)))
        return unwind_machine_chain_rule(UNWIND_RULE_UNKNOWN_CODE);

    UnwindRule rule = derive_rule(cache, pc - cache->site.module.bias, arrival);
    unwind_cache_put(cache, source->space, unwind_cache_key(pc, arrival), rule);
    return rule;
}

bool unwind_lookup_row(UnwindCache *cache, const UnwindSource *source, const UnwindFrame *frame)
{
    UnwindSite *site = &cache->site;
    uint64_t key = unwind_arrival_address(frame->arrival, unwind_frame_pc(frame));
    UnwindCachedRow *cached = unwind_cache_row(cache, key);
    if (cached->key == key && cached->space == source->space) {
        site->row = cached->row;
        return true;
    }

    if (!find_module(cache, source, key))
        return false;
    uint64_t address = key - site->module.bias;
    if (!find_fde(site, address) || !build_row(cache, address))
        return false;

    /* An expression lives in the table, whose memory may be gone by the next walk. */
    if (!unwind_row_has_expression(&site->row)) {
        cached->key = key;
        cached->space = source->space;
        cached->row = site->row;
    }
    return true;
}
