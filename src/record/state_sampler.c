#include "record/state_sampler.h"

#include "channel/stamp.h"
#include "record/process_scan.h"
#include "record/procfs.h"
#include "record/wait_look.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_HOLDER_CHAIN 8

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

    /* Of a stretch with several waits only the end is known, so that must stay where it is. */
    TraceWait *growing = &state->sampled.growing;
    if (!wait.count && growing->duration_ns && growing->count <= 1 &&
        growing->stack.index == wait.stack.index) {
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

/* A thread that began while we were recording may have waited for a while before we found it. Its
 * start is known only to a clock tick, so we take the latest that it can be. */
static void catch_up(Session *session, Thread *thread, const SchedulerCounts *counts,
                     int64_t now_ns)
{
    /* The command waited for us to let it go, and an exec keeps the start of the first thread. */
    if (thread == session->tasks.first_thread ||
        (thread->tid == thread->process->pid && thread->process->program_number))
        return;
    uint64_t start_unix_ns = procfs_start_unix_ns(thread->tid);
    int64_t age_ns = (int64_t)(stamp_clock_ns(CLOCK_REALTIME) - start_unix_ns);
    int64_t read_ns = timebase_now(&session->journal.time);
    int64_t start_ns = read_ns - age_ns + NS_PER_SECOND / sysconf(_SC_CLK_TCK);
    if (!start_unix_ns || start_ns < session->waits.since_ns)
        return;
    thread->wait.sampled.blocked_ns =
        MAX(now_ns - start_ns - counts->run_ns - counts->queued_ns, 0);
    thread->wait.sampled.has_blocks = true;
    write_queued(session, thread, counts->queued_ns, now_ns);
}

/* Returns whether the thread has run since the last call. The counts lag while it runs or queues,
 * so its blocked time can be too high for now, and is placed only once it is blocked. */
static bool take_counts(Session *session, Thread *thread, const SchedulerCounts *now,
                        int64_t now_ns)
{
    WaitState *state = &thread->wait;
    SchedulerCounts before = state->sampled.counts;
    if (before.slices) {
        int64_t queued_ns = now->queued_ns - before.queued_ns;
        state->sampled.blocked_ns +=
            now_ns - state->sampled.time_ns - (now->run_ns - before.run_ns) - queued_ns;
        write_queued(session, thread, queued_ns, now_ns);
    } else {
        catch_up(session, thread, now, now_ns);
    }
    state->sampled.time_ns = now_ns;
    state->sampled.counts = *now;
    return now->slices != before.slices || now->run_ns != before.run_ns;
}

/* Counts the waits that have begun since the last call. The number of slices will not do, because a
 * preemption ends one too. */
static void count_waits(Thread *thread)
{
    static const char LABEL[] = "\nvoluntary_ctxt_switches:";
    WaitState *state = &thread->wait;
    char status[16 << 10] = "";
    procfs_read_thread_file(thread->process->pid, thread->tid, "status", status, sizeof status);
    const char *line = strstr(status, LABEL);
    if (!line)
        return;
    uint64_t blocks = strtoull(line + strlen(LABEL), NULL, 10);
    if (state->sampled.has_blocks && blocks > state->sampled.blocks)
        state->sampled.count += (uint32_t)(blocks - state->sampled.blocks);
    state->sampled.blocks = blocks;
    state->sampled.has_blocks = true;
}

static void look(Session *session, Thread *thread)
{
    WaitState *state = &thread->wait;
    uint32_t pid = thread->process->pid;
    Sighting sighting;
    process_scan_mappings_if_old(session, thread->process);
    LookOutcome outcome = wait_look(session, thread, &sighting);
    count_waits(thread);

    /* Unless it has stayed where it was throughout, the stack may be torn. */
    SchedulerCounts after;
    state->sampled.is_blocked =
        outcome != LOOK_TOO_LATE && procfs_thread_counts(pid, thread->tid, &after) &&
        after.slices == state->sampled.counts.slices &&
        (outcome == LOOK_DONE || procfs_thread_is_blocked(pid, thread->tid));
    if (state->sampled.is_blocked) {
        /* The first wait that we see may have begun before we were counting. */
        if (!state->sampled.was_ever_blocked)
            state->sampled.count = MAX(state->sampled.count, 1);
        state->sampled.was_ever_blocked = true;
        state->look = sighting;
    } else if (outcome != LOOK_DONE && procfs_thread_state(pid, thread->tid) == 'Z') {
        state->sampled.blocked_ns = 0;
    }
}

static Thread *holder_of(const Thread *thread)
{
    const WaitState *state = &thread->wait;
    bool has_holder = state->sampled.is_blocked && state->look.holder_tid;
    return has_holder ? tasks_find_thread(thread->process, state->look.holder_tid) : NULL;
}

static bool has_stayed_blocked(const Thread *thread)
{
    SchedulerCounts counts;
    return thread->wait.sampled.is_blocked &&
           procfs_thread_counts(thread->process->pid, thread->tid, &counts) &&
           counts.slices == thread->wait.sampled.counts.slices;
}

/* The holder's own look ends one of its stretches, and so that time tells a reader which. It will
 * do if the holder still holds, and has not run since. */
static void date_holding(Session *session, Thread *waiter, const Thread *holder)
{
    Sighting *look = &waiter->wait.look, again;
    int64_t seen_ns = holder->wait.sampled.time_ns;
    bool still_holds =
        seen_ns < look->time_ns ||
        (wait_look(session, waiter, &again) == LOOK_DONE && again.holder_tid == holder->tid &&
         again.object.index == look->object.index);
    if (still_holds && has_stayed_blocked(holder))
        look->time_ns = seen_ns;
}

/* Returns whether it took a new look. */
static bool look_if_needed(Session *session, Thread *thread, bool has_run)
{
    WaitState *state = &thread->wait;
    const AddressSpace *space = &thread->process->space;
    if (has_run || !state->sampled.is_blocked) {
        look(session, thread);
        state->sampled.space_version = space->version;
        return true;
    }
    if (!state->sampled.space_version || state->sampled.space_version == space->version)
        return false;
    /* The stack may have been cut at a library that we did not know yet. One more look will do,
     * however often a JIT compiler goes on changing the mappings. */
    look(session, thread);
    state->sampled.space_version = 0;
    return true;
}

/* A thread is visited once in a round. A holder's turn is brought forward, before it moves on. */
static void visit_thread(Session *session, Thread *thread, int64_t round_ns, int depth)
{
    WaitState *state = &thread->wait;
    SchedulerCounts counts;
    if (state->sampled.round_ns == round_ns ||
        !procfs_thread_counts(thread->process->pid, thread->tid, &counts))
        return;
    state->sampled.round_ns = round_ns;
    int64_t now_ns = timebase_now(&session->journal.time);
    bool has_run = take_counts(session, thread, &counts, now_ns);
    Thread *holder = look_if_needed(session, thread, has_run) ? holder_of(thread) : NULL;
    if (holder && depth < MAX_HOLDER_CHAIN)
        visit_thread(session, holder, round_ns, depth + 1);
    if (holder)
        date_holding(session, thread, holder);

    if (state->sampled.is_blocked)
        place(session, thread, &state->look, has_run ? EVIDENCE_ESTIMATED : EVIDENCE_SEEN);
    if (now_ns - state->sampled.growing.time_ns > WAIT_HOLD_NS)
        write_growing(session, thread);
}

void state_sampler_visit(Session *session, Process *process)
{
    process_scan_threads(session, process);
    int64_t round_ns = timebase_now(&session->journal.time);
    tasks_each (Thread, thread, process->threads)
        visit_thread(session, thread, round_ns, 0);
}
