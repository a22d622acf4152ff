/* Reports its pid, then obeys lines of the form "COMMAND NUMBER" and answers each when it is done.
 * At the end of its input it exits with 7. */
#include "common.h"

#include <signal.h>
#include <stdatomic.h>

static uint64_t random_state = 1;

static uint64_t next_random(void)
{
    random_state ^= random_state << 13;
    random_state ^= random_state >> 7;
    random_state ^= random_state << 17;
    return random_state;
}

FRAME static long hold(long count)
{
    for (long i = 0; i < count; i++)
        keep(malloc(LARGE));
    return count;
}

/* The sizes vary, so that the trace does not compress to nothing. */
FRAME static long churn(long count)
{
    for (long i = 0; i < count; i++)
        free(keep(malloc(100 + next_random() % 900)));
    return count;
}

static void *lent[1000];

FRAME static long borrow(long count)
{
    for (long i = 0; i < count; i++)
        lent[i] = keep(malloc(1000));
    return count;
}

static long give_back(long count)
{
    for (long i = 0; i < count; i++)
        free(lent[i]);
    return count;
}

FRAME static long burn(long ms)
{
    return burn_ms((int)ms);
}

static atomic_long signals_seen;

static void count_signal(int number)
{
    (void)number;
    signals_seen++;
}

static long catch_signal(long number)
{
    struct sigaction action = {.sa_handler = count_signal, .sa_flags = SA_RESTART};
    return sigaction((int)number, &action, NULL);
}

/* Waits for the first signal, and long enough for a second copy to arrive. */
static long count_signals(long grace_ms)
{
    while (!signals_seen)
        usleep(1000);
    for (long i = 0; i < grace_ms; i++)
        usleep(1000);
    return signals_seen;
}

/* Overwrites the memory that it shares with the recorder, as a stray pointer might: all of it if
 * the seed is odd, and otherwise only what follows the header. Returns how many mappings it found.
 */
static long scribble(long seed)
{
    FILE *maps = keep(fopen("/proc/self/maps", "r"));
    uint64_t *start = NULL, *end = NULL;
    long found = 0;
    for (char line[512]; fgets(line, sizeof line, maps);) {
        if (strstr(line, "/memfd:sonde")) {
            char *rest;
            start = (uint64_t *)strtoul(line, &rest, 16);
            end = (uint64_t *)strtoul(rest + 1, NULL, 16);
            found++;
        }
    }
    fclose(maps);
    if (!start)
        return 0;
    random_state += (uint64_t)seed;
    churn(20000);
    for (uint64_t *word = start + (seed % 2 ? 0 : (64 << 10) / sizeof *word); word < end; word++)
        *word = next_random() >> next_random() % 64;
    return found;
}

static long call_exit(long status)
{
    exit((int)status);
}

static long call_quick_exit(long status)
{
    _exit((int)status);
}

static long call_abort(long unused)
{
    (void)unused;
    abort();
}

static long crash(long address)
{
    return *(volatile long *)address;
}

static long send_itself(long number)
{
    return raise((int)number);
}

static const Command COMMANDS[] = {
    {"hold", hold},           {"churn", churn},
    {"borrow", borrow},       {"return", give_back},
    {"burn", burn},           {"catch", catch_signal},
    {"count", count_signals}, {"scribble", scribble},
    {"exit", call_exit},      {"_exit", call_quick_exit},
    {"abort", call_abort},    {"crash", crash},
    {"raise", send_itself},
};

int main(void)
{
    report("pid", getpid());
    long number = 0;
    for (const Command *command; (command = read_command(COMMANDS, COUNT_OF(COMMANDS), &number));)
        report(command->name, command->run(number));
    return 7;
}
