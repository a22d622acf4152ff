/* What the test programs share. They report to the tests in lines of the form "name number". */
#pragma once

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* A function that keeps its own frame and name at any level of optimization. */
#ifdef __clang__
#define FRAME __attribute__((noinline, used))
#else
#define FRAME __attribute__((noipa, used))
#endif
#define NO_FRAME static inline __attribute__((always_inline))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __FILE__, __LINE__))

/* At the default interval a block of this size escapes sampling once in e^32 times, and weighs what
 * it is. Sampled and exact recordings therefore give the same figures for it. */
#define LARGE ((size_t)16 << 20)

__attribute__((noreturn)) static inline void fail(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
    _exit(99);
}

static inline void report(const char *name, int64_t value)
{
    CHECK(dprintf(STDOUT_FILENO, "%s %lld\n", name, (long long)value) > 0);
}

/* Keeps the compiler from removing an allocation, and the analyzer from calling it a leak. */
static void *volatile last_kept;
NO_FRAME void *keep(void *block)
{
    CHECK(block);
    last_kept = block;
    return block;
}

NO_FRAME int64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

NO_FRAME int64_t thread_cpu_ns(void)
{
    return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

typedef struct {
    int64_t cpu_end_ns;
    int64_t earliest_end_ns; /* by the wall clock */
} CpuBudget;

/* Reading the CPU clock lets the scheduler end a turn between two ticks. A thread that does so
 * often can miss tick after tick on a busy machine, and CPU timers fire only on ticks. So it is
 * read only once the wall clock says that the budget may be spent. */
NO_FRAME int has_budget(CpuBudget *budget)
{
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    if (now_ns >= budget->earliest_end_ns)
        budget->earliest_end_ns = now_ns + budget->cpu_end_ns - thread_cpu_ns();
    return now_ns < budget->earliest_end_ns;
}

/* Repeats a statement for so much of this thread's CPU time, looking at the clock once a batch. */
#define REPEAT_FOR_MS(ms, batch, statement)                                                     \
    for (CpuBudget budget = {thread_cpu_ns() + (ms)*INT64_C(1000000), 0}; has_budget(&budget);) \
        for (int repeat = 0; repeat < (batch); repeat++)                                        \
    statement

/* Uses the CPU in the caller's own frame, and returns how much. */
NO_FRAME int64_t burn_ms(int ms)
{
    int64_t start_ns = thread_cpu_ns();
    REPEAT_FOR_MS(ms, 500000, __asm__ volatile(""));
    return thread_cpu_ns() - start_ns;
}

static inline pthread_t start_thread(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, argument) == 0);
    return thread;
}

static inline void join_thread(pthread_t thread)
{
    CHECK(pthread_join(thread, NULL) == 0);
}

static inline void await_success(pid_t child)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK(status == 0);
}

static inline void await_end_of_input(void)
{
    char byte;
    while (read(STDIN_FILENO, &byte, 1) > 0)
        ;
}

typedef struct {
    const char *name;
    long (*run)(long);
} Command;

/* Reads up to the next line "NAME NUMBER" that names one of these. NULL at the end of the input. */
static inline const Command *read_command(const Command *commands, size_t count, long *number)
{
    for (char line[64]; fgets(line, sizeof line, stdin);) {
        char *space = (char *)keep(strchr(line, ' '));
        *space = '\0';
        *number = strtol(space + 1, NULL, 10);
        for (size_t i = 0; i < count; i++) {
            if (strcmp(line, commands[i].name) == 0)
                return &commands[i];
        }
    }
    return NULL;
}

/* A program with several scenarios runs the function that its first argument names. */
typedef struct {
    const char *name;
    void (*run)(void);
} Scenario;

#define SCENARIO(function) ((Scenario){#function, function})

__attribute__((unused)) static char **arguments; /* those after the scenario's name */

#define MAIN(...)                                                      \
    int main(int argc, char **argv)                                    \
    {                                                                  \
        const Scenario scenarios[] = {__VA_ARGS__};                    \
        for (size_t i = 0; argc > 1 && i < COUNT_OF(scenarios); i++) { \
            if (strcmp(argv[1], scenarios[i].name) == 0) {             \
                arguments = argv + 2;                                  \
                scenarios[i].run();                                    \
                return 0;                                              \
            }                                                          \
        }                                                              \
        fail("a scenario is named", __FILE__, __LINE__);               \
    }
