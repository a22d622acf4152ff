/* A frame with an FP has its return address at a known distance from it, so each return address on
 * the stack is a candidate. Most are stale: earlier calls left them in what is now an array that
 * nobody has filled. A candidate stands if a walk from it reaches the root, and every call on the
 * way can have led to the frame below it. A stale chain nearly always fails where it meets the live
 * one, whose call goes to another function.
 *
 * Where the prologue gives the size of the frame, the first to stand is right. Otherwise several
 * may, by recursion or through indirect calls, and `choose` weighs them. */
#include "unwind/search.h"

#include "unwind/lookup.h"
#include "unwind/machine.h"

enum {
    /* Arguments pushed for a call, which the prologue does not show. */
    MAX_ARGUMENT_BYTES = 256,
    /* An array on the stack begins at SP, or this far above it. */
    ARRAY_GAP_BYTES = 16,
    MAX_OWN_BYTES_CHECKED = 1024,
    CALLER_BYTES_CHECKED = 64,
    /* Once a directly called candidate stands, how much further to look for rivals. */
    MAX_RIVAL_BYTES = 64 << 10,
    /* Frames walked in all trials together: a few milliseconds. */
    MAX_TRIED_FRAMES = 1 << 18,
};

typedef struct {
    UnwindCalls *calls;
    UnwindCache *cache;
    const UnwindSource *source;
    const UnwindShape *shape;
    UnwindStack stack;
    UnwindRegisters registers;
    bool pc_is_return;
    UnwindWalk rest; /* from the frame in question on */
    size_t tried_frames;
} Searcher;

/* The candidates that stand, of one kind. */
typedef struct {
    size_t count;
    uint64_t first_fp;
} Tally;

typedef struct {
    Tally anchored; /* hold the address of the array at SP; also counted as one of the others */
    Tally direct;   /* called by an instruction that names the function */
    Tally named;    /* called indirectly, by a frame that holds the function's address */
    Tally indirect;
    Tally doubtful; /* rest on a pointer having changed since it was called */
    Tally startup;  /* called as main or a start routine is */
    bool anchor_is_direct;
} Candidates;

/* What lies above a candidate's caller. */
typedef struct {
    bool reenters;
    bool has_indirect_call;
    bool is_doubtful;
} Chain;

static void learn_shape(UnwindCalls *calls, const UnwindSource *source, UnwindShape *shape)
{
    UnwindFunction function;
    UnwindRow row;
    if (!unwind_calls_function(calls, source, shape->address, &function) ||
        !unwind_calls_row(calls, &function, shape->address, &row) ||
        row.cfa.base != UNWIND_REGISTER_FP ||
        (row.cfa.kind != UNWIND_PLACE_REGISTER && row.cfa.kind != UNWIND_PLACE_AT_REGISTER))
        return;

    shape->needs_fp = true;
    shape->start = function.start;
    shape->end = function.end;
    shape->return_offset = unwind_machine_return_offset(&row);
    UnwindSpan code = unwind_calls_read(calls, source, function.start, function.end);
    shape->size = unwind_machine_frame_size(code, &row);
    shape->size.is_bounded &= code.size == function.end - function.start;
}

static const UnwindShape *find_shape(UnwindSearch *search, const UnwindSource *source,
                                     uint64_t address)
{
    UnwindShape *shape = &search->shapes[unwind_calls_hash(address, UNWIND_SEARCH_SHAPE_BITS)];
    if (shape->address != address || shape->space != source->space) {
        *shape = (UnwindShape){.address = address, .space = source->space};
        learn_shape(&search->calls, source, shape);
    }
    return shape;
}

/* Any other reader may have reused the memory behind our window. */
static void forget_window(Searcher *searcher)
{
    searcher->stack.window = searcher->source->stack;
}

static void walk_from(Searcher *searcher, uint64_t fp)
{
    searcher->registers.value[UNWIND_REGISTER_FP] = fp;
    unwind_walk(searcher->cache, searcher->source, &searcher->registers, searcher->pc_is_return,
                &searcher->rest);
    searcher->tried_frames += searcher->rest.count;
}

/* Old backtraces leave copies of the root's return address about, and a stale chain that hits one
 * seems whole. But a process's entry names its callee, and a thread's calls into its own library.
 */
