/* A walk runs at three speeds.
 *
 * 1. `sprint` takes nearly all frames: a cached compact rule, and a stack that is at hand.
 * 2. `step` takes any one frame, and is the definition of a walk; `sprint` only saves it time.
 * 3. Compact rules forget all registers but PC, SP and FP. When a row needs another, as that of the
 *    lazy binder needs RBX, `catch_up` goes back to the *anchor*, the last frame where nothing had
 *    been forgotten, and comes forward by whole rows. No frame is visited more than twice. */
#include "unwind/walk.h"

#include "unwind/lookup.h"
#include "unwind/machine.h"

enum {
    /* A frame pointer further above SP than this is taken for some other pointer. */
    MAX_CHAINED_FRAME_BYTES = 1 << 20,
    /* A caller lies lower only on another stack. Garbage that forms a cycle does so every round. */
    MAX_DESCENTS = 8,
};

typedef struct {
    UnwindCache *cache;
    UnwindWalk *walk;
    UnwindStack stack;
    size_t anchor_depth;
    size_t doubtful_count; /* the last frames listed, if nothing vouches for them yet */
    unsigned descents;
} Walker;

/* What `sprint` keeps in the processor's registers. */
typedef struct {
    uint64_t pc;
    uint64_t sp;
    uint64_t fp_slot; /* where FP is saved, or 0 if it is not */
    uint64_t callee_sp;
    uint64_t *next_frame;
    UnwindRead *next_read;
} Runner;

/* Takes frames up to `limit`, or to the first that is in any way unusual. If `logs`, there must be
 * room for two reads a frame. It is a constant, so that each caller gets its own loop. */
__attribute__((always_inline)) static inline void run(const Walker *walker, Runner *runner,
                                                      const uint64_t *limit, bool logs)
{
    UnwindCache *cache = walker->cache;
    const UnwindSpan window = walker->stack.window;
    const uint32_t space = walker->stack.source->space;
    if (window.size < sizeof(uint64_t))
        return;

    while (runner->next_frame < limit) {
        UnwindRule rule = unwind_cache_get(cache, space, runner->pc);
        uint64_t base = runner->sp;
        bool uses_fp = rule.kind != UNWIND_RULE_SP;
        if (__builtin_expect(uses_fp, 0)) {
            if (rule.kind != UNWIND_RULE_FP || runner->fp_slot == 0 ||
                !unwind_span_holds(window, runner->fp_slot, sizeof base))
                return;
            base = unwind_span_word(window, runner->fp_slot);
            if (base < runner->sp)
                return;
        }
        uint64_t cfa = unwind_rule_cfa(rule, base);
        uint64_t return_slot = unwind_machine_return_slot(rule, cfa);
        if (!unwind_span_holds(window, return_slot, sizeof(uint64_t)))
            return;

        *runner->next_frame++ = runner->pc - 1;
        runner->pc = unwind_span_word(window, return_slot);
        if (logs && uses_fp)
            *runner->next_read++ = (UnwindRead){runner->fp_slot, base};
        if (logs)
            *runner->next_read++ = (UnwindRead){return_slot, runner->pc};
        if (rule.fp_words != 0)
            runner->fp_slot = unwind_rule_fp_slot(rule, cfa);
        runner->callee_sp = runner->sp;
        runner->sp = cfa;
    }
}

