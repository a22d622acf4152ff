#include "unwind/calls.h"

#include "unwind/machine.h"

enum {
    /* Functions and stubs that one call is followed through. */
    MAX_HOPS = 24,
    CALL_CONTEXT_BYTES = 16,
};

/* A breadth-first search along jumps, from the target of a call. */
typedef struct {
    UnwindCalls *calls;
    const UnwindSource *source;
    UnwindFunction callee;
    uint64_t hops[MAX_HOPS];
    size_t hop_count;
    UnwindLink link;
} Pursuit;

bool unwind_calls_is_code(const UnwindCalls *calls, const UnwindSource *source, uint64_t address)
{
    if (!unwind_machine_may_be_code(address))
        return false;
    UnwindModule module = {0};
    return calls->find_table(source->context, address, &module);
}

bool unwind_calls_function(const UnwindCalls *calls, const UnwindSource *source, uint64_t address,
                           UnwindFunction *function)
{
    UnwindModule module = {0};
    if (!calls->find_table(source->context, address, &module) ||
        !unwind_fde_find(&module.table, address - module.bias, &function->fde))
        return false;
    function->start = function->fde.start + module.bias;
    function->end = function->fde.end + module.bias;
    return true;
}

bool unwind_calls_row(UnwindCalls *calls, const UnwindFunction *function, uint64_t address,
                      UnwindRow *row)
{
    return unwind_row_build(&function->fde, address - function->start + function->fde.start,
                            &calls->row_scratch, row);
}

UnwindSpan unwind_calls_read(UnwindCalls *calls, const UnwindSource *source, uint64_t start,
                             uint64_t end)
{
    /* Aligned words never reach into a page that the range does not. */
    UnwindStack memory = {.source = source};
    uint64_t skipped = start % sizeof(uint64_t);
    uint64_t first = start - skipped;
    size_t size = 0;
    while (size < sizeof calls->code && first + size < end &&
           unwind_stack_read(&memory, first + size, &calls->code[size / sizeof(uint64_t)]))
        size += sizeof(uint64_t);
    if (size == 0)
        return (UnwindSpan){.address = start};
    size = size < end - first ? size : end - first;
    return (UnwindSpan){(const uint8_t *)calls->code + skipped, size - skipped, start};
}

static void grant(Pursuit *pursuit, UnwindLink link)
{
    if (link > pursuit->link)
        pursuit->link = link;
}

static bool contains(const UnwindFunction *function, uint64_t address)
{
    return address >= function->start && address < function->end;
}

static void add_hop(Pursuit *pursuit, uint64_t address)
{
    for (size_t i = 0; i < pursuit->hop_count; i++) {
        if (pursuit->hops[i] == address)
            return;
    }
    if (contains(&pursuit->callee, address))
        grant(pursuit, UNWIND_LINK_CERTAIN);
    else if (pursuit->hop_count < MAX_HOPS)
        pursuit->hops[pursuit->hop_count++] = address;
    else
        grant(pursuit, UNWIND_LINK_POSSIBLE);
}

static void add_hop_through(Pursuit *pursuit, uint64_t slot)
{
    UnwindStack memory = {.source = pursuit->source};
    uint64_t target;
    if (unwind_stack_read(&memory, slot, &target))
        add_hop(pursuit, target);
}

/* A tail call is made with the frame gone, which tells it from a switch, and from most bytes that
 * only look like a jump. */
static bool is_frameless(Pursuit *pursuit, const UnwindFunction *function, uint64_t address)
{
    UnwindRow row;
    if (!unwind_calls_row(pursuit->calls, function, address, &row))
        return false;
    UnwindRule rule = unwind_machine_compact(&row);
    return rule.kind == UNWIND_RULE_SP &&
           rule.cfa_words == unwind_machine_leaf_rule(UNWIND_RULE_SP).cfa_words;
}

