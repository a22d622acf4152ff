#include "record/rotation.h"

#include "base/error.h"
#include "base/units.h"
#include "base/vec_queue.h"
#include "record/flight.h"
#include "record/retention.h"
#include "record/snapshot.h"

#include <fcntl.h>

enum {
    MAX_SEGMENT_STACKS = 1 << 21,
    /* A flight recorder keeps this many whole files, and the one that it is writing. */
    FILES_IN_STRETCH = 4,
};
static const int64_t FORK_PATIENCE_NS = 2 * NS_PER_SECOND;

const char *rotation_series_kind(const RecordOptions *options)
{
    return options->last_ns                              ? SERIES_LAST
           : options->rotate_ns || options->rotate_bytes ? SERIES_ROTATED
                                                         : NULL;
}

void rotation_begin(Pump *pump)
{
    const RecordOptions *options = pump->options;
    const Output *output = pump->output;
    if (output->stem && !options->last_ns && !options->is_quiet) {
        g_autofree char *glob = series_glob(output->stem, output->run);
        g_autofree char *message = g_strdup_printf("recording to %s", glob);
        options->tell(message);
    }
    if (options->last_ns || options->keep_count)
        retention_prune(output->stem, output->run,
                        options->last_ns ? OUTPUT_MAX_FILES : options->keep_count);
}

/* A checkpoint costs as much as the live heap is large, so segments grow with it. We would rather
 * end one at a moment when all its frames have their names. */
static bool segment_is_due(const Pump *pump)
{
    const Journal *journal = &pump->session.journal;
    uint64_t factor = namer_is_idle(pump->namer) ? 1 : 2;
    uint64_t bytes = trace_writer_size(journal->writer) - pump->checkpoint_end;
    uint64_t stacks = interner_count(&journal->tables.stacks) - pump->checkpoint_stacks;
    return bytes >= factor * MAX(pump->segment_limit_bytes, 2 * pump->checkpoint_bytes) ||
           stacks >= factor * MAX(MAX_SEGMENT_STACKS, pump->checkpoint_stacks);
}

/* A file holds at least as much news as checkpoint, however small the limit. */
static bool file_is_due(const Pump *pump)
{
    const RecordOptions *options = pump->options;
    const Journal *journal = &pump->session.journal;
    const OutputFile *file = vec_last(&pump->output->files);
    int64_t now_ns = journal->time.horizon_ns;
    if (options->last_ns)
        return now_ns - file->start_ns > options->last_ns / FILES_IN_STRETCH;
    if (options->rotate_ns)
        return now_ns / options->rotate_ns > file->start_ns / options->rotate_ns;
    return options->rotate_bytes &&
           trace_writer_size(journal->writer) - file->start >=
               MAX((uint64_t)options->rotate_bytes, 2 * pump->checkpoint_bytes);
}

static bool begin_file(Pump *pump, GError **error)
{
    Journal *journal = &pump->session.journal;
    Output *output = pump->output;
    int64_t now_ns = journal->time.horizon_ns;
    int left_fd = fcntl(output->fd, F_DUPFD_CLOEXEC, 0);
    if (left_fd < 0)
        return error_set_errno(error, "cannot begin the next file");
    epilogues_begin(&journal->epilogues, left_fd, now_ns);
    if (!output_begin_file(output, trace_writer_size(journal->writer), now_ns, error))
        return false;
    trace_writer_move(journal->writer, output->fd);
    return true;
}

static void note_segment_start(Pump *pump, uint64_t start)
{
    uint64_t oldest = pump->output->files.items[0].start;
    vec_push(&pump->segment_starts, start);
    size_t too_old = vec_partition_point(&pump->segment_starts, old,
                                         *old < oldest || start - *old > SNAPSHOT_MAX_BYTES);
    vec_drop_first(&pump->segment_starts, too_old);
}