/* Out of line, so that the loop has the registers to itself. */
__attribute__((noinline)) static void sprint(Walker *walker)
{
    UnwindFrame *frame = &walker->cache->frame;
    UnwindRegisters *registers = &frame->registers;
    UnwindStack *stack = &walker->stack;
    UnwindWalk *walk = walker->walk;
    size_t room = walk->capacity - walk->count;
    if (frame->arrival != UNWIND_ARRIVAL_RETURN || room == 0)
        return;

    const uint32_t fp_bit = 1U << UNWIND_REGISTER_FP;
    uint64_t *first = walk->frames + walk->count;
    Runner runner = {
        .pc = unwind_frame_pc(frame),
        .sp = unwind_frame_sp(frame),
        .fp_slot =
            registers->known & frame->saved & fp_bit ? registers->value[UNWIND_REGISTER_FP] : 0,
        .next_frame = first,
    };
    if (stack->read_count < stack->reads_capacity) {
        size_t log_room = (stack->reads_capacity - stack->read_count) / 2;
        runner.next_read = stack->reads + stack->read_count;
        run(walker, &runner, first + (log_room < room ? log_room : room), true);
        stack->read_count = (size_t)(runner.next_read - stack->reads);
    } else {
        run(walker, &runner, first + room, false);
        stack->read_count += (size_t)(runner.next_frame - first); /* enough to show an overflow */
    }
    if (runner.next_frame == first)
        return;

    walk->count = (size_t)(runner.next_frame - walk->frames);
    walk->root_sp = runner.callee_sp;
    registers->value[UNWIND_REGISTER_PC] = runner.pc;
    registers->value[UNWIND_REGISTER_SP] = runner.sp;
    registers->known &= UNWIND_FOLLOWED;
    if (runner.fp_slot != 0) {
        registers->value[UNWIND_REGISTER_FP] = runner.fp_slot;
        registers->known |= fp_bit;
        frame->saved |= fp_bit;
    }
}

/* `step` and its parts return whether the walk goes on. */
static bool stop(Walker *walker, UnwindEnd end)
{
    walker->walk->end = end;
    return false;
}

static bool cut(Walker *walker)
{
    UnwindWalk *walk = walker->walk;
    walk->count -= walker->doubtful_count;
    walk->unreadable_address = walker->stack.missing;
    return stop(walker, walker->stack.missing ? UNWIND_END_UNREADABLE : UNWIND_END_NO_RULE);
}

static void drop_anchor(Walker *walker)
{
    walker->cache->anchor = walker->cache->frame;
    walker->anchor_depth = walker->walk->count;
}

static bool may_move_to(Walker *walker, uint64_t caller_sp)
{
    const UnwindFrame *frame = &walker->cache->frame;
    if (caller_sp > unwind_frame_sp(frame))
        return true;
    /* Only a leaf can have its return address off the stack, as vfork does. */
    if (caller_sp == unwind_frame_sp(frame))
        return frame->arrival == UNWIND_ARRIVAL_INTERRUPTED;
    walker->walk->crossed_signal = true;
    return walker->descents++ < MAX_DESCENTS;
}

static bool follow_compact(Walker *walker, UnwindRule rule)
{
    UnwindFrame *frame = &walker->cache->frame;
    uint64_t base = unwind_frame_sp(frame);
    if (rule.kind == UNWIND_RULE_FP) {
        if (!unwind_frame_get(frame, &walker->stack, UNWIND_REGISTER_FP, &base))
            return cut(walker);
        walker->walk->used_initial_fp |= !unwind_frame_is_saved(frame, UNWIND_REGISTER_FP);
    }
    uint64_t cfa = unwind_rule_cfa(rule, base);
    if (!may_move_to(walker, cfa) || !unwind_frame_follow_rule(frame, &walker->stack, rule, cfa))
        return cut(walker);
    frame->arrival = UNWIND_ARRIVAL_RETURN;
    return true;
}

/* Recovers the forgotten registers of the frame at `depth`, and leaves its row in the cache. */
static bool catch_up(Walker *walker, size_t depth)
{
    UnwindCache *cache = walker->cache;
    for (; walker->anchor_depth < depth; walker->anchor_depth++) {
        if (!unwind_lookup_row(cache, walker->stack.source, &cache->anchor) ||
            !unwind_frame_follow_row(&cache->anchor, &walker->stack, &cache->site, &cache->caller))
            return false;
        cache->anchor = cache->caller;
    }
    /* The stack of a running thread may have changed under us. */
    if (unwind_frame_pc(&cache->anchor) != unwind_frame_pc(&cache->frame))
        return false;
    cache->frame = cache->anchor;
    return unwind_lookup_row(cache, walker->stack.source, &cache->frame);
}

