/* Messages, labels, thread names and pools. */
#include "common.h"

#include <errno.h>
#include <signal.h>
#include <sonde.h>
#include <sys/prctl.h>

#define LONG_NAME "a name that the kernel would cut"

/* Pools never read their blocks. */
#define BLOCK(number) ((const void *)(uintptr_t)(0x10000 + 64 * (number)))

FRAME static void complain(void)
{
    SONDE_MESSAGE(SONDE_ERROR | SONDE_WITH_STACK, "literal");
    SONDE_MESSAGEF(SONDE_FATAL | SONDE_WITH_STACK, "formatted %d", 42);
}

static void *speak(__attribute__((unused)) void *unused)
{
    SONDE_THREAD_NAME(LONG_NAME);
    CHECK(prctl(PR_SET_NAME, "kernel's") == 0);
    burn_ms(15);
    SONDE_MESSAGE(SONDE_WARNING, "from a thread");
    return NULL;
}

static void levels(void)
{
    errno = EDOM;
    SONDE_MESSAGE(SONDE_TRACE, "first");
    SONDE_MESSAGE(SONDE_DEBUG, "second");
    CHECK(errno == EDOM);
    join_thread(start_thread(speak, NULL));
    complain();
    {
        SONDE_ZONE("inside");
        SONDE_MESSAGE(SONDE_INFO, "last words");
    }
    raise(SIGKILL);
}

static void oddities(void)
{
    static char text[6001];
    for (size_t i = 0; i + 1 < sizeof text; i += 2)
        memcpy(text + i, "é", sizeof "é");
    SONDE_MESSAGE(SONDE_INFO | SONDE_WITH_STACK, text);
    SONDE_MESSAGE(SONDE_INFO, NULL);
    SONDE_MESSAGE(SONDE_INFO, "\033[2J\"a\\b\"\n\xff");
    SONDE_MESSAGE(-7, "too low");
    SONDE_MESSAGE(77, "too high");

    for (int i = 0; i < 300; i++) {
        snprintf(text, sizeof text, "name%d", i);
        SONDE_LABEL(text, "value");
        SONDE_POOL_RESET(text);
        SONDE_POOL_ALLOC(text, BLOCK(0), LARGE);
    }
}

static void *chatter(void *count)
{
    for (intptr_t i = 0; i < (intptr_t)count; i++)
        SONDE_MESSAGEF(SONDE_INFO, "%ld", (long)i);
    return NULL;
}

static void flood(void)
{
    void *count = (void *)(intptr_t)atoi(arguments[0]);
    pthread_t other = start_thread(chatter, count);
    chatter(count);
    join_thread(other);
}

FRAME static void labelled(void)
{
    keep(malloc(LARGE));
}

static void family(void)
{
    SONDE_THREAD_NAME(LONG_NAME);
    SONDE_LABEL("request", "before");
    SONDE_LABEL("gone", "soon");
    SONDE_LABEL("gone", NULL);
    pid_t child = fork();
    if (child == 0) {
        SONDE_MESSAGE(SONDE_INFO, "forked");
        labelled();
        _exit(0);
    }
    SONDE_LABEL("request", "after");
    await_success(child);
    report("child", child);
    execl("/proc/self/exe", "annotations", "reborn", NULL);
}

static void reborn(void)
{
    labelled();
    report("parent", getpid());
}

FRAME static void take(const char *pool, const void *block, size_t size)
{
    SONDE_POOL_ALLOC(pool, block, size);
}

FRAME static void arena_work(const void *shared)
{
    take("arena", shared, LARGE);
    take("arena", BLOCK(1), 2 * LARGE);
    take("arena", BLOCK(2), 4 * LARGE);
    SONDE_POOL_FREE("arena", BLOCK(1));
    SONDE_POOL_FREE("arena", BLOCK(99));
    SONDE_POOL_FREE("nowhere", BLOCK(2));
}

/* One address is a block of malloc and of two pools at once. */
static void pools(void)
{
    void *shared = keep(malloc(3 * LARGE));
    char same_name[] = "scratch";
    take("scratch", shared, 5 * LARGE);
    arena_work(shared);
    SONDE_POOL_FREE(same_name, shared);
    take(same_name, BLOCK(1), LARGE);
    take("scratch", BLOCK(2), LARGE);
    SONDE_POOL_RESET("scratch");
    take("scratch", BLOCK(2), 2 * LARGE);
    free(shared);
    take("tiny", BLOCK(1), 0);
}

/* Small blocks, of which every other is freed. */
static void many(void)
{
    for (int i = 0; i < 1000000; i++)
        take("nodes", BLOCK(i), 200);
    for (int i = 0; i < 1000000; i += 2)
        SONDE_POOL_FREE("nodes", BLOCK(i));
}

static void pool_family(void)
{
    take("arena", BLOCK(1), LARGE);
    take("arena", BLOCK(2), 2 * LARGE);
    pid_t child = fork();
    if (child == 0) {
        SONDE_POOL_FREE("arena", BLOCK(1));
        take("arena", BLOCK(3), 4 * LARGE);
        _exit(0);
    }
    SONDE_POOL_FREE("arena", BLOCK(2));
    await_success(child);
    report("child", child);
    report("parent", getpid());
    execl("/proc/self/exe", "annotations", "pool_reborn", NULL);
}

static void pool_reborn(void)
{
    take("arena", BLOCK(7), 8 * LARGE);
}

/* Does a round for each line of its input. */
static void rounds(void)
{
    SONDE_THREAD_NAME(LONG_NAME);
    uint64_t noise = 1;
    for (int round = 0, count; scanf(" round %d", &count) == 1; round++) {
        char text[16];
        snprintf(text, sizeof text, "r%d", round);
        if (count == 1)
            SONDE_LABEL("request", text);
        for (int i = 0; i < count; i++)
            SONDE_MESSAGEF(SONDE_INFO, "%s %lx", text, noise = noise * 6364136223846793005 + 1);
        take("arena", BLOCK(round), LARGE << round);
        labelled();
        report("round", round);
    }
    SONDE_POOL_FREE("arena", BLOCK(0));
}

MAIN(SCENARIO(levels), SCENARIO(oddities), SCENARIO(flood), SCENARIO(family), SCENARIO(reborn),
     SCENARIO(pools), SCENARIO(many), SCENARIO(pool_family), SCENARIO(pool_reborn),
     SCENARIO(rounds))
