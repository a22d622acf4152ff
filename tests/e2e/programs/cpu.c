/* Uses the CPU in known places, and reports how much by its own clocks. */
#include "common.h"

#include <fcntl.h>
#include <signal.h>

FRAME static int64_t work(int ms)
{
    return burn_ms(ms);
}

FRAME static void heavy(void)
{
    report("heavy", work(600));
}

FRAME static void light(void)
{
    report("light", work(300));
}

FRAME static void *in_thread(void *unused)
{
    CHECK(pthread_setname_np(pthread_self(), "worker") == 0);
    report("tid", gettid());
    report("in_thread", work(300));
    return unused;
}

FRAME static void in_child(void)
{
    report("child_pid", getpid());
    report("in_child", work(300));
}

FRAME static void after_exec(void)
{
    report("after_exec", work(300));
}

FRAME static void paths(void)
{
    pid_t child = fork();
    if (child == 0) {
        in_child();
        execl("/proc/self/exe", "cpu", "after_exec", NULL);
        _exit(1);
    }
    pthread_t thread = start_thread(in_thread, NULL);
    heavy();
    light();
    join_thread(thread);
    await_success(child);
}

FRAME static void steady(void)
{
    work(400);
    report("total", clock_ns(CLOCK_PROCESS_CPUTIME_ID));
}

FRAME static void *read_zeros(void *unused)
{
    static char buffer[1 << 20];
    int fd = open("/dev/zero", O_RDONLY);
    REPEAT_FOR_MS(600, 16, CHECK(read(fd, buffer, sizeof buffer) > 0));
    report("tid", gettid());
    report("in_kernel", thread_cpu_ns());
    return unused;
}

/* The kernel's share comes between two stretches of user time. Allocations mark the edges. */
FRAME static void system_calls(void)
{
    work(300);
    keep(malloc(LARGE));
    join_thread(start_thread(read_zeros, NULL));
    keep(malloc(LARGE));
    work(300);
    report("total", clock_ns(CLOCK_PROCESS_CPUTIME_ID));
}

FRAME static void *brief(void *unused)
{
    work(1);
    return unused;
}

/* Each thread is over before a timer would tick. */
FRAME static void brief_threads(void)
{
    for (int i = 0; i < 400; i++)
        join_thread(start_thread(brief, NULL));
    report("total", clock_ns(CLOCK_PROCESS_CPUTIME_ID));
}

FRAME static void naps(void)
{
    for (int i = 0; i < 20; i++) {
        work(20);
        usleep(20000);
    }
    report("total", clock_ns(CLOCK_PROCESS_CPUTIME_ID));
}

FRAME static void blocked_signals(void)
{
    sigset_t all;
    CHECK(sigfillset(&all) == 0 && pthread_sigmask(SIG_BLOCK, &all, NULL) == 0);
    steady();
}

static void *finish_alone(void *unused)
{
    steady();
    return unused;
}

FRAME static void main_thread_exits(void)
{
    start_thread(finish_alone, NULL);
    pthread_exit(NULL);
}

MAIN(SCENARIO(paths), SCENARIO(after_exec), SCENARIO(steady), SCENARIO(system_calls),
     SCENARIO(brief_threads), SCENARIO(naps), SCENARIO(blocked_signals),
     SCENARIO(main_thread_exits))
