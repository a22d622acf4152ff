/* Has a track of every kind, two more threads and a child, with names that look like code. */
#include "common.h"

#include <sonde.h>
#include <sys/wait.h>

#define HOSTILE "<script>\"; rm"

static void *work(void *name)
{
    sonde_thread_name(name);
    for (int i = 0; i < 20; i++) {
        burn_ms(2);
        usleep(2000);
    }
    return NULL;
}

static void play_frame(SondeCollector collector, int number)
{
    SONDE_ZONE("frame");
    for (int i = 0; i < 500; i++) {
        SONDE_ZONE("tiny");
    }
    SONDE_GC_BEGIN(collector, SONDE_GC_COLLECTION);
    SONDE_GC_BEGIN(collector, SONDE_GC_PAUSE);
    burn_ms(1);
    SONDE_GC_END(collector, SONDE_GC_PAUSE);
    SONDE_GC_END(collector, SONDE_GC_COLLECTION);
    memset(keep(malloc(1 << 20)), 1, 1 << 20);
    sonde_plot(HOSTILE, number);
    sonde_frame_mark(NULL);
}

int main(void)
{
    if (!fork()) {
        burn_ms(10);
        _exit(0);
    }
    pthread_t threads[2];
    pthread_create(&threads[0], NULL, work, "worker");
    pthread_create(&threads[1], NULL, work, HOSTILE);

    SondeCollector collector = sonde_gc_register("demo");
    sonde_fiber_enter(&collector, "errand");
    {
        SONDE_ZONE(HOSTILE);
        sonde_zone_text("a note");
        sonde_message(SONDE_ERROR, HOSTILE);
        usleep(20000);
    }
    sonde_fiber_leave();
    for (int number = 0; number < 20; number++)
        play_frame(collector, number);

    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    wait(NULL);
    return 0;
}
