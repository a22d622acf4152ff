/* Programs that would notice a careless profiler. Each fails a CHECK if it does. */
#include "common.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/time.h>

FRAME static void work(int ms)
{
    keep(malloc(LARGE));
    burn_ms(ms);
}

static atomic_int stopping;

static void *stay_busy(void *unused)
{
    while (!stopping)
        burn_ms(1);
    return unused;
}

/* Some CPU use before each call leaves this thread's own timer about to expire. */
static void blocking_calls(void)
{
    int pair[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    struct timeval timeout = {0, 1000};
    CHECK(setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0);
    int epoll = epoll_create1(0);
    pthread_t thread = start_thread(stay_busy, NULL);
    for (int i = 0; i < 60; i++) {
        char byte;
        burn_ms(1);
        CHECK(poll(NULL, 0, 1) == 0);
        burn_ms(1);
        CHECK(nanosleep(&(struct timespec){0, 1000000}, NULL) == 0);
        burn_ms(1);
        CHECK(recv(pair[0], &byte, 1, 0) == -1 && errno == EAGAIN);
        burn_ms(1);
        CHECK(epoll_wait(epoll, &(struct epoll_event){0}, 1, 1) == 0);
    }
    stopping = 1;
    join_thread(thread);
    work(100);
}

static atomic_int signals_seen;

static void count_signal(int number)
{
    (void)number;
    signals_seen++;
}

static void count_signals(int number)
{
    struct sigaction old;
    CHECK(sigaction(number, &(struct sigaction){.sa_handler = count_signal}, &old) == 0);
    CHECK(old.sa_handler == SIG_DFL);
}

/* A tick every 20 ms, by a clock that the kernel itself only samples. */
static void own_sigprof(void)
{
    count_signals(SIGPROF);
    work(100);
    CHECK(signals_seen == 0);
    CHECK(setitimer(ITIMER_PROF, &(struct itimerval){{0, 20000}, {0, 20000}}, NULL) == 0);
    int64_t start_ns = thread_cpu_ns();
    while (signals_seen < 15 && thread_cpu_ns() - start_ns < 3000000000)
        burn_ms(1);
    CHECK(signals_seen >= 15 && thread_cpu_ns() - start_ns > 150000000);
}

static void own_sigurg(void)
{
    count_signals(SIGURG);
    work(100);
    CHECK(signals_seen == 0);
    CHECK(raise(SIGURG) == 0 && signals_seen == 1);
}

static void errno_kept(void)
{
    for (int i = 0; i < 20000; i++) {
        errno = EDOM;
        free(keep(malloc(50000)));
        CHECK(errno == EDOM);
    }
    work(100);
    CHECK(errno == EDOM);
}

static int count_entries(const char *path)
{
    DIR *directory = keep(opendir(path));
    int count = -2;
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

static void belongings(void)
{
    work(20);
    report("threads", count_entries("/proc/self/task"));
    report("descriptors", count_entries("/proc/self/fd"));
    report("children", waitpid(-1, NULL, WNOHANG));
}

/* The first process exits with 3. The daemon fills files on the lowest descriptors. */
static void daemonize(void)
{
    CHECK(close_range(0, ~0U, 0) == 0);
    pid_t first = getpid();
    if (fork() != 0)
        _exit(3);
    CHECK(setsid() > 0);
    if (fork() != 0)
        _exit(0);
    while (kill(first, 0) == 0)
        usleep(1000);

    CHECK(close_range(0, ~0U, 0) == 0);
    for (int fd = 0; fd < 16; fd++) {
        char name[32];
        snprintf(name, sizeof name, "file-%d", fd);
        CHECK(open(name, O_WRONLY | O_CREAT, 0644) == fd);
    }
    if (getuid() == 0)
        CHECK(setgroups(0, NULL) == 0 && setgid(65534) == 0 && setuid(65534) == 0);
    work(200);
    pid_t child = fork();
    if (child == 0) {
        work(200);
        _exit(0);
    }
    await_success(child);
    for (int fd = 0; fd < 16; fd++)
        CHECK(write(fd, "intact", 6) == 6);
}

MAIN(SCENARIO(blocking_calls), SCENARIO(own_sigprof), SCENARIO(own_sigurg), SCENARIO(errno_kept),
     SCENARIO(belongings), SCENARIO(daemonize))