static void follow_jump(Pursuit *pursuit, const UnwindFunction *function, uint64_t address,
                        UnwindJump jump)
{
    if (jump.kind == UNWIND_JUMP_NONE || contains(function, jump.target))
        return;
    if (jump.kind == UNWIND_JUMP_FAR && contains(&pursuit->callee, jump.target)) {
        grant(pursuit, UNWIND_LINK_CERTAIN); /* with the frame in place, if to a cold part */
        return;
    }
    bool is_direct = jump.kind == UNWIND_JUMP_NEAR || jump.kind == UNWIND_JUMP_FAR;
    if ((is_direct && !unwind_calls_is_code(pursuit->calls, pursuit->source, jump.target)) ||
        !is_frameless(pursuit, function, address))
        return;

    if (is_direct)
        add_hop(pursuit, jump.target);
    else
        grant(pursuit, UNWIND_LINK_POSSIBLE);
}

static void follow_hop(Pursuit *pursuit, uint64_t address)
{
    UnwindCalls *calls = pursuit->calls;
    UnwindSpan code =
        unwind_calls_read(calls, pursuit->source, address, address + CALL_CONTEXT_BYTES);
    uint64_t slot;
    if (unwind_machine_is_stub(code, &slot)) {
        add_hop_through(pursuit, slot);
        return;
    }

    UnwindFunction function;
    if (!unwind_calls_function(calls, pursuit->source, address, &function)) {
        grant(pursuit, UNWIND_LINK_POSSIBLE);
        return;
    }
    if (function.start != address && address != pursuit->hops[0])
        return;
    code = unwind_calls_read(calls, pursuit->source, function.start, function.end);
    if (code.size < function.end - function.start)
        grant(pursuit, UNWIND_LINK_POSSIBLE);
    for (uint64_t at = code.address; at < code.address + code.size; at++)
        follow_jump(pursuit, &function, at, unwind_machine_jump_at(code, at));
}

static bool is_signal_frame(Pursuit *pursuit, uint64_t address)
{
    UnwindFunction function;
    return unwind_calls_function(pursuit->calls, pursuit->source, address, &function) &&
           function.fde.is_signal_frame;
}

static UnwindLink pursue(Pursuit *pursuit, uint64_t return_address, uint64_t callee)
{
    if (is_signal_frame(pursuit, return_address - 1) || is_signal_frame(pursuit, callee))
        return UNWIND_LINK_POSSIBLE;

    UnwindSpan code =
        unwind_calls_read(pursuit->calls, pursuit->source, return_address - CALL_CONTEXT_BYTES,
                          return_address + CALL_CONTEXT_BYTES);
    /* A walk lists a fiber's exit by the return address itself, so it may come here one too high.
     */
    if (unwind_machine_is_fiber_exit(&code, return_address) ||
        unwind_machine_is_fiber_exit(&code, return_address - 1))
        return UNWIND_LINK_POSSIBLE;
    uint64_t target;
    if (!unwind_machine_follows_call(&code, return_address, &target))
        return UNWIND_LINK_NONE;
    if (!unwind_calls_function(pursuit->calls, pursuit->source, callee, &pursuit->callee))
        return UNWIND_LINK_POSSIBLE;

    uint64_t slot;
    if (target != 0) {
        add_hop(pursuit, target);
    } else if (unwind_machine_calls_through(code, return_address, &slot)) {
        /* The slot may be a variable, which had another value at the call. */
        grant(pursuit, UNWIND_LINK_DOUBTFUL);
        add_hop_through(pursuit, slot);
    } else {
        grant(pursuit, UNWIND_LINK_POSSIBLE);
    }
    for (size_t i = 0; i < pursuit->hop_count && pursuit->link != UNWIND_LINK_CERTAIN; i++)
        follow_hop(pursuit, pursuit->hops[i]);
    return pursuit->link;
}

UnwindLink unwind_calls_link(UnwindCalls *calls, const UnwindSource *source,
                             uint64_t return_address, uint64_t callee)
{
    size_t index = unwind_calls_hash(return_address ^ callee << 20, UNWIND_CALLS_LINK_BITS);
    UnwindCachedLink *cached = &calls->links[index];
    if (cached->return_address != return_address || cached->callee != callee ||
        cached->space != source->space) {
        Pursuit pursuit = {.calls = calls, .source = source};
        *cached = (UnwindCachedLink){return_address, callee, source->space,
                                     pursue(&pursuit, return_address, callee)};
    }
    return cached->link;
}
