/* The waits of a selection, summed by what they were on and where. */
#pragma once

#include "model/notes.h"
#include "model/sites.h"
#include "model/wait_holders.h"
#include "model/wait_kinds.h"
#include "model/wait_locks.h"

/* One thread's part in a row, as a waiter or as a holder. */
typedef struct {
    uint32_t thread; /* an index into the recording's threads */
    int64_t wait_ns;
    /* Of a holder: what it was doing for most of that time, and how long that kept others waiting.
     */
    Holding holding;
    const Site *site; /* NULL if that is unknown */
    int64_t holding_ns;
    int64_t unseen_ns; /* for which what it did is unknown */
} WaitShare;

typedef VEC(WaitShare) WaitShares;

/* The waits of one kind, cause, object and site. Conditions are not told apart by their objects,
 * because one condition variable has several futexes. */
typedef struct {
    WaitKind kind;
    const Site *site;
    const WaitScene *example; /* has the stack that waited longest */
    WaitTarget target;        /* of that scene, and to be believed over its own */
    StackId stack;            /* that stack, without the scheduler */
    int64_t stack_ns;
    int64_t wait_ns;
    int64_t count;
    int64_t sure_count; /* sampled states count any wait since the last look; this does not */
    int64_t longest_ns; /* from sampled states, it may be the mean of many */
    int64_t longest_stretch_ns;
    WaitShares threads; /* both the longest first */
    WaitShares holders;
} WaitRow;

typedef struct {
    const Recording *recording;
    Sites *sites;
    VEC(WaitRow) rows; /* by kind, and then the longest first */
    int64_t total_ns;
    int64_t kinds_ns[WAIT_KIND_COUNT];
    int64_t causes_ns[WAIT_CAUSE_COUNT];
    Notes notes; /* on how well the stacks are known */
} WaitTotals;

/* `has_stack` is by stack, or NULL for all. */
WaitTotals wait_totals_new(const Selection *selection, const bool *has_stack);
void wait_totals_clear(WaitTotals *totals);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WaitTotals, wait_totals_clear)
