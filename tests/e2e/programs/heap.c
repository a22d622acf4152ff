/* Allocates known amounts in known places. */
#include "common.h"

#include <errno.h>
#include <malloc.h>

#define ALLOCATOR(name)                  \
    FRAME static void *name(size_t size) \
    {                                    \
        return keep(malloc(size));       \
    }

ALLOCATOR(tiny)
ALLOCATOR(medium)
ALLOCATOR(mixed)
ALLOCATOR(retained)
ALLOCATOR(first)
ALLOCATOR(second)
ALLOCATOR(third)

static size_t number_argument(void)
{
    CHECK(arguments[0]);
    return strtoul(arguments[0], NULL, 10);
}

/* The one call of `mixed` asks for both 16 B and 4 MiB. */
static void *estimates_thread(void *unused)
{
    for (size_t round = number_argument(); round > 0; round--) {
        for (int i = 0; i < 20000; i++)
            free(tiny(48));
        for (int i = 0; i < 20; i++)
            free(medium(100000));
        for (volatile int i = 0; i <= 50000; i++)
            free(mixed(i == 0 ? 4 << 20 : 16));
        for (int i = 0; i < 100; i++)
            retained(5000);
    }
    return unused;
}

static void estimates(void)
{
    pthread_t thread = start_thread(estimates_thread, NULL);
    estimates_thread(NULL);
    join_thread(thread);
}

FRAME static void *zeroed(size_t size)
{
    return keep(calloc(size / 8, 8));
}

FRAME static void *from_null(void *null, size_t size)
{
    return keep(realloc(null, size));
}

FRAME static void *doubled(void *block, size_t size)
{
    return keep(realloc(block, 2 * size));
}

static void other_calls(void)
{
    for (size_t i = number_argument(); i > 0; i--) {
        free(zeroed(200));
        free(doubled(from_null(NULL, 300), 300));
    }
}

/* Each thread allocates far less than one interval in its whole life. */
static void *allocate_little(void *unused)
{
    free(medium(16384));
    return unused;
}

static void frugal_threads(void)
{
    for (size_t i = number_argument(); i > 0; i--)
        join_thread(start_thread(allocate_little, NULL));
}

/* In units of LARGE the heap goes 1, 5, 1, 3. */
static void phases(void)
{
    first(LARGE);
    usleep(20000);
    void *block = second(4 * LARGE);
    usleep(20000);
    free(block);
    usleep(20000);
    third(2 * LARGE);
}

FRAME static void *release_elsewhere(void *block)
{
    free(block);
    report("free_tid", gettid());
    return NULL;
}

static void handover(void)
{
    report("pid", getpid());
    void *block = first(LARGE + 1);
    usleep(50000);
    join_thread(start_thread(release_elsewhere, block));
    second(LARGE + 2);
}

enum {
    MILLION = 1000000,
    RELEASERS = 4
};
static void *blocks[MILLION];

static void *release_share(void *start)
{
    for (void **block = start; block < blocks + MILLION; block += RELEASERS)
        free(*block);
    return NULL;
}

static void million(void)
{
    for (int i = 0; i < MILLION; i++) {
        blocks[i] = retained(64);
        if (i % 1000 == 0)
            usleep(500);
    }
    pthread_t threads[RELEASERS];
    for (int i = 0; i < RELEASERS; i++)
        threads[i] = start_thread(release_share, blocks + i);
    for (int i = 0; i < RELEASERS; i++)
        join_thread(threads[i]);
}

#define RESIZER(name)                                 \
    FRAME static void *name(void *block, size_t size) \
    {                                                 \
        return realloc(block, size);                  \
    }

RESIZER(fails)
RESIZER(stays)
RESIZER(moves)
RESIZER(to_zero)

// NOLINTBEGIN(clang-analyzer-unix.Malloc,clang-analyzer-optin.portability.UnixAPI)
static void reallocations(void)
{
    errno = 0;
    CHECK(!fails(first(1000), SIZE_MAX / 4) && errno == ENOMEM);

    void *block = second(2000);
    CHECK(stays(block, 1990) == block);

    block = second(3000);
    third(3000);
    CHECK(keep(moves(block, 1 << 20)) != block);

    CHECK(!to_zero(second(4000), 0));
}
// NOLINTEND(clang-analyzer-unix.Malloc,clang-analyzer-optin.portability.UnixAPI)

enum {
    RACE_ROUNDS = 20000
};

static void *keep_moving(void *unused)
{
    for (int i = 0; i < RACE_ROUNDS; i++)
        free(keep(moves(first(2000), 50000)));
    return unused;
}

/* In a single arena, and with sizes past the thread caches, the address that one thread's realloc
 * gives up is the next that the other thread gets. */
static void reallocation_race(void)
{
    CHECK(mallopt(M_ARENA_MAX, 1));
    pthread_t thread = start_thread(keep_moving, NULL);
    for (int i = 0; i < RACE_ROUNDS; i++) {
        free(keep(moves(first(2000), 50000)));
        retained(2000);
    }
    join_thread(thread);
}

/* The child waits for the parent's last allocation, so that their joint peak is always the same. */
static void inheritance(void)
{
    int go[2];
    CHECK(pipe(go) == 0);
    first(LARGE);
    void *freed_by_child = second(2 * LARGE);
    pid_t child = fork();
    if (child == 0) {
        CHECK(read(go[0], &(char){0}, 1) == 1);
        free(freed_by_child);
        third(3 * LARGE);
        _exit(0);
    }
    retained(4 * LARGE);
    CHECK(write(go[1], "", 1) == 1);
    await_success(child);
    report("parent", getpid());
    report("child", child);
}

static void after_exec(void)
{
    second(2 * LARGE);
}

static void *replace_program(void *unused)
{
    execl("/proc/self/exe", "heap", "after_exec", NULL);
    return unused;
}

/* The thread takes over the id of the process. */
static void exec_from_thread(void)
{
    first(LARGE);
    join_thread(start_thread(replace_program, NULL));
    _exit(1);
}

static void exec(void)
{
    first(LARGE);
    replace_program(NULL);
    _exit(1);
}

/* Long enough for many segments, with blocks that outlive them and sizes that do not compress. */
static void long_lives(void)
{
    uint32_t random = 1;
    for (int i = 0; i < 200000; i++) {
        random = random * 1664525 + 1013904223;
        void **slot = &blocks[(random >> 8) % 500];
        free(*slot);
        *slot = (i % 3 ? first : second)(100 + (random >> 20));
        if (i % 2000 == 0) {
            retained(1000);
            burn_ms(10);
        }
        if (i == 100000)
            free(third(LARGE));
    }
    inheritance();
}

MAIN(SCENARIO(estimates), SCENARIO(other_calls), SCENARIO(frugal_threads), SCENARIO(phases),
     SCENARIO(handover), SCENARIO(million), SCENARIO(reallocations), SCENARIO(reallocation_race),
     SCENARIO(inheritance), SCENARIO(exec), SCENARIO(exec_from_thread), SCENARIO(after_exec),
     SCENARIO(long_lives))
