#include "record/outage.h"

#include "base/units.h"

static const int64_t FIRST_DELAY_NS = 250 * NS_PER_MS;
enum {
    MAX_DOUBLINGS = 7
};

bool outage_notice(Outage *outage, const Journal *journal, const RecordOptions *options)
{
    const GError *failure = trace_writer_failure(journal->writer);
    if (failure && !outage->cause) {
        outage->cause = g_strdup(failure->message);
        outage->since_ns = outage->tried_ns = journal->time.horizon_ns;
        g_autofree char *message =
            g_strdup_printf("cannot write to %s: %s. The recording will go on in a new file when "
                            "it can; the program is not affected",
                            options->output_path, outage->cause);
        options->tell(message);
    }
    return failure != NULL;
}

bool outage_try_is_due(const Outage *outage, const Journal *journal)
{
    return journal->time.horizon_ns - outage->tried_ns >= FIRST_DELAY_NS << outage->doublings;
}

void outage_count_try(Outage *outage, const Journal *journal)
{
    outage->tried_ns = journal->time.horizon_ns;
    outage->doublings = outage->cause ? MIN(outage->doublings + 1, MAX_DOUBLINGS) : 0;
}

void outage_end(Outage *outage, Journal *journal, const RecordOptions *options)
{
    int64_t now_ns = journal->time.horizon_ns;
    g_autofree char *gap = g_strdup_printf(
        "the time from about %s to %s is missing, because it could not be written (%s)",
        units_time(outage->since_ns).text, units_time(now_ns).text, outage->cause);
    /* journal_warn() would repeat it in every later file. */
    journal_write(journal, TRACE_WARNING, .warning = {now_ns, SUBJECT_ALL, gap});
    g_autofree char *message = g_strconcat("the recording goes on; ", gap, NULL);
    options->tell(message);
    outage_clear(outage);
}

void outage_clear(Outage *outage)
{
    g_clear_pointer(&outage->cause, g_free);
}
