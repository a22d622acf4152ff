#include "record/state_sampler.h"

#include "record/process_scan.h"
#include "record/procfs.h"
#include "record/wait_look.h"

static void write_growing(Session *session, Thread *thread)
{
    TraceWait *growing = &thread->wait.sampled.growing;
    if (growing->duration_ns)
        journal_write(&session->journal, TRACE_WAIT, .wait = *growing);
    *growing = (TraceWait){0};
}

/* Turns the blocked time that has collected into a wait, or adds it to the one before. */
static void place(Session *session, Thread *thread, const Sighting *sighting, Evidence evidence)
{
    WaitState *state = &thread->wait;
    if (state->sampled.blocked_ns <= 0)
        return;
    TraceWait wait = {thread->key, MAX(state->sampled.time_ns - state->sampled.blocked_ns, 0),
                      (uint64_t)state->sampled.blocked_ns, .count = state->sampled.count};
    wait_log_describe(&session->waits, sighting, evidence, &wait);
    state->sampled.blocked_ns = state->sampled.count = 0;

    TraceWait *growing = &state->sampled.growing;
    if (!wait.count && growing->duration_ns && growing->stack.index == wait.stack.index) {
        growing->duration_ns += wait.duration_ns;
    } else {
        write_growing(session, thread);
        *growing = wait;
    }
}

void state_sampler_flush(Session *session, Thread *thread)
{
    place(session, thread, &thread->wait.look, EVIDENCE_ESTIMATED);
    write_growing(session, thread);
}

static void write_queued(Session *session, Thread *thread, int64_t queued_ns, int64_t now_ns)
{
    if (queued_ns <= 0)
        return;
    TraceWait wait = {thread->key, MAX(now_ns - queued_ns, 0), (uint64_t)queued_ns,
                      .stack = journal_label(&session->journal, LABEL_RUN_QUEUE),
                      .cause = WAIT_RUN_QUEUE};
    journal_write(&session->journal, TRACE_WAIT, .wait = wait);
}

static void visit_thread(Session *session, Thread *thread)
{
    char text[96], *rest = text;
    if (!procfs_read_thread_file(thread->process->pid, thread->tid, "schedstat", text, sizeof text))
        return;
    int64_t now_ns = timebase_now(&session->journal.time);
    int64_t run_ns = strtoll(rest, &rest, 10), queued_ns = strtoll(rest, &rest, 10);
    int64_t slices = strtoll(rest, &rest, 10);

    /* The counters lag while a thread runs or queues, so the blocked time can be too high for now.
     * It is placed only when the thread is blocked, and they have caught up. */
    WaitState *state = &thread->wait;
    bool is_first = !state->sampled.time_ns;
    bool has_run = is_first || slices != state->sampled.slices || run_ns != state->sampled.run_ns;
    if (!is_first) {
        state->sampled.blocked_ns += (now_ns - state->sampled.time_ns) -
                                     (run_ns - state->sampled.run_ns) -
                                     (queued_ns - state->sampled.queued_ns);
        state->sampled.count += (uint32_t)(slices - state->sampled.slices);
        write_queued(session, thread, queued_ns - state->sampled.queued_ns, now_ns);
    }
    state->sampled.time_ns = now_ns;
    state->sampled.run_ns = run_ns;
    state->sampled.queued_ns = queued_ns;
    state->sampled.slices = slices;

    if (has_run || !state->sampled.is_blocked) {
        Sighting sighting;
        process_scan_mappings_if_old(session, thread->process);
        LookOutcome outcome = wait_look(session, thread, &sighting);
        /* Unless it has stayed where it was throughout, the stack may be torn. */
        char again[sizeof text];
        state->sampled.is_blocked =
            outcome != LOOK_TOO_LATE &&
            procfs_read_thread_file(thread->process->pid, thread->tid, "schedstat", again,
                                    sizeof again) &&
            g_str_equal(text, again) &&
            (outcome == LOOK_DONE || procfs_thread_is_blocked(thread->process->pid, thread->tid));
        if (state->sampled.is_blocked)
            state->look = sighting;
        else if (outcome == LOOK_TOO_LATE &&
                 procfs_thread_state(thread->process->pid, thread->tid) == 'Z')
            state->sampled.blocked_ns = 0;
        state->sampled.count += is_first; /* the wait that follows the slice it is in or has had */
    }
    if (state->sampled.is_blocked)
        place(session, thread, &state->look, has_run ? EVIDENCE_ESTIMATED : EVIDENCE_SEEN);
    if (now_ns - state->sampled.growing.time_ns > WAIT_HOLD_NS)
        write_growing(session, thread);
}

void state_sampler_visit(Session *session, Process *process)
{
    process_scan_threads(session, process);
    tasks_each (Thread, thread, process->threads)
        visit_thread(session, thread);
}