static bool follow_row(Walker *walker)
{
    UnwindCache *cache = walker->cache;
    UnwindWalk *walk = walker->walk;
    size_t depth = walk->count - 1;
    walk->repeatable = false;
    if (!unwind_lookup_row(cache, walker->stack.source, &cache->frame))
        return cut(walker);

    bool needs_forgotten = unwind_frame_needs(&cache->site.row) & ~(uint32_t)UNWIND_FOLLOWED;
    if (needs_forgotten && walker->anchor_depth < depth && !catch_up(walker, depth))
        return cut(walker);
    if (!unwind_frame_follow_row(&cache->frame, &walker->stack, &cache->site, &cache->caller) ||
        !may_move_to(walker, unwind_frame_sp(&cache->caller)))
        return cut(walker);

    cache->frame = cache->caller;
    walk->crossed_signal |= cache->site.row.is_signal_frame;
    /* A signal frame holds every register, whatever was forgotten before it. */
    if (walker->anchor_depth == depth || cache->site.row.is_signal_frame)
        drop_anchor(walker);
    return true;
}

static bool follow_guess(Walker *walker, UnwindRule rule, uint64_t base, UnwindArrival arrival)
{
    UnwindFrame *frame = &walker->cache->frame;
    walker->walk->repeatable = false;
    if (!unwind_frame_follow_rule(frame, &walker->stack, rule, unwind_rule_cfa(rule, base)))
        return cut(walker);
    frame->arrival = arrival;
    drop_anchor(walker); /* nothing says where this function saved registers */
    return true;
}

/* An interrupted function may not have set up its frame pointer, or never will. What looks like a
 * return address where a leaf keeps its own is the sign of that. */
static bool looks_frameless(Walker *walker)
{
    const UnwindFrame *frame = &walker->cache->frame;
    UnwindRule leaf = unwind_machine_leaf_rule(UNWIND_RULE_SP);
    uint64_t slot = unwind_machine_return_slot(leaf, unwind_rule_cfa(leaf, unwind_frame_sp(frame)));
    uint64_t word;
    if (frame->arrival != UNWIND_ARRIVAL_INTERRUPTED || !unwind_stack_holds(&walker->stack, slot) ||
        !unwind_stack_read(&walker->stack, slot, &word) || !unwind_machine_may_be_code(word))
        return false;
    UnwindRule rule =
        unwind_lookup_rule(walker->cache, walker->stack.source, word, UNWIND_ARRIVAL_SCANNED);
    return rule.kind == UNWIND_RULE_SP || rule.kind == UNWIND_RULE_FP ||
           rule.kind == UNWIND_RULE_ROW;
}

static bool follow_chain(Walker *walker, UnwindRule rule)
{
    const UnwindFrame *frame = &walker->cache->frame;
    uint64_t fp;
    if (!unwind_frame_get(frame, &walker->stack, UNWIND_REGISTER_FP, &fp) ||
        fp % UNWIND_WORD_BYTES != 0 || fp < unwind_frame_sp(frame) ||
        fp - unwind_frame_sp(frame) > MAX_CHAINED_FRAME_BYTES || looks_frameless(walker))
        return cut(walker);
    return follow_guess(walker, rule, fp, UNWIND_ARRIVAL_CHAINED);
}

static bool follow_clone(Walker *walker, UnwindRule rule)
{
    const UnwindFrame *frame = &walker->cache->frame;
    uint64_t result;
    walker->walk->repeatable = false;
    if (unwind_frame_get(frame, &walker->stack, UNWIND_REGISTER_RESULT, &result) && result == 0)
        return stop(walker, UNWIND_END_ROOT);
    return follow_guess(walker, rule, unwind_frame_sp(frame), UNWIND_ARRIVAL_SCANNED);
}

