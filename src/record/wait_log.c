#include "record/wait_log.h"

#include "record/wait_evidence.h"

/* A look takes about this long, so it cannot catch a shorter wait. */
static const int64_t SHORTEST_VISIBLE_NS = 30 * NS_PER_US;

/* Where the kernel gives the stack, one look in this time is enough to give the cause. */
static const int64_t CAUSE_FRESH_NS = 50 * NS_PER_MS;

/* A wait that lasts longer is declared while it is still open. */
static const int64_t DECLARE_AFTER_NS = 200 * NS_PER_MS;

static void leave_queue(WaitLog *log, WaitState *state)
{
    if (state->unseen.data)
        g_queue_unlink(&log->unseen, &state->unseen);
    state->unseen.data = NULL;
}

static void forget_present(WaitLog *log, WaitState *state)
{
    leave_queue(log, state);
    log->runnable_count -= state->is_runnable;
    state->is_waiting = state->is_declared = false;
    state->look.user_stack = state->at_switch.user_stack = (StackId){0};
}

void wait_log_describe(WaitLog *log, const Sighting *sighting, Evidence evidence, TraceWait *wait)
{
    if (!sighting || !sighting->user_stack.index) {
        wait->stack = journal_label(log->journal, LABEL_UNPLACED);
        return;
    }
    wait->stack = sighting->stack;
    wait->evidence = evidence;
    wait->cause = sighting->cause;
    wait->call = sighting->call;
    wait->object = sighting->object;
    wait->holder_tid = sighting->holder_tid;
    wait->held_at_ns = sighting->holder_tid ? (uint64_t)sighting->time_ns : 0;
}

/* A thread is preempted at a random point of its work, and its last sample was at another. */
static void describe_runnable(WaitLog *log, const WaitState *state, TraceWait *wait)
{
    bool is_seen = state->at_switch.user_stack.index;
    StackId callers = is_seen ? state->at_switch.user_stack : state->last_sample;
    wait->stack = journal_add_label(log->journal, callers, LABEL_RUN_QUEUE);
    wait->evidence = is_seen ? EVIDENCE_SEEN : callers.index ? EVIDENCE_ESTIMATED : EVIDENCE_NONE;
    wait->cause = WAIT_RUN_QUEUE;
}

/* All that is known of the present wait itself, if it lasts until `time_ns`. The kernel had every
 * register, so its stack is the better one. */
static Sighting sighting_of(const WaitState *state, int64_t time_ns)
{
    if (!state->look.user_stack.index || state->look.time_ns > time_ns)
        return state->at_switch;
    Sighting sighting = state->look;
    if (state->at_switch.user_stack.index) {
        sighting.user_stack = state->at_switch.user_stack;
        sighting.stack = state->at_switch.stack;
    }
    return sighting;
}

static void write_present(WaitLog *log, Thread *thread, TraceKind kind, int64_t time_ns)
{
    const WaitState *state = &thread->wait;
    TraceWait wait = {thread->key, state->start_ns, .count = 1,
                      .duration_ns =
                          kind == TRACE_WAIT ? (uint64_t)(time_ns - state->start_ns) : 0};
    Sighting sighting = sighting_of(state, time_ns);
    if (state->is_runnable)
        describe_runnable(log, state, &wait);
    else
        wait_log_describe(log, &sighting, EVIDENCE_SEEN, &wait);
    journal_write(log->journal, kind, .wait = wait);
}

void wait_log_begin(WaitLog *log, Thread *thread, bool is_runnable, int64_t time_ns)
{
    WaitState *state = &thread->wait;
    if (log->source == WAIT_SOURCE_NONE || state->is_waiting)
        return;
    state->is_waiting = true;
    state->is_runnable = is_runnable;
    log->runnable_count += is_runnable;
    state->start_ns = time_ns;
    if (!is_runnable) {
        state->unseen.data = thread;
        g_queue_push_tail_link(&log->unseen, &state->unseen);
    }
}

void wait_log_end(WaitLog *log, Thread *thread, int64_t time_ns)
{
    WaitState *state = &thread->wait;
    if (!state->is_waiting)
        return;
    time_ns = MAX(time_ns, state->start_ns);
    int64_t duration_ns = time_ns - state->start_ns;
    Sighting own = sighting_of(state, time_ns);
    bool had_look = own.user_stack.index && own.cause != WAIT_UNKNOWN;

    if (state->is_runnable || state->is_declared || had_look) {
        write_present(log, thread, TRACE_WAIT, time_ns);
    } else {
        vec_push(&state->held, (HeldWait){state->start_ns, duration_ns, own.user_stack, own.stack});
        const Sighting *like = wait_evidence_cause(state->evidence, own.user_stack, time_ns);
        if (duration_ns >= SHORTEST_VISIBLE_NS &&
            !(like && time_ns - like->time_ns < CAUSE_FRESH_NS))
            log->last_miss_ns = time_ns;
    }
    if (own.user_stack.index && !state->is_runnable)
        wait_evidence_add(&state->evidence, &own, duration_ns);
    forget_present(log, state);
}

