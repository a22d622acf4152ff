#include "live/intervals.h"

#include "live/running_sums.h"

static const Measure MEASURES[] = {MEASURE_CPU, MEASURE_INUSE_SPACE, MEASURE_WAIT};

struct Intervals {
    TraceFeed *feed;
    int64_t length_ns;
    IntervalSink sink;
    void *context;

    RunningSums *sums;
    TraceReader *reader;
    uint64_t offset;
    GQueue windows; /* oldest first */
    int64_t horizon_ns;
};

/* After a jump in time, one long interval stands for all that have passed. */
static int64_t open_next(void *context, int64_t time_ns)
{
    Intervals *intervals = context;
    int64_t to_ns = (time_ns / intervals->length_ns + 1) * intervals->length_ns;
    for (size_t i = 0; i < G_N_ELEMENTS(MEASURES); i++) {
        Window *window =
            running_sums_open_interval(intervals->sums, MEASURES[i], intervals->horizon_ns, to_ns);
        g_queue_push_tail(&intervals->windows, window);
    }
    return intervals->horizon_ns = to_ns;
}

static void give_out_until(Intervals *intervals, int64_t time_ns)
{
    for (Window *window; (window = g_queue_peek_head(&intervals->windows));) {
        if (window->to_ns > time_ns)
            return;
        /* There is none of what is not recorded. */
        g_autoptr(Profile) profile = running_sums_profile(intervals->sums, window, NULL);
        if (profile && profile->samples.count)
            intervals->sink(intervals->context, measure_info(window->measure)->subject,
                            window->to_ns, profile);
        running_sums_close(intervals->sums, g_queue_pop_head(&intervals->windows));
    }
}

static bool add_record(void *context, const TraceRecord *record, GError **error)
{
    Intervals *intervals = context;
    if (!running_sums_add(intervals->sums, record, error))
        return false;
    if (record->kind == TRACE_WATERMARK)
        give_out_until(intervals, record->watermark_ns);
    return true;
}

static void begin(Intervals *intervals)
{
    intervals->sums = running_sums_new();
    running_sums_cut(intervals->sums, open_next, intervals);
    intervals->reader = trace_reader_new(add_record, intervals);
    intervals->offset = trace_feed_extent(intervals->feed).oldest;
    intervals->horizon_ns = 0;
}

static void finish(Intervals *intervals)
{
    running_sums_finish(intervals->sums);
    give_out_until(intervals, TIME_NEVER);
}

static void discard(Intervals *intervals)
{
    while (intervals->windows.length)
        running_sums_close(intervals->sums, g_queue_pop_head(&intervals->windows));
    trace_reader_free(intervals->reader);
    running_sums_free(intervals->sums);
}

Intervals *intervals_new(TraceFeed *feed, int64_t length_ns, IntervalSink sink, void *context)
{
    Intervals *intervals = g_new(Intervals, 1);
    *intervals = (Intervals){feed, length_ns, sink, .context = context};
    begin(intervals);
    return intervals;
}

void intervals_free(Intervals *intervals)
{
    discard(intervals);
    g_free(intervals);
}

IntervalsStatus intervals_read(Intervals *intervals, GError **error)
{
    FeedExtent extent = trace_feed_extent(intervals->feed);
    g_autoptr(GError) failure = NULL;
    if (trace_feed_pour(intervals->feed, intervals->reader, &intervals->offset, extent.end,
                        &failure)) {
        if (extent.has_ended)
            finish(intervals);
        return INTERVALS_READ;
    }

    finish(intervals);
    if (intervals->offset >= trace_feed_extent(intervals->feed).oldest) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return INTERVALS_FAILED;
    }
    discard(intervals);
    begin(intervals);
    return INTERVALS_GAP;
}