/* Adds the current frame to the walk, unless its PC is garbage. */
static bool list_frame(Walker *walker, UnwindRule rule)
{
    const UnwindFrame *frame = &walker->cache->frame;
    UnwindWalk *walk = walker->walk;
    uint64_t pc = unwind_frame_pc(frame);

    bool is_stray = rule.kind == UNWIND_RULE_UNKNOWN_CODE && walk->count > 0 &&
                    frame->arrival != UNWIND_ARRIVAL_INTERRUPTED;
    if (rule.kind == UNWIND_RULE_NOT_CALLER ||
        (is_stray && (walker->stack.source->knows_all_code || !unwind_machine_may_be_code(pc))))
        return cut(walker);
    if (walk->count == walk->capacity)
        return stop(walker, UNWIND_END_FULL);

    bool made_no_call = rule.kind == UNWIND_RULE_SIGNAL || rule.kind == UNWIND_RULE_FIBER;
    walk->frames[walk->count++] = made_no_call ? pc : unwind_arrival_address(frame->arrival, pc);

    /* A guess that lands in no module is a JIT's frame only if the chain leads back to one. */
    if (is_stray && frame->arrival != UNWIND_ARRIVAL_RETURN) {
        walker->doubtful_count++;
    } else {
        walker->doubtful_count = 0;
        walk->root_sp = unwind_frame_sp(frame);
    }
    return true;
}

static bool step(Walker *walker)
{
    const UnwindFrame *frame = &walker->cache->frame;
    uint64_t pc = unwind_frame_pc(frame);
    if (pc == 0 && frame->arrival != UNWIND_ARRIVAL_INTERRUPTED)
        return frame->arrival == UNWIND_ARRIVAL_RETURN ? stop(walker, UNWIND_END_ROOT)
                                                       : cut(walker);

    UnwindRule rule = unwind_lookup_rule(walker->cache, walker->stack.source, pc, frame->arrival);
    if (!list_frame(walker, rule))
        return false;

    switch ((UnwindRuleKind)rule.kind) {
    case UNWIND_RULE_SP:
    case UNWIND_RULE_FP:
        return follow_compact(walker, rule);
    case UNWIND_RULE_ROOT:
    case UNWIND_RULE_FIBER:
        return stop(walker, UNWIND_END_ROOT);
    case UNWIND_RULE_ROW:
    case UNWIND_RULE_SIGNAL:
        return follow_row(walker);
    case UNWIND_RULE_CLONE:
        return follow_clone(walker, rule);
    case UNWIND_RULE_SCANNED:
        return follow_guess(walker, rule, unwind_frame_sp(frame), UNWIND_ARRIVAL_SCANNED);
    case UNWIND_RULE_CHAIN:
    case UNWIND_RULE_UNKNOWN_CODE:
        return follow_chain(walker, rule);
    case UNWIND_RULE_BROKEN:
    case UNWIND_RULE_NOT_CALLER:
        break;
    }
    return cut(walker);
}

void unwind_walk(UnwindCache *cache, const UnwindSource *source, const UnwindRegisters *registers,
                 bool pc_is_return, UnwindWalk *walk)
{
    Walker walker = {
        .cache = cache,
        .walk = walk,
        .stack.source = source,
        .stack.window = source->stack,
        .stack.reads = walk->reads,
        .stack.reads_capacity = walk->reads ? walk->reads_capacity : 0,
    };
    walk->count = 0;
    walk->unreadable_address = 0;
    walk->root_sp = registers->value[UNWIND_REGISTER_SP];
    walk->crossed_signal = false;
    walk->repeatable = true;
    walk->used_initial_fp = false;

    cache->frame.registers = *registers;
    cache->frame.saved = 0;
    cache->frame.arrival = pc_is_return ? UNWIND_ARRIVAL_RETURN : UNWIND_ARRIVAL_INTERRUPTED;
    drop_anchor(&walker);

    do
        sprint(&walker);
    while (step(&walker));

    bool logged_all = walker.stack.read_count <= walker.stack.reads_capacity;
    walk->read_count = logged_all ? walker.stack.read_count : walker.stack.reads_capacity;
    walk->repeatable &= logged_all && walk->end == UNWIND_END_ROOT;
}