void wait_log_note_sample(WaitLog *log, Thread *thread, StackId user_stack, int64_t time_ns)
{
    wait_log_end(log, thread, time_ns);
    thread->wait.last_sample = user_stack;
}

void wait_log_note_switch(WaitLog *log, Thread *thread, StackId user_stack, StackId stack,
                          int64_t time_ns)
{
    wait_log_end(log, thread, time_ns);
    thread->wait.at_switch =
        (Sighting){.time_ns = time_ns, .user_stack = user_stack, .stack = stack};
}

void wait_log_note_look(WaitLog *log, Thread *thread, const Sighting *look)
{
    leave_queue(log, &thread->wait);
    thread->wait.look = *look;
    thread->wait.is_stale = thread->wait.is_declared;
}

static void write_held(WaitLog *log, Thread *thread, const HeldWait *held)
{
    const WaitEvidence *evidence = thread->wait.evidence;
    Sighting sighting = {.user_stack = held->user_stack, .stack = held->stack};
    const Sighting *like = held->user_stack.index
                               ? NULL
                               : wait_evidence_nearest(evidence, held->start_ns, held->duration_ns);
    if (like)
        sighting = *like;

    const Sighting *look = sighting.cause == WAIT_UNKNOWN
                               ? wait_evidence_cause(evidence, sighting.user_stack, held->start_ns)
                               : NULL;
    if (look) {
        StackId stack = sighting.stack;
        sighting = *look;
        sighting.stack = stack;
    }

    TraceWait wait = {thread->key, held->start_ns, (uint64_t)held->duration_ns, .count = 1};
    wait_log_describe(log, &sighting, like ? EVIDENCE_ESTIMATED : EVIDENCE_SEEN, &wait);
    journal_write(log->journal, TRACE_WAIT, .wait = wait);
}

static void write_held_before(WaitLog *log, Thread *thread, int64_t time_ns)
{
    WaitState *state = &thread->wait;
    size_t due = vec_partition_point(&state->held, held, held->start_ns < time_ns);
    for (size_t i = 0; i < due; i++)
        write_held(log, thread, &state->held.items[i]);
    state->held.count -= due;
    if (state->held.count)
        memmove(state->held.items, state->held.items + due, state->held.count * sizeof(HeldWait));
    else
        vec_clear(&state->held);
}

/* A look will give a wait another stack, and sampled time is placed in the past. */
static void owe_the_unsettled(WaitLog *log, const WaitState *state)
{
    if (state->is_waiting && (state->unseen.data || state->is_stale))
        journal_owe(log->journal, state->start_ns);
    if (state->sampled.time_ns)
        journal_owe(log->journal, state->sampled.time_ns - MAX(state->sampled.blocked_ns, 0));
    if (state->sampled.growing.duration_ns)
        journal_owe(log->journal, state->sampled.growing.time_ns);
}

void wait_log_update(WaitLog *log, Thread *thread, int64_t now_ns)
{
    WaitState *state = &thread->wait;
    write_held_before(log, thread, now_ns - WAIT_HOLD_NS);
    wait_evidence_trim(state->evidence, now_ns - WAIT_HOLD_NS);
    if (state->is_waiting && (!state->is_declared || state->is_stale) &&
        now_ns - state->start_ns >= DECLARE_AFTER_NS) {
        write_present(log, thread, TRACE_WAIT_OPEN, now_ns);
        state->is_declared = true;
        state->is_stale = state->look.time_ns > now_ns;
    }
    owe_the_unsettled(log, state);
}

static void write_everything(WaitLog *log, Thread *thread)
{
    write_held_before(log, thread, TIME_NEVER);
    g_clear_pointer(&thread->wait.evidence, wait_evidence_free);
    thread->wait.last_sample = (StackId){0};
}

void wait_log_close(WaitLog *log, Thread *thread, int64_t time_ns)
{
    wait_log_end(log, thread, time_ns);
    write_everything(log, thread);
}

void wait_log_end_segment(WaitLog *log, Thread *thread)
{
    write_everything(log, thread);
}

static void carry(Journal *journal, Sighting *sighting)
{
    if (!sighting->user_stack.index)
        return;
    sighting->user_stack = journal_carry(journal, sighting->user_stack);
    sighting->stack = journal_carry(journal, sighting->stack);
    sighting->call = journal_carry_string(journal, sighting->call);
    sighting->object = journal_carry_string(journal, sighting->object);
}

void wait_log_checkpoint(WaitLog *log, Thread *thread)
{
    carry(log->journal, &thread->wait.at_switch);
    carry(log->journal, &thread->wait.look);
    if (thread->wait.is_declared)
        write_present(log, thread, TRACE_WAIT_OPEN, log->journal->time.horizon_ns);
}
