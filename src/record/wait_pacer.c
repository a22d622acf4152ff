#include "record/wait_pacer.h"

#include "channel/stamp.h"
#include "record/state_sampler.h"
#include "record/wait_look.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    QUICK_SHARE = 20,
    STEADY_SHARE = 200,
    FRUGAL_SHARE = 1000,
    MAX_SAVINGS_NS = 200 * NS_PER_MS,
    MAX_FRUGAL_SAVINGS_NS = 20 * NS_PER_MS,
    WAKING_COST_NS = 25 * NS_PER_US, /* which we cannot time ourselves */
    MAX_BATCH_NS = NS_PER_MS,        /* the rings must not wait for longer */
    CALM_INTERVAL_NS = 10 * NS_PER_MS,
    MAX_INTERVAL_NS = 200 * NS_PER_MS, /* a first look at a large module is no guide to the next */
    ALERT_NS = 250 * NS_PER_MS,        /* how long a missed wait keeps the looks quick */
    MIN_STATE_INTERVAL_NS = 2 * NS_PER_MS,
};

static const int64_t MAX_FRUGAL_INTERVAL_NS = 20 * NS_PER_SECOND;

void wait_pacer_start(WaitPacer *pacer, bool is_frugal, int epoll_fd)
{
    *pacer = (WaitPacer){.timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK),
                         .is_frugal = is_frugal,
                         .savings_ns = MAX_SAVINGS_NS};
    epoll_ctl(epoll_fd, EPOLL_CTL_ADD, pacer->timer_fd,
              &(struct epoll_event){.events = EPOLLIN | EPOLLET});
}

void wait_pacer_clear(WaitPacer *pacer)
{
    if (pacer->timer_fd > 0)
        close(pacer->timer_fd);
    pacer->timer_fd = 0;
}

static void look_at_unseen(Session *session, int64_t deadline_ns)
{
    for (GList *link = session->waits.unseen.head, *next; link; link = next) {
        next = link->next;
        Thread *thread = link->data;
        Sighting sighting;
        if (wait_look(session, thread, &sighting) != LOOK_TOO_LATE)
            wait_log_note_look(&session->waits, thread, &sighting);
        if (timebase_now(&session->journal.time) > deadline_ns)
            break;
    }
}

/* The mean time until the next look, if this one took `cost_ns`. */
static int64_t pay(WaitPacer *pacer, int64_t cost_ns, int64_t now_ns, bool is_crowded)
{
    int64_t share = pacer->is_frugal ? FRUGAL_SHARE : STEADY_SHARE;
    int64_t most_ns = pacer->is_frugal ? MAX_FRUGAL_SAVINGS_NS : MAX_SAVINGS_NS;
    int64_t income_ns = (now_ns - pacer->paid_until_ns) / share;
    pacer->savings_ns = CLAMP(pacer->savings_ns + income_ns - cost_ns, 0, most_ns);
    pacer->paid_until_ns = now_ns;
    /* One costly look, such as the first at a module, is no guide to the next. */
    int64_t usual_ns = MIN(cost_ns, 4 * pacer->last_cost_ns);
    pacer->last_cost_ns = cost_ns;
    bool has_savings = pacer->savings_ns > cost_ns;
    /* In a crowd our own share of the CPU is small, and the rings need it. */
    if (has_savings && !is_crowded)
        return usual_ns * QUICK_SHARE;
    return pacer->is_frugal ? MIN(usual_ns * share, MAX_FRUGAL_INTERVAL_NS) : cost_ns * share;
}

static void wake_at(WaitPacer *pacer, const Timebase *time)
{
    int64_t due_ns = (int64_t)time->origin_ns + pacer->due_ns;
    struct itimerspec setting = {.it_value = {due_ns / NS_PER_SECOND, due_ns % NS_PER_SECOND}};
    timerfd_settime(pacer->timer_fd, TFD_TIMER_ABSTIME, &setting, NULL);
}

static bool is_alert(const WaitLog *log, int64_t now_ns)
{
    return log->last_miss_ns && now_ns - log->last_miss_ns < ALERT_NS;
}

void wait_pacer_run(WaitPacer *pacer, Session *session, bool is_last)
{
    const Timebase *time = &session->journal.time;
    const WaitLog *log = &session->waits;
    if (!pacer->timer_fd || (time->horizon_ns < pacer->due_ns && !is_last))
        return;

    bool samples_states = log->source == WAIT_SOURCE_STATES;
    if (!samples_states && !log->unseen.length && !is_alert(log, time->horizon_ns))
        return;
    int64_t start_ns = (int64_t)stamp_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (samples_states) {
        tasks_each (Process, process, session->tasks.processes)
            state_sampler_visit(session, process);
    } else {
        look_at_unseen(session, is_last ? TIME_NEVER : timebase_now(time) + MAX_BATCH_NS);
    }
    int64_t cost_ns = (int64_t)stamp_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns + WAKING_COST_NS;

    int64_t now_ns = timebase_now(time);
    int64_t interval_ns = pay(pacer, cost_ns, now_ns, log->runnable_count > WAIT_CROWD);
    bool is_pressing = is_alert(log, now_ns) || log->unseen.length;
    if (samples_states)
        interval_ns = MAX(interval_ns, MIN_STATE_INTERVAL_NS);
    else if (!is_pressing)
        interval_ns = MAX(interval_ns, CALM_INTERVAL_NS);
    if (!samples_states && !pacer->is_frugal)
        interval_ns = MIN(interval_ns, MAX_INTERVAL_NS);
    pacer->due_ns = now_ns + (int64_t)((double)interval_ns * g_random_double_range(0.25, 1.75));

    /* When calm, the next round that comes anyway will do. */
    if (!pacer->is_frugal && (samples_states || is_pressing))
        wake_at(pacer, time);
}
