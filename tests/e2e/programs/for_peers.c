/* Work for other profilers to record: known allocations on two threads, then some computing. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>

#ifdef __clang__
#define OWN_FRAME __attribute__((noinline))
#else
#define OWN_FRAME __attribute__((noinline, noclone))
#endif

static void *volatile last;

OWN_FRAME static void keep_small(void)
{
    for (int i = 0; i < 20000; i++)
        last = malloc(256);
}

OWN_FRAME static void keep_large(void)
{
    for (int i = 0; i < 10; i++)
        last = calloc(1, 1 << 20);
}

OWN_FRAME static void churn(void)
{
    for (int i = 0; i < 5000; i++)
        free(last = malloc(4096));
}

static inline __attribute__((always_inline)) void compute(clock_t duration)
{
    for (clock_t end = clock() + duration; clock() < end;) {
        for (volatile int i = 0; i < 100000; i++)
            continue;
    }
}

OWN_FRAME static void *helper(void *unused)
{
    prctl(PR_SET_NAME, "pool worker 2");
    keep_small();
    compute(CLOCKS_PER_SEC / 20);
    return unused;
}

int main(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, helper, NULL) || pthread_join(thread, NULL))
        return 1;
    keep_small();
    keep_large();
    churn();
    compute(CLOCKS_PER_SEC / 20);
    return 0;
}