static bool has_true_root(Searcher *searcher)
{
    const UnwindSource *source = searcher->source;
    const UnwindFrame *frame = &searcher->cache->frame;
    uint64_t pc = unwind_frame_pc(frame);
    if (pc == 0) /* a root to a walk, but found anywhere */
        return false;
    uint64_t callee = searcher->rest.frames[searcher->rest.count - 2];
    if (unwind_lookup_rule(searcher->cache, source, pc, frame->arrival).kind == UNWIND_RULE_FIBER ||
        unwind_calls_link(searcher->calls, source, pc, callee) == UNWIND_LINK_CERTAIN)
        return true;

    UnwindModule of_root = {0};
    UnwindModule of_callee = {0};
    UnwindFunction root;
    return searcher->calls->find_table(source->context, pc - 1, &of_root) &&
           searcher->calls->find_table(source->context, callee, &of_callee) &&
           of_root.table.frames.data == of_callee.table.frames.data &&
           unwind_calls_function(searcher->calls, source, pc - 1, &root) &&
           root.start != of_root.entry;
}

static bool stands(Searcher *searcher, uint64_t fp, uint64_t return_address, Chain *chain)
{
    const UnwindWalk *rest = &searcher->rest;
    walk_from(searcher, fp);
    /* A realigned frame has two copies of its return address, which must agree. */
    if (rest->end != UNWIND_END_ROOT || rest->count < 2 || return_address - rest->frames[1] > 1 ||
        !has_true_root(searcher))
        return false;

    *chain = (Chain){0};
    for (size_t i = rest->count - 1; i >= 2; i--) {
        uint64_t callee = rest->frames[i - 1];
        UnwindLink link =
            unwind_calls_link(searcher->calls, searcher->source, rest->frames[i] + 1, callee);
        if (link == UNWIND_LINK_NONE)
            return false;
        chain->has_indirect_call |= link == UNWIND_LINK_POSSIBLE && i < rest->count - 1;
        chain->is_doubtful |= link == UNWIND_LINK_DOUBTFUL;
        chain->reenters |= callee >= searcher->shape->start && callee < searcher->shape->end;
    }
    return true;
}

/* True if a word in [from, to) has this value. */
static bool holds(Searcher *searcher, uint64_t from, uint64_t to, uint64_t value)
{
    uint64_t word;
    for (; from < to && unwind_stack_read(&searcher->stack, from, &word); from += sizeof word) {
        if (word == value)
            return true;
    }
    return false;
}

static void tally(Tally *kind, uint64_t fp)
{
    if (kind->count++ == 0)
        kind->first_fp = fp;
}

/* Where the part of a frame begins that is searched for evidence. */
static uint64_t own_part(const UnwindShape *shape, uint64_t fp)
{
    uint64_t size = shape->size.least_bytes;
    return fp - (size < MAX_OWN_BYTES_CHECKED ? size : MAX_OWN_BYTES_CHECKED);
}

static bool is_anchored(Searcher *searcher, uint64_t fp)
{
    uint64_t sp = searcher->registers.value[UNWIND_REGISTER_SP];
    uint64_t from = own_part(searcher->shape, fp);
    return holds(searcher, from, fp, sp) || holds(searcher, from, fp, sp + ARRAY_GAP_BYTES);
}

static void classify(Searcher *searcher, uint64_t fp, UnwindLink link, Chain chain,
                     Candidates *candidates)
{
    const UnwindShape *shape = searcher->shape;
    if (is_anchored(searcher, fp)) {
        tally(&candidates->anchored, fp);
        candidates->anchor_is_direct = link == UNWIND_LINK_CERTAIN;
    }

    /* Any indirect call that the function or its callees made earlier looks like a re-entry. */
    if (link != UNWIND_LINK_CERTAIN && chain.reenters)
        return;
    if (link == UNWIND_LINK_DOUBTFUL || chain.is_doubtful)
        tally(&candidates->doubtful, fp);
    else if (link == UNWIND_LINK_CERTAIN)
        tally(&candidates->direct, fp);
    else if (!chain.has_indirect_call)
        tally(&candidates->startup, fp);
    else if (holds(searcher, own_part(shape, fp), fp + CALLER_BYTES_CHECKED, shape->start))
        tally(&candidates->named, fp);
    else
        tally(&candidates->indirect, fp);
}

/* The best kind decides, and a tie within it leaves the stack cut. Start-up calls are the
 * exception: every stack has them, one above the other, and the innermost enters the program. */
