/* The program that version_1.sonde is a recording of. It does a little of everything. */
#include "../programs/common.h"

#include <signal.h>
#include <sonde.h>
#include <sys/mman.h>

static pthread_mutex_t till = PTHREAD_MUTEX_INITIALIZER;
static SondeCollector collector;

FRAME static void *stock(size_t size)
{
    return memset(keep(malloc(size)), 1, size);
}

FRAME static void sweep_floor(void)
{
    SONDE_GC_BEGIN(collector, SONDE_GC_COLLECTION);
    SONDE_GC_BEGIN(collector, SONDE_GC_PAUSE);
    burn_ms(1);
    SONDE_GC_END(collector, SONDE_GC_PAUSE);
    SONDE_GC_HEAP(collector, 1 << 20);
    SONDE_GC_END(collector, SONDE_GC_COLLECTION);
}

FRAME static void serve(int number)
{
    SONDE_ZONE("serve");
    sonde_zone_value(number);
    sonde_label("aisle", number % 2 ? "odd" : "even");
    sonde_script_push("greet", "shop.script", 3);
    burn_ms(3);
    sonde_script_pop();
    void *basket = stock(1000);
    sonde_pool_alloc("baskets", basket, 1000);
    if (number % 4) {
        sonde_pool_free("baskets", basket);
        free(basket);
    }
    SONDE_GC_ALLOC(collector, 4000);
    if (number % 8 == 0)
        sweep_floor();
    sonde_plot("served", number);
    sonde_messagef(number == 7 ? SONDE_ERROR : SONDE_INFO, "customer %d", number);
    sonde_frame_mark(NULL);
}

static void *queue_up(void *unused)
{
    sonde_thread_name("customer");
    sonde_fiber_enter(&till, "errand");
    SONDE_ZONE("queue");
    pthread_mutex_lock(&till);
    pthread_mutex_unlock(&till);
    return unused;
}

/* The blocks that stay keep the pages of the others resident. */
FRAME static void leave_gaps(void)
{
    static void *blocks[400];
    for (int i = 0; i < 400; i++)
        blocks[i] = stock(i % 2 ? 64 : 30000);
    for (int i = 0; i < 400; i += 2)
        free(blocks[i]);
}

/* The kernel's ring of samples overflows meanwhile. */
FRAME static void outrun_recorder(void)
{
    kill(getppid(), SIGSTOP);
    burn_ms(400);
    kill(getppid(), SIGCONT);
}

int main(void)
{
    SONDE_ZONE("open");
    collector = sonde_gc_register("broom");
    keep(malloc(LARGE));
    void *shelf = mmap(NULL, LARGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(shelf, 1, LARGE / 4);
    leave_gaps();
    pid_t child = fork();
    if (child == 0) {
        stock(5000);
        execlp("env", "env", "-u", "LD_PRELOAD", "true", NULL);
    }
    await_success(child);

    pthread_mutex_lock(&till);
    pthread_t customer = start_thread(queue_up, NULL);
    for (int number = 0; number < 40; number++) {
        serve(number);
        usleep(50000);
    }
    pthread_mutex_unlock(&till);
    join_thread(customer);
    outrun_recorder();
    await_end_of_input();
    return 3;
}
