#include "scenes.h"

#include <alloca.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wvla"

#define NOINLINE __attribute__((noinline))
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static Block *volatile blocker;
static volatile size_t bytes;

static void pass(void *buffer)
{
    KEEP(buffer);
}

NOINLINE static void fixed(void)
{
    char buffer[3000];
    blocker(buffer);
    KEEP(buffer);
}

NOINLINE static void with_array(void)
{
    char buffer[bytes];
    blocker(buffer);
    KEEP(buffer);
}

NOINLINE static void with_alloca(void)
{
    char *buffer = alloca(bytes);
    blocker(buffer);
    KEEP(buffer);
}

NOINLINE static void aligned(void)
{
    _Alignas(128) char buffer[2000];
    blocker(buffer);
    KEEP(buffer);
}

NOINLINE static void aligned_with_array(void)
{
    _Alignas(64) char line[64];
    char buffer[bytes];
    KEEP(line);
    blocker(buffer);
    KEEP(buffer);
}

/* Exported, so it is called through the PLT or the GOT. */
NOINLINE void scene_exported(void)
{
    char buffer[bytes];
    blocker(buffer);
    KEEP(buffer);
}

NOINLINE static void by_tail_call(void)
{
    KEEP(0);
    with_array();
}

NOINLINE __attribute__((cold)) static void complain(void)
{
    KEEP(0);
}

NOINLINE static void with_cold_part(void)
{
    char buffer[bytes];
    KEEP(buffer);
    if (bytes > 0) {
        complain();
        blocker(buffer);
        complain();
    }
    KEEP(buffer);
}

NOINLINE static void call_back(void (*volatile callback)(void))
{
    callback();
    KEEP(0);
}

NOINLINE static void by_pointer(void)
{
    call_back(with_array);
    KEEP(0);
}

NOINLINE static void lending_array(char *volatile *lent)
{
    char buffer[bytes];
    *lent = buffer;
    blocker(buffer);
    KEEP(buffer);
    *lent = NULL;
}

/* Called by pointer, and holds the address of an array that is not its own. */
NOINLINE static void borrowing_array(void)
{
    char *volatile lent;
    lending_array(&lent);
    KEEP(0);
}

static int compare(const void *left, const void *right)
{
    return *(const char *)left - *(const char *)right;
}

/* Its own earlier calls, some of them indirect, lie in its array. */
NOINLINE static void *after_own_calls(void *unused)
{
    char letters[] = "the quick brown fox";
    qsort(letters, sizeof letters, 1, compare);
    char *buffer = alloca(bytes);
    blocker(buffer);
    KEEP(buffer);
    return unused;
}

NOINLINE static void fixed_recursion(int depth)
{
    char buffer[40];
    if (depth > 0)
        fixed_recursion(depth - 1);
    else
        blocker(buffer);
    KEEP(buffer);
}

NOINLINE static void array_recursion(int depth)
{
    char buffer[depth > 0 ? 100 : bytes];
    if (depth > 0)
        array_recursion(depth - 1);
    else
        blocker(buffer);
    KEEP(buffer);
}

/* Leaves copies of the root's return address, above words that look like other frames. */
NOINLINE static void plant_false_roots(void)
{
    void *trace[256];
    int count = backtrace(trace, 256);
    void *words[512];
    for (int i = 0; i < 512; i++)
        words[i] = i % 8 ? trace[count - 1] : trace[i / 8 % count];
    KEEP(words);
}

/* Leaves whole chains of frames behind, at every depth, that end in the function under test. */
#define SCENE(name, call)                                     \
    NOINLINE static void plant_##name(int depth)              \
    {                                                         \
        char padding[200];                                    \
        KEEP(padding);                                        \
        call;                                                 \
        if (depth > 0)                                        \
            plant_##name(depth - 1);                          \
        else                                                  \
            plant_false_roots();                              \
        call_back(with_alloca);                               \
        if (depth % 2)                                        \
            call;                                             \
        KEEP(padding);                                        \
    }                                                         \
    static void play_##name(Block *block, size_t array_bytes) \
    {                                                         \
        blocker = pass;                                       \
        bytes = 16;                                           \
        plant_##name(41);                                     \
        blocker = block;                                      \
        bytes = array_bytes;                                  \
        call;                                                 \
        KEEP(0);                                              \
    }

static void in_thread(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, after_own_calls, NULL) == 0)
        pthread_join(thread, NULL);
}

SCENE(fixed, fixed())
SCENE(array, with_array())
SCENE(alloca, with_alloca())
SCENE(aligned, aligned())
SCENE(aligned_array, aligned_with_array())
SCENE(exported, scene_exported())
SCENE(tail_call, by_tail_call())
SCENE(cold_part, with_cold_part())
SCENE(callback, by_pointer())
SCENE(lent_array, call_back(borrowing_array))
SCENE(own_calls, after_own_calls(NULL))
SCENE(thread, in_thread())
SCENE(fixed_recursion, fixed_recursion(3))
SCENE(array_recursion, array_recursion(3))

const Scene scenes[] = {
    {"fixed", play_fixed, false},
    {"array", play_array, false},
    {"alloca", play_alloca, false},
    {"aligned", play_aligned, false},
    {"aligned array", play_aligned_array, true}, /* at some alignments of the stack */
    {"exported", play_exported, false},
    {"tail call", play_tail_call, false},
    {"cold part", play_cold_part, false},
    {"callback", play_callback, false},
    {"lent array", play_lent_array, true},
    {"own calls", play_own_calls, false},
    {"thread", play_thread, false},
    {"fixed recursion", play_fixed_recursion, false},
    {"array recursion", play_array_recursion, true},
    {0},
};
