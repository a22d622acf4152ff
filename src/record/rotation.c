#include "record/rotation.h"

#include "base/units.h"
#include "base/vec.h"
#include "record/flight.h"
#include "record/retention.h"
#include "record/snapshot.h"

enum {
    MAX_SEGMENT_STACKS = 1 << 21,
    /* A flight recorder keeps this many whole files, and the one that it is writing. */
    FILES_IN_STRETCH = 4,
};
static const int64_t PATIENCE_NS = 2 * NS_PER_SECOND;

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

static bool is_in_outage(Pump *pump)
{
    return pump->output->stem &&
           outage_notice(&pump->outage, &pump->session.journal, pump->options);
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

static void note_segment_start(Pump *pump, uint64_t start)
{
    uint64_t oldest = pump->output->files.items[0].start;
    vec_push(&pump->segment_starts, start);
    size_t too_old = vec_partition_point(&pump->segment_starts, old,
                                         *old < oldest || start - *old > SNAPSHOT_MAX_BYTES);
    vec_drop_first(&pump->segment_starts, too_old);
}

static void write_checkpoint(Pump *pump, bool has_epilogue)
{
    Journal *journal = &pump->session.journal;
    uint64_t start = trace_writer_size(journal->writer);
    note_segment_start(pump, start);

    namer_end_segment(pump->namer);
    journal_begin_checkpoint(journal);
    session_checkpoint(&pump->session);
    if (pump->agents)
        agent_source_checkpoint(pump->agents);
    if (has_epilogue)
        epilogues_adopt(&journal->epilogues, &journal->previous);
    journal_end_checkpoint(journal);

    journal_flush(journal, NULL);
    pump->checkpoint_end = trace_writer_size(journal->writer);
    pump->checkpoint_bytes = pump->checkpoint_end - start;
    pump->checkpoint_stacks = interner_count(&journal->tables.stacks);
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

/* Snapshots are made of the open files, so none from before a gap may stay among them. */
static void delete_old_files(Pump *pump, uint32_t left_number, bool is_after_gap)
{
    Output *output = pump->output;
    while (is_after_gap ? output->files.count > 1 : oldest_is_unwanted(pump)) {
        if (pump->flight)
            retention_delete(output->stem,
                             (SeriesFile){output->run, output->files.items[0].number, false});
        output_close_oldest(output);
    }
    if (pump->flight || !pump->options->keep_count)
        return;
    vec_push(&pump->kept_numbers, left_number);
    if (pump->kept_numbers.count < pump->options->keep_count)
        return;
    retention_delete(output->stem, (SeriesFile){output->run, pump->kept_numbers.items[0], false});
    vec_drop_first(&pump->kept_numbers, 1);
}

/* The segment begins even if its file cannot, so that readers find it missing. */
static bool begin_file(Pump *pump, uint32_t number, bool has_epilogue)
{
    Journal *journal = &pump->session.journal;
    Output *output = pump->output;
    g_autoptr(GError) failure = NULL;
    if (output_begin_file(output, number, trace_writer_size(journal->writer),
                          journal->time.horizon_ns, &failure))
        trace_writer_move(journal->writer, output->fd);
    else
        trace_writer_fail(journal->writer, failure);
    write_checkpoint(pump, has_epilogue);
    if (!trace_writer_failure(journal->writer) && !output_publish(output, &failure))
        trace_writer_fail(journal->writer, failure);
    output_discard(output);
    return !is_in_outage(pump);
}

/* A gap leaves out a number, for those who go by the names. */
static void rotate(Pump *pump)
{
    Journal *journal = &pump->session.journal;
    uint32_t left_number = vec_last(&pump->output->files)->number;
    bool is_after_gap = is_in_outage(pump);
    outage_count_try(&pump->outage, journal);
    if (is_after_gap)
        output_close_deleted(pump->output);
    else
        epilogues_begin(&journal->epilogues, pump->output->fd, journal->time.horizon_ns);
    if (!begin_file(pump, left_number + 1 + is_after_gap, !is_after_gap))
        return;

    if (is_after_gap)
        outage_end(&pump->outage, journal, pump->options);
    delete_old_files(pump, left_number, is_after_gap);
    if (!pump->flight)
        restate_memory(pump);
}

/* A child that has yet to claim its heap needs its parent's as it was at the fork, and a reader of
 * the new segment alone lacks that. With no process left the recording is about to end, and its
 * last file should have what they never freed. So we wait, but not for ever. */
static bool must_wait(Pump *pump)
{
    Session *session = &pump->session;
    int64_t now_ns = session->journal.time.horizon_ns;
    if (!pump->segment_due_ns)
        pump->segment_due_ns = now_ns;
    bool is_untimely = heap_log_expire_forks(&session->heap, now_ns) ||
                       !g_hash_table_size(session->tasks.processes);
    return pump->holds_segment || (is_untimely && now_ns - pump->segment_due_ns < PATIENCE_NS);
}

void rotation_run(Pump *pump)
{
    Journal *journal = &pump->session.journal;
    bool ends_file =
        is_in_outage(pump) ? outage_try_is_due(&pump->outage, journal) : file_is_due(pump);
    if ((!ends_file && !segment_is_due(pump)) || must_wait(pump))
        return;
    pump->segment_due_ns = 0;

    session_end_segment(&pump->session);
    namer_poll(pump->namer);
    bool is_named = namer_is_idle(pump->namer);
    journal_flush(journal, NULL);
    if (ends_file)
        rotate(pump);
    else
        write_checkpoint(pump, false);
    if (is_named)
        epilogues_end(&journal->epilogues, TIME_NEVER);
    namer_poll(pump->namer);
}
