/* Something for each report on a subject, under names that must stay text. It reports "ready" while
 * a thread waits for a mutex and a child runs, and ends with its input. */
#include "common.h"

#include <math.h>
#include <sonde.h>

#define MARKUP "<script>\"; rm"
#define ROUNDS 150

static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
static SondeCollector collector;

FRAME static void hoard(void) __asm__("\"<script>\"");
FRAME static void hoard(void)
{
    memset(keep(malloc(100000)), 1, 100000);
}

FRAME static void collect(void)
{
    SONDE_GC_BEGIN(collector, SONDE_GC_COLLECTION);
    SONDE_GC_BEGIN(collector, SONDE_GC_PAUSE);
    burn_ms(1);
    SONDE_GC_END(collector, SONDE_GC_PAUSE);
    SONDE_GC_END(collector, SONDE_GC_COLLECTION);
}

FRAME static void play(int round)
{
    SONDE_ZONE("round");
    SONDE_ZONE_VALUE(-round);
    {
        SONDE_ZONE(MARKUP);
        SONDE_ZONE_TEXT("first");
        SONDE_ZONE_TEXT(MARKUP);
        hoard();
        free(keep(malloc(200000)));
        burn_ms(1);
    }
    SONDE_GC_ALLOC(collector, 1000);
    if (round % 10 == 0)
        collect();
    SONDE_MESSAGEF(SONDE_DEBUG, "round %d begins", round);
    SONDE_MESSAGEF(round % 50 ? SONDE_INFO : SONDE_ERROR, "round %d ends", round);
    SONDE_PLOT("half", round / 2.0);
}

/* Its zone overlaps the thread's own without nesting in them. */
static void cross_fiber(void)
{
    static char fiber;
    SONDE_FIBER_ENTER(&fiber, "errand");
    SondeZone zone = SONDE_ZONE_BEGIN("on a fiber");
    SONDE_FIBER_LEAVE();
    SONDE_ZONE("across");
    SONDE_FIBER_ENTER(&fiber, "errand");
    SONDE_ZONE_END(zone);
    SONDE_FIBER_LEAVE();
}

static void *queue_up(void *unused)
{
    SONDE_THREAD_NAME(MARKUP);
    SONDE_ZONE("queue");
    pthread_mutex_lock(&gate);
    pthread_mutex_unlock(&gate);
    return unused;
}

int main(void)
{
    void *shared = memset(keep(malloc(LARGE)), 1, LARGE);
    pid_t child = fork();
    if (child == 0) {
        free(shared);
        keep(malloc(12345));
        await_end_of_input();
        _exit(0);
    }
    collector = sonde_gc_register(MARKUP);
    pthread_mutex_lock(&gate);
    pthread_t waiter = start_thread(queue_up, NULL);

    SONDE_MESSAGE(SONDE_WARNING | SONDE_WITH_STACK, MARKUP);
    SONDE_MESSAGE(SONDE_TRACE, "\x01\n\\ \xc3\xa9 \xff \xed\xa0\x80 \xe2\x82");
    SONDE_PLOT("half", NAN);
    cross_fiber();
    for (int round = 0; round < ROUNDS; round++) {
        play(round);
        SONDE_FRAME_MARK(NULL);
    }
    report("ready", child);
    await_end_of_input();

    pthread_mutex_unlock(&gate);
    join_thread(waiter);
    await_success(child);
    return 0;
}
