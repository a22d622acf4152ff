/* Makes events of every kind, and reports "ready" with much left unfinished: a zone, a wait for a
 * mutex, live blocks and a child. At the end of its input it finishes them, and does
 * what might change a report on the past. */
#include "common.h"

#include <sonde.h>
#include <stdatomic.h>
#include <sys/mman.h>

static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
static atomic_int should_stop;
static SondeCollector collector;

FRAME static void *touch(size_t size)
{
    return memset(keep(malloc(size)), 1, size);
}

FRAME static void collect(void)
{
    SONDE_GC_BEGIN(collector, SONDE_GC_COLLECTION);
    SONDE_GC_BEGIN(collector, SONDE_GC_PAUSE);
    burn_ms(1);
    SONDE_GC_END(collector, SONDE_GC_PAUSE);
    SONDE_GC_END(collector, SONDE_GC_COLLECTION);
}

FRAME static void step(int number)
{
    SONDE_ZONE("step");
    static void *blocks[16];
    void **block = &blocks[number % 16];
    if (*block)
        sonde_pool_free("cache", *block);
    free(*block);
    *block = touch(300000);
    sonde_pool_alloc("cache", *block, 300000);
    SONDE_GC_ALLOC(collector, 400000);
    if (number % 8 == 0)
        collect();
    burn_ms(2);
    sonde_plot("number", number);
    sonde_messagef(SONDE_INFO, "step %d", number);
    sonde_frame_mark(NULL);
}

static void *work(void *unused)
{
    sonde_thread_name("worker");
    SONDE_ZONE("work");
    for (int number = 0; !should_stop; number++) {
        step(number);
        if (number == 40)
            report("ready", getpid());
        usleep(10000);
    }
    return unused;
}

static void *queue_up(void *unused)
{
    sonde_thread_name("blocked");
    SONDE_ZONE("queue");
    pthread_mutex_lock(&gate);
    pthread_mutex_unlock(&gate);
    return unused;
}

FRAME static void *latecomer(void *unused)
{
    SONDE_ZONE("late");
    sonde_plot("late", 1);
    sonde_frame_mark("late");
    burn_ms(20);
    free(touch(4 * LARGE));
    return unused;
}

int main(void)
{
    void *early = touch(LARGE);
    pid_t child = fork();
    if (child == 0) {
        touch(LARGE);
        await_end_of_input();
        execlp("true", "true", NULL);
    }
    char *mapped = mmap(NULL, LARGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(mapped, 1, LARGE / 2);
    collector = sonde_gc_register("cells");

    pthread_mutex_lock(&gate);
    pthread_t worker = start_thread(work, NULL), blocked = start_thread(queue_up, NULL);
    await_end_of_input();

    pthread_mutex_unlock(&gate);
    free(early);
    munmap(mapped, LARGE);
    join_thread(start_thread(latecomer, NULL));
    CHECK(system("true") == 0);
    should_stop = 1;
    join_thread(worker);
    join_thread(blocked);
    await_success(child);
    return 0;
}
