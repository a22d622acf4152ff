/* Fills memory in known ways, says "ready" with its pid, and waits for the end of its input. */
#include "common.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define MIB ((size_t)1 << 20)

enum {
    PAGE_BYTES = 4096,
    PIECE_BYTES = 1000,
    SURVIVOR_EVERY = 10, /* so that every page keeps one */
    SMALL_BYTES = 248,
    SMALL_COUNT = 400000,
};

NO_FRAME char *map(size_t size, int flags, int fd)
{
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}

/* Whatever the machine's policy on huge pages, exactly what is touched becomes resident. */
NO_FRAME char *in_small_pages(char *memory, size_t size)
{
    char *start = memory - (uintptr_t)memory % PAGE_BYTES;
    CHECK(madvise(start, size, MADV_NOHUGEPAGE) == 0);
    return memory;
}

/* Once a recording shows this as resident, its reading is from after all the rest. */
FRAME void last_step(void)
{
    memset(map(PAGE_BYTES, MAP_SHARED | MAP_ANONYMOUS, -1), 1, PAGE_BYTES);
}

static void be_ready(void)
{
    last_step();
    report("ready", getpid());
    await_end_of_input();
}

FRAME void leak_one(void)
{
    memset(keep(malloc(2040)), 1, 2040);
}

FRAME void reserve_untouched(void)
{
    keep(malloc(400 * MIB));
}

FRAME void *make_small(void)
{
    return memset(keep(malloc(SMALL_BYTES)), 1, SMALL_BYTES);
}

FRAME void make_pool(void)
{
    char *pool = map(256 * MIB, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    memset(in_small_pages(pool, 256 * MIB), 1, 48 * MIB);
}

/* The leak grows while the other blocks are made, if the argument says "mixed". */
FRAME void server(void)
{
    int is_mixed = arguments[0] && strcmp(arguments[0], "mixed") == 0;
    static void *small[SMALL_COUNT];
    reserve_untouched();
    make_pool();
    for (size_t i = 0; !is_mixed && i < SMALL_COUNT / 10; i++)
        leak_one();
    for (size_t i = 0; i < SMALL_COUNT; i++) {
        small[i] = make_small();
        if (is_mixed && i % 10 == 0)
            leak_one();
    }
    for (size_t i = 0; i < SMALL_COUNT; i++) {
        if (i % SURVIVOR_EVERY)
            free(small[i]);
    }
    be_ready();
}

FRAME void half_touched(void)
{
    memset(in_small_pages(keep(malloc(4 * LARGE)), 4 * LARGE), 1, 2 * LARGE);
}

/* Reading maps the kernel's page of zeroes, which is not the program's. */
FRAME void only_read(void)
{
    const volatile char *block = in_small_pages(keep(calloc(4, LARGE)), 4 * LARGE);
    for (size_t i = 0; i < 4 * LARGE; i += PAGE_BYTES)
        CHECK(!block[i]);
}

FRAME void map_file(void)
{
    int fd = open("mapped.bin", O_RDWR | O_CREAT, 0600);
    CHECK(fd >= 0 && ftruncate(fd, 12 * MIB) == 0);
    memset(map(12 * MIB, MAP_SHARED, fd), 1, 12 * MIB);
}

FRAME void map_shared(void)
{
    memset(map(20 * MIB, MAP_SHARED | MAP_ANONYMOUS, -1), 1, 20 * MIB);
}

static pthread_barrier_t filled;

/* Blocks of this size get mappings of their own from glibc, and most are not sampled. */
static void *use_stack_and_arena(void *unused)
{
    char frame[3 * MIB];
    memset(keep(frame), 1, sizeof frame);
    for (int i = 0; i < 20; i++)
        memset(keep(malloc(MIB / 5)), 1, MIB / 5);
    for (int i = 0; i < 4000; i++)
        memset(keep(malloc(PIECE_BYTES)), 1, PIECE_BYTES);
    pthread_barrier_wait(&filled);
    pause();
    return unused;
}

FRAME void kinds(void)
{
    static char table[10 * MIB];
    memset(keep(table), 1, sizeof table);
    memset((void *)syscall(SYS_mmap, NULL, 14 * MIB, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0L),
           1, 14 * MIB);
    half_touched();
    only_read();
    map_file();
    map_shared();

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 3 * MIB + MIB / 4);
    pthread_barrier_init(&filled, NULL, 3);
    for (int i = 0; i < 2; i++)
        CHECK(pthread_create(&(pthread_t){0}, &attributes, use_stack_and_arena, NULL) == 0);
    pthread_barrier_wait(&filled);
    be_ready();
}

MAIN(SCENARIO(server), SCENARIO(kinds))
