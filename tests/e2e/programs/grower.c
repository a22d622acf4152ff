/* Obeys lines of the form "COMMAND NUMBER", like puppet.c, for tests that use `sonde ctl`. */
#include "common.h"

#include <signal.h>
#include <sys/mman.h>

FRAME static long fill(long count)
{
    for (long i = 0; i < count; i++)
        keep(memset(keep(malloc(LARGE)), 1, LARGE));
    return count;
}

FRAME static long map_segment(long mib)
{
    size_t size = (size_t)mib << 20;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    memset(memory, 1, size);
    return mib;
}

/* Shrinking in place leaves holes that are just too small for the next blocks. */
FRAME static long keep_headers(long mib)
{
    void *blocks[512];
    for (long round = 0; round < mib; round++) {
        for (size_t i = 0; i < COUNT_OF(blocks); i++)
            blocks[i] = memset(keep(malloc(2048)), 1, 2048);
        for (size_t i = 0; i < COUNT_OF(blocks); i++)
            keep(realloc(blocks[i], 64));
    }
    return mib;
}

static long fill_and_die(long count)
{
    fill(count);
    return raise(SIGKILL);
}

static long fill_in_child(long count)
{
    pid_t child = fork();
    if (child == 0) {
        fill(count);
        pause();
    }
    return child;
}

FRAME static long burn_unseen(long ms)
{
    return burn_ms((int)ms);
}

FRAME static long burn_in_thread(long ms)
{
    return burn_ms((int)ms);
}

FRAME static long burn_in_child(long ms)
{
    return burn_ms((int)ms);
}

static int orders[2];
static pthread_t thread;

static long await_order(void)
{
    long ms = 0;
    return read(orders[0], &ms, sizeof ms) > 0 ? ms : 0;
}

static void *run_thread(void *unused)
{
    burn_in_thread(await_order());
    return unused;
}

/* Starts a thread and a child, which wait for "work". */
static long spawn(long unused)
{
    if (pipe(orders) != 0)
        abort();
    if (fork() == 0) {
        burn_in_child(await_order());
        _exit(0);
    }
    pthread_create(&thread, NULL, run_thread, NULL);
    return unused;
}

static long work(long ms)
{
    long both[] = {ms, ms};
    if (write(orders[1], both, sizeof both) < 0)
        abort();
    pthread_join(thread, NULL);
    return wait(NULL) > 0;
}

static const Command COMMANDS[] = {
    {"fill", fill},   {"die", fill_and_die}, {"child", fill_in_child}, {"burn", burn_unseen},
    {"spawn", spawn}, {"work", work},        {"map", map_segment},     {"fragment", keep_headers},
};

int main(void)
{
    report("pid", getpid());
    long number = 0;
    for (const Command *command; (command = read_command(COMMANDS, COUNT_OF(COMMANDS), &number));)
        report(command->name, command->run(number));
    return 0;
}
