/* Frees and allocates small blocks as fast as it can, and measures itself.
 *
 * Usage: churn THREADS PAIRS_PER_THREAD
 * Prints JSON: the threads' mean wall time per malloc/free pair, and the process's peak RSS. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    MAX_THREADS = 256,
    LIVE_BLOCKS = 64,
    SIZE_STEP_BYTES = 16,
    SIZE_STEPS = 16,
};

typedef struct {
    pthread_t thread;
    long pairs;
    double elapsed_ns;
} Worker;

/* Threads start together and end together, so that the peak has all of them in it. */
static pthread_barrier_t barrier;

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void *churn(void *argument)
{
    Worker *worker = argument;
    size_t pairs = (size_t)worker->pairs;
    void *volatile blocks[LIVE_BLOCKS] = {0}; /* volatile, or the compiler may drop the calls */

    pthread_barrier_wait(&barrier);
    double start_ns = now_ns();
    for (size_t i = 0; i < pairs; i++) {
        free(blocks[i % LIVE_BLOCKS]);
        blocks[i % LIVE_BLOCKS] = malloc((i % SIZE_STEPS + 1) * SIZE_STEP_BYTES);
    }
    worker->elapsed_ns = now_ns() - start_ns;
    pthread_barrier_wait(&barrier);

    for (size_t i = 0; i < LIVE_BLOCKS; i++)
        free(blocks[i]);
    return NULL;
}

/* getrusage would also count what the process held before its exec. */
static long peak_rss_bytes(void)
{
    static const char key[] = "VmHWM:";
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        return -1;
    long bytes = -1;
    char line[256];
    while (fgets(line, sizeof line, status)) {
        if (strncmp(line, key, strlen(key)) == 0)
            bytes = strtol(line + strlen(key), NULL, 10) * 1024;
    }
    fclose(status);
    return bytes;
}

int main(int argc, char **argv)
{
    long threads = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
    long pairs = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (threads < 1 || threads > MAX_THREADS || pairs < 1) {
        fputs("usage: churn THREADS PAIRS_PER_THREAD\n", stderr);
        return 2;
    }

    static Worker workers[MAX_THREADS];
    pthread_barrier_init(&barrier, NULL, (unsigned)threads);
    for (long i = 0; i < threads; i++) {
        workers[i].pairs = pairs;
        if (pthread_create(&workers[i].thread, NULL, churn, &workers[i]) != 0) {
            fputs("churn: cannot start a thread\n", stderr);
            return 1;
        }
    }

    double elapsed_ns = 0;
    for (long i = 0; i < threads; i++) {
        pthread_join(workers[i].thread, NULL);
        elapsed_ns += workers[i].elapsed_ns;
    }

    long rss_bytes = peak_rss_bytes();
    if (rss_bytes < 0) {
        fputs("churn: cannot read VmHWM from /proc/self/status\n", stderr);
        return 1;
    }
    printf("{\"pair_ns\": %.3f, \"peak_rss_bytes\": %ld}\n", elapsed_ns / (double)(threads * pairs),
           rss_bytes);
    return 0;
}
