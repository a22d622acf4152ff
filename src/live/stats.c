#include "live/stats.h"

#include "base/error.h"
#include "live/tally.h"
#include "trace/chunk.h"

typedef struct {
    FILE *out;
    int64_t from_ns;
    int64_t to_ns;
} Printer;

static void print(void *context, const char *line, int64_t uptime_ns)
{
    const Printer *printer = context;
    if (uptime_ns < printer->from_ns || uptime_ns >= printer->to_ns)
        return;
    fputs(line, printer->out);
    fflush(printer->out);
}

bool stats_print_latest(const TraceParts *parts, uint64_t end, StatsStyle style, FILE *out,
                        GError **error)
{
    Printer printer = {out, 0, INT64_MAX};
    g_autoptr(Tally) tally = tally_new(TALLY_LATEST, style, print, &printer);
    trace_reader_feed(tally_reader(tally), &FILE_HEADER, sizeof(FileHeader), NULL);
    if (!trace_parts_pour(parts, parts->items[0].start, end, tally_reader(tally), error))
        return false;
    tally_finish(tally);
    return tally_has_ticked(tally) || error_set(error, "the trace holds no statistics");
}

bool stats_print_all(int fd, StatsStyle style, int64_t from_ns, int64_t to_ns, FILE *out,
                     bool *is_complete, GError **error)
{
    Printer printer = {out, from_ns, to_ns};
    g_autoptr(Tally) tally = tally_new(TALLY_INTERVALS, style, print, &printer);
    if (!trace_reader_feed_fd(tally_reader(tally), fd, error))
        return false;
    tally_finish(tally);

    TraceExtent extent = trace_reader_extent(tally_reader(tally));
    if (!extent.whole_bytes && !extent.partial_bytes)
        return error_set(error, "not a Sonde trace: it is empty");
    *is_complete = tally_has_ended(tally) && !extent.partial_bytes;
    return tally_has_ticked(tally) || !*is_complete ||
           error_set(error, "it holds no statistics: an earlier version of Sonde recorded it");
}

bool stats_print_joined(const TraceJoin *join, StatsStyle style, int64_t from_ns, int64_t to_ns,
                        FILE *out, bool *is_complete, GError **error)
{
    Printer printer = {out, from_ns, to_ns};
    for (size_t stretch = 0; stretch < trace_join_stretch_count(join); stretch++) {
        g_autoptr(Tally) tally = tally_new(TALLY_INTERVALS, style, print, &printer);
        TraceExtent extent;
        if (!trace_join_read(join, stretch, tally_add, tally, &extent, error))
            return false;
        tally_finish(tally);
        *is_complete = tally_has_ended(tally) && !extent.partial_bytes;
    }
    return true;
}
