/* Zones in awkward places. */
#include "common.h"

#include <setjmp.h>
#include <signal.h>
#include <sonde.h>
#include <sys/time.h>
#include <ucontext.h>

static void leaves(long count)
{
    for (long i = 0; i < count; i++) {
        SONDE_ZONE("leaf");
    }
}

/* Goes round the ring several times, with events of one slot and of many. */
static void flood(void)
{
    SONDE_ZONE("outer");
    leaves(500000);
    char name[] = "name 0, which takes more than one slot";
    for (int i = 0; i < 60000; i++) {
        name[5] = (char)('0' + i % 2);
        SONDE_ZONE_NAMED(name);
    }
    SONDE_ZONE_TEXT("text");
    SONDE_ZONE_VALUE(-5);
}

static pthread_barrier_t barrier;
static pthread_key_t key;

static void at_thread_end(void *value)
{
    SONDE_ZONE("destructor");
    (void)value;
}

static void *worker(void *argument)
{
    SONDE_ZONE("worker");
    pthread_setspecific(key, &key);
    pthread_barrier_wait(&barrier);
    leaves(100);
    return argument;
}

/* More at once than there are rings, and then as many again. */
static void threads(void)
{
    pthread_t all[100];
    pthread_key_create(&key, at_thread_end);
    pthread_barrier_init(&barrier, NULL, COUNT_OF(all));
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < COUNT_OF(all); i++)
            all[i] = start_thread(worker, NULL);
        for (size_t i = 0; i < COUNT_OF(all); i++)
            join_thread(all[i]);
    }
}

static void *ender(void *zone)
{
    SONDE_ZONE("ender");
    SONDE_ZONE_END(*(SondeZone *)zone);
    return NULL;
}

static void misuse(void)
{
    static jmp_buf place;
    SONDE_ZONE("outer");
    SondeZone zone = SONDE_ZONE_BEGIN("handed over");
    join_thread(start_thread(ender, &zone));
    for (int i = 0; i < 3; i++) {
        zone = SONDE_ZONE_BEGIN("twice");
        SONDE_ZONE_END(zone);
        SONDE_ZONE_END(zone);
    }
    leaves(5);
    if (!setjmp(place)) {
        SONDE_ZONE("skipped");
        SONDE_ZONE("skipped");
        longjmp(place, 1);
    }
}

static volatile sig_atomic_t handled;

static void on_alarm(int number)
{
    SONDE_ZONE("handler");
    SONDE_ZONE_VALUE(number);
    handled++;
}

static void signals(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    long count = 0;
    for (; handled < 200; count += 100)
        leaves(100);
    signal(SIGALRM, SIG_IGN);
    report("leaf", count);
    report("handler", handled);
}

static void forks(void)
{
    leaves(1);
    pid_t child;
    {
        SONDE_ZONE("across");
        child = fork();
        leaves(child ? 10 : 100);
    }
    if (!child)
        _exit(0);
    await_success(child);
    if (!(child = _Fork())) { /* which runs no handlers */
        leaves(1000);
        _exit(0);
    }
    await_success(child);
    leaves(10000);
}

static void killed(void)
{
    SONDE_ZONE("open");
    leaves(7);
    raise(SIGKILL);
}

static ucontext_t fiber, scheduler;

static void in_fiber(void)
{
    {
        SONDE_ZONE("in fiber");
        swapcontext(&fiber, &scheduler);
    }
    setcontext(&scheduler);
}

static void *run_fiber(void *argument)
{
    SONDE_ZONE("scheduler");
    SONDE_FIBER_ENTER(&fiber, "job");
    swapcontext(&scheduler, &fiber);
    SONDE_FIBER_LEAVE();
    return argument;
}

static void fibers(void)
{
    static char stack[256 << 10];
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&fiber, in_fiber, 0);
    join_thread(start_thread(run_fiber, NULL));
    run_fiber(NULL);
}

/* Makes as many zones as each line asks for. */
static void obedient(void)
{
    SONDE_ZONE("outer");
    report("pid", getpid());
    for (long count; scanf("%*s %ld", &count) == 1;) {
        SONDE_ZONE("command");
        leaves(count);
        report("leaves", count);
    }
}

MAIN(SCENARIO(flood), SCENARIO(threads), SCENARIO(misuse), SCENARIO(signals), SCENARIO(forks),
     SCENARIO(killed), SCENARIO(fibers), SCENARIO(obedient))
