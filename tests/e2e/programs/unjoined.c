/* Leaves threads that have ended unjoined, says "ready" with its pid, and waits. */
#include "common.h"

#include <sched.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define MIB ((size_t)1 << 20)

enum {
    PAGE_BYTES = 4096
};

/* glibc gives back a thread's stack as it ends, but not its thread-local data, which is there too.
 */
static _Thread_local char notes[MIB / 4];

static void *fill_notes(void *unused)
{
    memset(keep(notes), 1, sizeof notes);
    return unused;
}

static bool is_alone(void)
{
    struct stat tasks;
    CHECK(stat("/proc/self/task", &tasks) == 0);
    return tasks.st_nlink == 3;
}

/* A reading that has this mapping has all the rest. */
FRAME void last_step(void)
{
    char *page = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(page != MAP_FAILED);
    memset(page, 1, PAGE_BYTES);
}

/* Stacks without guards run together. Memory that only lies above a guard is no stack. */
FRAME void unjoined(void)
{
    CHECK(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0);
    char *guard = (char *)syscall(SYS_mmap, NULL, 4 * MIB + PAGE_BYTES, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);
    CHECK(mprotect(guard, PAGE_BYTES, PROT_NONE) == 0);
    memset(guard + PAGE_BYTES, 1, 4 * MIB);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, MIB / 2);
    for (int i = 0; i < 40; i++) {
        pthread_attr_setguardsize(&attributes, i < 20 ? PAGE_BYTES : 0);
        CHECK(pthread_create(&(pthread_t){0}, &attributes, fill_notes, NULL) == 0);
    }
    while (!is_alone())
        sched_yield();
    last_step();
    report("ready", getpid());
    await_end_of_input();
}

MAIN(SCENARIO(unjoined))