static bool choose(const Candidates *candidates, uint64_t *fp)
{
    *fp = candidates->anchored.first_fp;
    /* Any frame further out may hold that address too, so it does not overrule a direct call. */
    if (candidates->anchored.count == 1)
        return candidates->anchor_is_direct || candidates->direct.count == 0;

    const Tally *kinds[] = {&candidates->direct, &candidates->named, &candidates->indirect,
                            &candidates->doubtful};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        *fp = kinds[i]->first_fp;
        if (kinds[i]->count > 0)
            return kinds[i]->count == 1;
    }
    *fp = candidates->startup.first_fp;
    return candidates->startup.count > 0;
}

static bool find_fp(Searcher *searcher, uint64_t *found)
{
    const UnwindShape *shape = searcher->shape;
    const uint64_t sp = searcher->registers.value[UNWIND_REGISTER_SP];
    const uint64_t lowest = sp + shape->size.least_bytes;
    uint64_t limit = sp + UNWIND_SEARCH_BYTES;
    Candidates candidates = {0};

    for (uint64_t fp = lowest; fp < limit; fp += UNWIND_WORD_BYTES) {
        uint64_t slot = fp + (uint64_t)shape->return_offset;
        uint64_t word;
        if (unwind_span_holds(searcher->stack.window, slot, sizeof word))
            word = unwind_span_word(searcher->stack.window, slot);
        else if (!unwind_stack_read(&searcher->stack, slot, &word))
            break;
        if (word == 0 || !unwind_calls_is_code(searcher->calls, searcher->source, word))
            continue;

        UnwindLink link =
            unwind_calls_link(searcher->calls, searcher->source, word, shape->address);
        *found = fp;
        /* This needs no root, which the walk may miss for reasons of its own. */
        if (shape->size.is_bounded && fp - lowest <= UNWIND_WORD_BYTES &&
            link == UNWIND_LINK_CERTAIN)
            return true;

        forget_window(searcher);
        bool may_win = link == UNWIND_LINK_CERTAIN ||
                       (link != UNWIND_LINK_NONE &&
                        (candidates.direct.count == 0 || is_anchored(searcher, fp)));
        Chain chain;
        bool is_standing = may_win && stands(searcher, fp, word, &chain);
        forget_window(searcher);
        if (searcher->tried_frames > MAX_TRIED_FRAMES)
            return false;
        if (!is_standing)
            continue;
        if (shape->size.is_bounded && fp - lowest <= shape->size.padding_bytes + MAX_ARGUMENT_BYTES)
            return true;

        /* A lone copy of the root's return address has no other frame to contradict it. */
        if (searcher->rest.count == 2)
            continue;
        classify(searcher, fp, link, chain, &candidates);
        if (candidates.direct.count > 0 && limit > fp + MAX_RIVAL_BYTES)
            limit = fp + MAX_RIVAL_BYTES;
        if (limit > searcher->rest.root_sp && !searcher->rest.crossed_signal)
            limit = searcher->rest.root_sp;
    }
    return choose(&candidates, found);
}

void unwind_search_walk(UnwindSearch *search, UnwindCache *cache, const UnwindSource *source,
                        const UnwindRegisters *registers, bool pc_is_return, UnwindWalk *walk)
{
    unwind_walk(cache, source, registers, pc_is_return, walk);
    const UnwindFrame *frame = &cache->frame;
    uint64_t address = unwind_arrival_address(frame->arrival, unwind_frame_pc(frame));
    if (walk->end != UNWIND_END_NO_RULE || frame->registers.known & 1U << UNWIND_REGISTER_FP ||
        walk->count == 0 || walk->frames[walk->count - 1] != address)
        return;

    size_t depth = walk->count - 1;
    Searcher searcher = {
        .calls = &search->calls,
        .cache = cache,
        .source = source,
        .shape = find_shape(search, source, address),
        .stack = {.source = source, .window = source->stack},
        .registers = frame->registers,
        .pc_is_return = frame->arrival != UNWIND_ARRIVAL_INTERRUPTED,
        .rest = {.frames = walk->frames + depth, .capacity = walk->capacity - depth},
    };
    searcher.registers.known = UNWIND_FOLLOWED;
    uint64_t fp;
    if (!searcher.shape->needs_fp || !find_fp(&searcher, &fp))
        return;

    walk_from(&searcher, fp);
    walk->count = depth + searcher.rest.count;
    walk->end = searcher.rest.end;
    walk->unreadable_address = searcher.rest.unreadable_address;
    walk->root_sp = searcher.rest.root_sp;
    walk->crossed_signal |= searcher.rest.crossed_signal;
}
