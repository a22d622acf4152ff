#include "model/wait_holders.h"

#include "base/units.h"
#include "model/wait_kinds.h"
#include "model/wait_locks.h"
#include "model/wait_sums.h"

/* CPU-time timers tick every 4 ms. A sample from further off says little about a critical section.
 */
#define SAMPLE_REACH_NS (5 * NS_PER_MS)

/* A holder that is off the CPU for less is taking turns with others, perhaps with the very recorder
 * that looked, and is computing for all that its user can tell. */
#define TURN_NS (20 * NS_PER_MS)

/* Sampled stretches overlap, but only a damaged trace has more than this at one time. */
#define MAX_OVERLAPPING 256

static int compare_to(const Thread *thread, uint32_t process, uint32_t tid, int64_t end_ns)
{
    int order = COMPARE(thread->process, process);
    order = order ? order : COMPARE(thread->tid, tid);
    return order ? order : COMPARE(thread->end_ns, end_ns);
}

static int compare_threads(const void *left, const void *right, void *context)
{
    const Thread *threads = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = compare_to(&threads[a], threads[b].process, threads[b].tid, threads[b].end_ns);
    return order ? order : COMPARE(a, b);
}

WaitHolders wait_holders_new(Recording *recording)
{
    WaitHolders holders = {.recording = recording};
    for (uint32_t i = 0; i < recording->threads.count; i++)
        vec_push(&holders.threads, i);
    if (holders.threads.count)
        qsort_r(holders.threads.items, holders.threads.count, sizeof(uint32_t), compare_threads,
                recording->threads.items);
    return holders;
}

void wait_holders_clear(WaitHolders *holders)
{
    vec_clear(&holders->threads);
}

/* The kernel reuses ids, so this takes the first such thread that had not ended. */
static bool find_thread(const WaitHolders *holders, const WaitScene *scene, uint32_t *thread)
{
    const Thread *threads = holders->recording->threads.items;
    uint32_t process = threads[scene->thread].process;
    size_t place = vec_partition_point(
        &holders->threads, index,
        compare_to(&threads[*index], process, scene->holder_tid, scene->held_at_ns) < 0);
    if (place == holders->threads.count)
        return false;
    *thread = holders->threads.items[place];
    return threads[*thread].process == process && threads[*thread].tid == scene->holder_tid;
}

static bool is_turn(const Recording *recording, const Wait *wait)
{
    return recording_wait_scene(recording, wait)->cause == WAIT_RUN_QUEUE &&
           wait->end_ns - wait->start_ns < TURN_NS;
}

static const Wait *find_timed_wait(Recording *recording, uint32_t thread, int64_t time_ns)
{
    /* The first is the one that reaches this far. */
    return recording_waits(recording, thread, time_ns + 1, time_ns + 1).items;
}

/* A sampled stretch is all the waiting since the last look, under the stack of the look that ends
 * it. So it says what the thread did at its end, and before that only if it is a single wait. Time
 * in the run queue is a sum that no look saw. */
static const Wait *find_sampled_wait(Recording *recording, uint32_t thread, int64_t time_ns)
{
    Waits waits = recording_waits(recording, thread, time_ns, time_ns + 1);
    const Wait *single = NULL, *turn = NULL;
    for (size_t i = 0; i < MIN(waits.count, MAX_OVERLAPPING); i++) {
        const Wait *wait = &waits.items[i];
        if (wait->end_ns < time_ns)
            continue;
        if (recording_wait_scene(recording, wait)->cause == WAIT_RUN_QUEUE)
            turn = is_turn(recording, wait) ? wait : turn;
        else if (wait->end_ns == time_ns)
            return wait;
        else if (wait->count <= 1 && !single)
            single = wait;
    }
    return single ? single : turn;
}

/* Whoever holds a lock does not wait for another to give it up: the wait's stack is a wrong
 * estimate, or the lock has just changed hands. It can only be seen to wait for itself. */
static bool is_impossible(const WaitScene *waiter, const WaitScene *holder)
{
    return waiter->cause == WAIT_MUTEX && holder->cause == WAIT_MUTEX &&
           holder->object == waiter->object &&
           (holder->holder_tid || holder->evidence == EVIDENCE_ESTIMATED);
}

static void find_sample(Recording *recording, int64_t time_ns, Holding *holding)
{
    CpuSamples samples =
        recording_cpu_samples(recording, time_ns - SAMPLE_REACH_NS, time_ns + SAMPLE_REACH_NS);
    int64_t nearest_ns = TIME_NEVER;
    vec_each (sample, &samples) {
        Origin origin = recording_origin(recording, sample->origin);
        int64_t distance_ns = ABS(sample->time_ns - time_ns);
        if (origin.thread != holding->thread || !sample->count || distance_ns >= nearest_ns)
            continue;
        nearest_ns = distance_ns;
        holding->activity = ACTIVITY_CPU;
        holding->stack = origin.stack;
    }
}

bool wait_holders_find(const WaitHolders *holders, const WaitScene *scene, Holding *holding)
{
    *holding = (Holding){0};
    if (!scene->holder_tid || !find_thread(holders, scene, &holding->thread))
        return false;
    Recording *recording = holders->recording;
    const Wait *wait = recording->settings.wait_source == WAIT_SOURCE_STATES
                           ? find_sampled_wait(recording, holding->thread, scene->held_at_ns)
                           : find_timed_wait(recording, holding->thread, scene->held_at_ns);
    if (!wait || is_turn(recording, wait)) {
        find_sample(recording, wait ? wait->start_ns : scene->held_at_ns, holding);
        return true;
    }
    const WaitScene *own = recording_wait_scene(recording, wait);
    if (!is_impossible(scene, own)) {
        holding->activity = ACTIVITY_WAIT;
        holding->cause = wait_locks_target(&recording->stacks, own).cause;
        holding->stack = wait_sums_trim_stack(&recording->stacks, own->stack);
    }
    return true;
}

const char *wait_holders_activity_name(const Holding *holding)
{
    return holding->activity == ACTIVITY_CPU ? "cpu" : wait_kinds_cause_name(holding->cause);
}
