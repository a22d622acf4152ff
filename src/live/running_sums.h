/* Profiles and totals of a trace that may go on for weeks, from one pass over its records.
 *
 * No event is kept. A range is asked for in advance, as a window, and each event is added to the
 * windows that its time falls in, however late it comes. The heap and the waits are also summed by
 * stack from the start, and a cumulative window begins as a copy of those sums. So memory follows
 * live blocks, running threads and distinct stacks. The figures are those of profile_select() for
 * the same range, but only CPU samples have labels, and there are no variances. */
#pragma once

#include "live/figures.h"
#include "live/window.h"

/* The totals at the last watermark. Only the levels among them can fall. */
typedef struct {
    int64_t watermark_ns;   /* -1 before the first, and then the rest is empty */
    TraceSettings settings; /* its text lives as long as the sums do */
    Figures figures;
    int64_t wait_ns[WAIT_CAUSE_COUNT];
    int64_t wait_counts[WAIT_CAUSE_COUNT];
    int64_t losses[LOSS_KIND_COUNT];
    uint32_t segment_count;
    size_t warning_count;
    bool is_paused;
} Vitals;

typedef struct RunningSums RunningSums;

RunningSums *running_sums_new(void);
void running_sums_free(RunningSums *sums); /* its windows must be closed */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunningSums, running_sums_free)

/* The TraceSink that feeds it. */
bool running_sums_add(void *context, const TraceRecord *record, GError **error);

/* For a trace that stops without an end record: takes what it has for final. */
void running_sums_finish(RunningSums *sums);

const Vitals *running_sums_vitals(const RunningSums *sums);

/* The earliest time at which a window can still begin or, if it is cumulative, end. */
int64_t running_sums_frontier_ns(const RunningSums *sums);

/* Opens a window for a measure of the family of cpu, wait or alloc_space. Over a range, the inuse
 * measures give the change. A `duration_ns` of 0 asks for all up to `time_ns`, and is not for the
 * CPU. Fails if the settings say that the measure is not recorded. */
Window *running_sums_open(RunningSums *sums, Measure measure, int64_t time_ns, int64_t duration_ns,
                          GError **error);

/* Is called before anything at `time_ns` is counted, if no interval reaches that far yet. Returns
 * the end of those that it has opened, which must be later. */
typedef int64_t (*IntervalOpener)(void *context, int64_t time_ns);

/* Before the first record, for one who needs no windows but intervals. The sums then keep only
 * what is live, and not every stack since the start. */
void running_sums_cut(RunningSums *sums, IntervalOpener opener, void *context);

/* For the opener. The inuse measures of this window give the levels at its end. */
Window *running_sums_open_interval(RunningSums *sums, Measure measure, int64_t from_ns,
                                   int64_t to_ns);

/* It is final once the watermark has reached the window's end, or the trace has ended. */
Profile *running_sums_profile(RunningSums *sums, const Window *window, GError **error);

void running_sums_close(RunningSums *sums, Window *window);
