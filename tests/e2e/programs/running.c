/* Processes to attach to. Each reports its pid once it is under way, and goes on to its measured
 * part when its input ends. */
#include "common.h"

#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/prctl.h>

enum {
    BUSY_THREADS = 8,
    MAX_LATE_THREADS = 100,
};

static atomic_int is_released;
static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;

static void announce(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* fails where there is no Yama to ask */
    report("pid", getpid());
}

static void report_thread(const char *kind, int64_t used_ns)
{
    char name[32];
    snprintf(name, sizeof name, "%s_%d", kind, gettid());
    report(name, used_ns);
}

FRAME static int64_t busy_work(void)
{
    return burn_ms(150);
}

FRAME static void *busy(void *unused)
{
    while (!is_released)
        ;
    report_thread("busy", busy_work());
    return unused;
}

FRAME static int64_t late_work(void)
{
    return burn_ms(12);
}

/* Each starts the next, so that a thread's parent may itself be too new to have been listed. */
FRAME static void *late(void *unused)
{
    static atomic_int count;
    CHECK(usleep(1000) == 0);
    int is_last = is_released || ++count == MAX_LATE_THREADS;
    pthread_t next = is_last ? 0 : start_thread(late, NULL);
    CHECK(pthread_rwlock_rdlock(&gate) == 0);
    report_thread("late", late_work());
    if (!is_last)
        join_thread(next);
    return unused;
}

FRAME static void growing(void)
{
    pthread_t threads[BUSY_THREADS + 1];
    CHECK(pthread_rwlock_wrlock(&gate) == 0);
    for (int i = 0; i < BUSY_THREADS; i++)
        threads[i] = start_thread(busy, NULL);
    threads[BUSY_THREADS] = start_thread(late, NULL);
    announce();
    await_end_of_input();
    is_released = 1;
    CHECK(pthread_rwlock_unlock(&gate) == 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join_thread(threads[i]);
}

/* Even a stop and a continue, with no handler, would make epoll_wait fail. */
FRAME static void await_request(void)
{
    int epoll = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    CHECK(epoll_ctl(epoll, EPOLL_CTL_ADD, STDIN_FILENO, &event) == 0);
    announce();
    CHECK(epoll_wait(epoll, &event, 1, -1) == 1);
}

FRAME static void compute(void)
{
    report("compute", burn_ms(300));
}

FRAME static void rest(void)
{
    int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    CHECK(usleep(400000) == 0);
    report("rest", clock_ns(CLOCK_MONOTONIC) - start_ns);
}

FRAME static void serve(void)
{
    await_request();
    compute();
    rest();
}

FRAME static void quiet(void)
{
    await_request();
}

MAIN(SCENARIO(growing), SCENARIO(serve), SCENARIO(quiet))
