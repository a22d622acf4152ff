#include "agent/cpu_timer.h"

#include "agent/lane.h"
#include "agent/next.h"
#include "agent/sampler.h"
#include "agent/stack.h"
#include "agent/timer_signal.h"
#include "channel/script_events.h"
#include "channel/stamp.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    RUNTIME_PERIOD_NS = 1000000
};

static atomic_bool is_running;
static uint32_t period_ns;
static pthread_key_t thread_end_key;

static THREAD_LOCAL bool has_timer;
static THREAD_LOCAL int timer_id;
static THREAD_LOCAL uint64_t reported_ns;

/* perf_event measures the time, and we only say where it goes. */
static void report_tick(const ucontext_t *context)
{
    Lane *lane = lane_acquire(LANE_IN_SIGNAL);
    if (!lane)
        return;
    bool is_woven = false;
    uint32_t slot =
        link_is_paused() ? CHANNEL_NO_STACK : stack_report_interrupted(lane, context, &is_woven);
    ChannelScriptNumber *event = lane_reserve(lane, sizeof *event);
    event->number = is_woven;
    lane_publish(lane, &event->event, (ChannelEventKind)EVENT_SCRIPT_TICK, sizeof *event, slot);
    lane_release(lane);
}

/* Without a context, or in a pause, the time is reported with no stack. */
static void report(const ucontext_t *context)
{
    uint64_t used_ns = stamp_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    uint64_t cpu_ns = used_ns - reported_ns;
    reported_ns = used_ns;

    Lane *lane = lane_acquire(LANE_IN_SIGNAL);
    if (!lane) {
        lane_count_lost(lost_cpu_samples);
        return;
    }
    bool is_woven;
    uint32_t slot = context && !link_is_paused()
                        ? stack_report_interrupted(lane, context, &is_woven)
                        : CHANNEL_NO_STACK;
    ChannelCpu *event = lane_reserve(lane, sizeof *event);
    *event = (ChannelCpu){.cpu_ns = cpu_ns};
    syscall(SYS_prctl, PR_GET_NAME, event->thread_name);
    lane_publish(lane, &event->event, EVENT_CPU, sizeof *event, slot);
    lane_release(lane);
}

static void stop_thread(__attribute__((unused)) void *value)
{
    if (!has_timer)
        return;
    KEEP_ERRNO;
    has_timer = false;
    syscall(SYS_timer_delete, timer_id);
    if (agent_settings.timer_period_ns)
        report(NULL);
}

static void on_tick(const ucontext_t *context)
{
    if (has_timer && agent_settings.timer_period_ns)
        report(context);
    else if (has_timer)
        report_tick(context);
}

/* Nothing is lost if this does not run: the recorder accounts for time that no agent reported. */
__attribute__((destructor)) static void on_exit_of_process(void)
{
    stop_thread(NULL);
}

void cpu_timer_start_thread(void)
{
    if (!is_running)
        return;
    struct sigevent notice = timer_signal_notice(link_thread_id());
    has_timer = syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &notice, &timer_id) == 0;
    if (!has_timer)
        return;

    reported_ns = stamp_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct timespec period = {period_ns / 1000000000, period_ns % 1000000000};
    syscall(SYS_timer_settime, timer_id, 0, &(struct itimerspec){period, period}, NULL);
    pthread_setspecific(thread_end_key, &thread_end_key);
    timer_signal_unblock();
}

static void start_process(void)
{
    period_ns = agent_settings.timer_period_ns ? agent_settings.timer_period_ns : RUNTIME_PERIOD_NS;
    is_running =
        pthread_key_create(&thread_end_key, stop_thread) == 0 && timer_signal_take(on_tick);
}

void cpu_timer_start(void)
{
    if (is_running || !agent_settings.timer_period_ns)
        return;
    start_process();
    cpu_timer_start_thread();
}

void cpu_timer_start_for_runtime(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    KEEP_ERRNO;
    if (!agent_settings.timer_period_ns)
        pthread_once(&once, start_process);
    if (!has_timer)
        cpu_timer_start_thread();
}

typedef struct {
    void *(*function)(void *);
    void *argument;
} ThreadStart;

static ThreadStart begin_thread(ThreadStart *given)
{
    ThreadStart start = *given;
    SamplerPause pause = sampler_pause();
    free(given);
    cpu_timer_start_thread();
    sampler_resume(pause);
    return start;
}

/* Ends in a tail call, and so leaves no frame in the thread's stacks. */
static void *run_thread(void *given)
{
    ThreadStart start = begin_thread(given);
    return start.function(start.argument);
}

HOOK int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                        void *(*function)(void *), void *argument)
{
    /* Another library's constructor may start threads before ours has run. */
    SamplerPause pause = sampler_pause();
    if (agent_start() && link_ensure())
        cpu_timer_start();
    ThreadStart *start = is_running ? malloc(sizeof *start) : NULL;
    sampler_resume(pause);
    if (!start)
        return next.pthread_create(thread, attributes, function, argument);

    *start = (ThreadStart){function, argument};
    int failure = next.pthread_create(thread, attributes, run_thread, start);
    if (failure)
        free(start);
    return failure;
}
