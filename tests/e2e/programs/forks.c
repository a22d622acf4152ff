/* Starts many processes, or a large one, while threads allocate. */
#include "common.h"

#include <spawn.h>
#include <stdatomic.h>
#include <sys/mman.h>

enum {
    THREADS = 4
};

static atomic_int stopping;
static pthread_t threads[THREADS];

FRAME static void *churn(void *unused)
{
    while (!stopping) {
        for (int i = 0; i < 20; i++)
            free(keep(malloc(30000)));
        usleep(200);
    }
    return unused;
}

static void start_churning(void)
{
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(churn, NULL);
}

static void stop_churning(void)
{
    stopping = 1;
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
}

FRAME static void in_parent(void)
{
    keep(malloc(LARGE));
}

FRAME static void in_child(size_t extra)
{
    keep(malloc(LARGE + extra));
}

/* A child's block has a size that tells whose it is. */
static void child(void)
{
    in_child((size_t)getpid());
    _exit(0);
}

static void fork_child(void)
{
    pid_t pid = fork();
    if (pid == 0)
        child();
    await_success(pid);
}

static char *child_command[] = {"/proc/self/exe", "child", NULL};

static void vfork_child(void)
{
    pid_t pid = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (pid == 0) {
        execv(child_command[0], child_command);
        _exit(1);
    }
    await_success(pid);
}

static void spawn_child(void)
{
    pid_t pid;
    CHECK(posix_spawn(&pid, child_command[0], NULL, NULL, child_command, environ) == 0);
    await_success(pid);
}

static void repeat(void (*start_child)(void))
{
    report("parent", getpid());
    in_parent();
    start_churning();
    for (long i = strtol(arguments[0], NULL, 10); i > 0; i--)
        start_child();
    stop_churning();
    in_parent();
}

static void forks(void)
{
    repeat(fork_child);
}

static void vforks(void)
{
    repeat(vfork_child);
}

static void spawns(void)
{
    repeat(spawn_child);
}

/* The kernel restarts a fork that a signal interrupts, and this one takes many timer periods. */
static void large_fork(void)
{
    size_t size = (size_t)2 << 30;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    madvise(memory, size, MADV_NOHUGEPAGE);
    CHECK(madvise(memory, size, MADV_POPULATE_WRITE) == 0);
    repeat(fork_child);
}

MAIN(SCENARIO(forks), SCENARIO(vforks), SCENARIO(spawns), SCENARIO(large_fork), SCENARIO(child))
