/* The waits of a range of time, summed by scene.
 *
 * A wait is clipped at the edges of the range, the zone and the trace, and is counted where it
 * starts, so that adjacent ranges add up exactly. An open one lasts as long as its thread and the
 * trace. */
#pragma once

#include "model/estimate.h"
#include "model/notes.h"
#include "model/thread_labels.h"

typedef struct {
    const WaitScene *scene;
    StackId stack;    /* the scene's, without the scheduler */
    Estimate wait_ns; /* the variance is that of placing it on this stack */
    int64_t count;
    int64_t stretch_count; /* differs where waits are sampled */
    int64_t longest_ns;
    LabelSetId labels; /* only from wait_sums_by_label() */
} WaitSum;

typedef VEC(WaitSum) WaitSums;

/* Of the selected threads, in an order that does not depend on that of the records. */
WaitSums wait_sums_new(const Selection *selection);

/* The same, with a sum for each set of labels. Where waits are sampled, one may stand for several
 * with labels of their own, and is split. */
WaitSums wait_sums_by_label(const Selection *selection);

/* For every thread, selected or not, and inside the selected zone or not. */
WaitSums wait_sums_of_all(const Selection *selection);

static inline void wait_sums_clear(WaitSums *sums)
{
    vec_clear(sums);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WaitSums, wait_sums_clear)

/* Every stack that the kernel takes at a switch ends in the scheduler, which says nothing. */
StackId wait_sums_trim_stack(const StackTable *table, StackId stack);

/* Says how much of the time has an estimated stack, if that is enough to matter. */
void wait_sums_note_estimates(const WaitSums *sums, Notes *notes);
