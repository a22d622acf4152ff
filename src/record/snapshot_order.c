#include "record/snapshot_order.h"

enum {
    PENDING_PAUSE_MS = 2
};

SnapshotOrder snapshot_order_place(Pump *pump, const char *path, int64_t ledger_patience_ns)
{
    auditor_demand(pump->session.auditor);
    return (SnapshotOrder){
        .path = path, .deadline_ns = pump->session.journal.time.horizon_ns + ledger_patience_ns};
}

static uint64_t choose_start(const Pump *pump, uint64_t cut_bytes)
{
    uint64_t oldest = pump->output->files.items[0].start;
    if (pump->flight)
        return oldest;
    size_t too_old = vec_partition_point(
        &pump->segment_starts, start, *start < oldest || cut_bytes - *start > SNAPSHOT_MAX_BYTES);
    return pump->segment_starts.items[MIN(too_old, pump->segment_starts.count - 1)];
}

static void cut(SnapshotOrder *order, Pump *pump)
{
    Session *session = &pump->session;
    Journal *journal = &session->journal;
    int64_t now_ns = journal->time.horizon_ns;
    if (!session->is_paused)
        wait_pacer_run(&pump->pacer, session, true);
    session_release_waits(session);
    ticker_tick(&session->ticker, TICK_REQUEST, now_ns);
    if (order->path)
        journal_write(journal, TRACE_MARK, .mark = {now_ns, MARK_SNAPSHOT, order->path});
    order->stage = journal_flush(journal, NULL) ? ORDER_AWAITS_NAMES : ORDER_FAILED;

    uint64_t size_bytes = trace_writer_size(journal->writer);
    order->snapshot =
        (Snapshot){choose_start(pump, size_bytes), size_bytes, size_bytes, now_ns, false};
    order->deadline_ns = now_ns + SNAPSHOT_NAME_PATIENCE_NS;
}

static void collect_names(SnapshotOrder *order, Pump *pump)
{
    Journal *journal = &pump->session.journal;
    pump->holds_segment = true;
    /* A job with the cut's own horizon may have been handed out just before the cut. */
    if (namer_poll(pump->namer) > order->snapshot.time_ns || namer_is_idle(pump->namer) ||
        journal->time.horizon_ns >= order->deadline_ns) {
        order->stage = ORDER_READY;
        journal_flush(journal, NULL);
    }
    if (!trace_writer_failure(journal->writer))
        order->snapshot.names_end_bytes = trace_writer_size(journal->writer);
}

bool snapshot_order_advance(SnapshotOrder *order, Pump *pump)
{
    const Session *session = &pump->session;
    if (order->stage >= ORDER_READY)
        return true;
    pump->pause_ms = MIN(pump->pause_ms, PENDING_PAUSE_MS);
    if (order->stage == ORDER_AWAITS_LEDGERS &&
        (pump->is_finishing || auditor_is_satisfied(session->auditor) ||
         session->journal.time.horizon_ns >= order->deadline_ns))
        cut(order, pump);
    if (order->stage == ORDER_AWAITS_NAMES)
        collect_names(order, pump);
    return order->stage >= ORDER_READY;
}