static bool write_checkpoint(Pump *pump, bool is_in_new_file, GError **error)
{
    Journal *journal = &pump->session.journal;
    uint64_t start = trace_writer_size(journal->writer);
    note_segment_start(pump, start);

    namer_end_segment(pump->namer);
    journal_begin_checkpoint(journal);
    session_checkpoint(&pump->session);
    if (pump->agents)
        agent_source_checkpoint(pump->agents);
    if (is_in_new_file)
        epilogues_adopt(&journal->epilogues, &journal->previous);
    journal_end_checkpoint(journal);

    bool written = journal_flush(journal, error);
    pump->checkpoint_end = trace_writer_size(journal->writer);
    pump->checkpoint_bytes = pump->checkpoint_end - start;
    pump->checkpoint_stacks = interner_count(&journal->tables.stacks);
    return written;
}

/* The ledger cannot be carried, so it is read again, though no more often than was asked for. */
static void restate_memory(Pump *pump)
{
    Session *session = &pump->session;
    int64_t now_ns = session->journal.time.horizon_ns;
    int64_t interval_ns = pump->options->memory_interval_ns;
    if (!interval_ns || now_ns - pump->restated_ns < MIN(interval_ns, NS_PER_SECOND) / 2)
        return;
    pump->restated_ns = now_ns;
    ticker_tick(&session->ticker, TICK_REQUEST, now_ns);
    auditor_demand(session->auditor);
}

static bool oldest_is_unwanted(const Pump *pump)
{
    const Output *output = pump->output;
    const OutputFile *oldest = output->files.items, *newest = vec_last(&output->files);
    if (oldest == newest)
        return false;
    if (pump->flight)
        return oldest[1].start_ns <= flight_wanted_since_ns(pump->flight) ||
               output->files.count == OUTPUT_MAX_FILES;
    return output->files.count >
               (pump->options->keep_count ? pump->options->keep_count : SIZE_MAX) ||
           newest->start - oldest[1].start >= SNAPSHOT_MAX_BYTES;
}

static void delete_old_files(Pump *pump)
{
    Output *output = pump->output;
    while (oldest_is_unwanted(pump)) {
        if (pump->flight)
            retention_delete(output->stem,
                             (SeriesFile){output->run, output->files.items[0].number, false});
        output_close_oldest(output);
    }
    uint32_t number = vec_last(&output->files)->number, keep_count = pump->options->keep_count;
    if (!pump->flight && keep_count && number > keep_count)
        retention_delete(output->stem, (SeriesFile){output->run, number - keep_count, false});
}

static bool rotate(Pump *pump, GError **error)
{
    if (!begin_file(pump, error))
        return false;
    if (!write_checkpoint(pump, true, error) || !output_publish(pump->output, error)) {
        output_discard(pump->output);
        return false;
    }
    delete_old_files(pump);
    if (!pump->flight)
        restate_memory(pump);
    return true;
}

/* A child that has yet to claim its heap needs its parent's as it was at the fork. A reader of the
 * new segment alone lacks that, so we wait for a moment without one, but not for ever. */
static bool must_wait(Pump *pump)
{
    int64_t now_ns = pump->session.journal.time.horizon_ns;
    if (!pump->segment_due_ns)
        pump->segment_due_ns = now_ns;
    return pump->holds_segment || (heap_log_expire_forks(&pump->session.heap, now_ns) &&
                                   now_ns - pump->segment_due_ns < FORK_PATIENCE_NS);
}

bool rotation_run(Pump *pump, GError **error)
{
    bool ends_file = file_is_due(pump);
    if ((!ends_file && !segment_is_due(pump)) || must_wait(pump))
        return true;
    pump->segment_due_ns = 0;

    Journal *journal = &pump->session.journal;
    session_end_segment(&pump->session);
    namer_poll(pump->namer);
    bool is_named = namer_is_idle(pump->namer);
    if (!journal_flush(journal, error) ||
        !(ends_file ? rotate(pump, error) : write_checkpoint(pump, false, error)))
        return false;
    if (is_named)
        epilogues_end(&journal->epilogues, TIME_NEVER);
    namer_poll(pump->namer);
    return true;
}
