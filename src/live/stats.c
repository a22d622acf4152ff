#include "live/stats.h"

#include "base/error.h"
#include "live/tally.h"

#include <errno.h>
#include <unistd.h>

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

bool stats_print_latest(int fd, uint64_t size_bytes, StatsStyle style, FILE *out, GError **error)
{
    Printer printer = {out, 0, INT64_MAX};
    g_autoptr(Tally) tally = tally_new(TALLY_LATEST, style, print, &printer);
    uint8_t buffer[64 << 10];
    for (uint64_t done = 0; done < size_bytes;) {
        size_t wanted = MIN(size_bytes - done, sizeof buffer);
        ssize_t count = TEMP_FAILURE_RETRY(pread(fd, buffer, wanted, (off_t)done));
        if (count < 0)
            return error_set_errno(error, "cannot read the trace");
        if (count == 0)
            return error_set(error, "the trace has been cut short");
        if (!trace_reader_feed(tally_reader(tally), buffer, (size_t)count, error))
            return false;
        done += (uint64_t)count;
    }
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
