/* Allocates where a profiler's hook could deadlock or recurse. Reports how often `allocate` ran. */
#include "common.h"

#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>

static atomic_int allocations;
static atomic_int interruptions;

FRAME static void allocate(void)
{
    free(keep(malloc(200)));
    allocations++;
}

static int visit_module(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)module, (void)size, (void)unused;
    allocate();
    return 0;
}

static void *load_and_unload(void *unused)
{
    for (int i = 0; i < 100; i++) {
        CHECK(dlclose(keep(dlopen("libm.so.6", RTLD_NOW))) == 0);
        allocate();
    }
    return unused;
}

static void loader_lock(void)
{
    pthread_t thread = start_thread(load_and_unload, NULL);
    for (int i = 0; i < 300; i++)
        dl_iterate_phdr(visit_module, NULL);
    join_thread(thread);
    report("allocations", allocations);
}

static ssize_t write_to_cookie(void *cookie, const char *bytes, size_t size)
{
    (void)cookie, (void)bytes;
    allocate();
    return (ssize_t)size;
}

/* Each call allocates, or calls back, with one of libc's locks held. */
static void *use_libc(void *unused)
{
    FILE *stream = keep(fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_to_cookie}));
    for (int i = 0; i < 100; i++) {
        char name[32];
        snprintf(name, sizeof name, "NAME_%d", i);
        CHECK(setenv(name, "value", 1) == 0);
        CHECK(localtime_r(&(time_t){i}, &(struct tm){0}));
        CHECK(atexit(tzset) == 0);
        CHECK(pthread_atfork(allocate, allocate, NULL) == 0);
        CHECK(fputs(name, stream) >= 0 && fflush(NULL) == 0);
        pthread_attr_t attributes;
        CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
        pthread_attr_destroy(&attributes);
    }
    CHECK(fclose(stream) == 0);
    return unused;
}

static void libc_locks(void)
{
    join_thread(start_thread(use_libc, NULL));
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    await_success(child);
    report("allocations", allocations);
}

static pthread_key_t key;

/* It sets the key again, so that it also runs in the last round of destructors. */
static void destroy_value(void *value)
{
    allocate();
    pthread_setspecific(key, value);
}

static void *set_value(void *unused)
{
    CHECK(pthread_setspecific(key, &key) == 0);
    return unused;
}

static void tls_destructors(void)
{
    CHECK(pthread_key_create(&key, destroy_value) == 0);
    for (int i = 0; i < 200; i++)
        join_thread(start_thread(set_value, NULL));
    report("allocations", allocations);
}

FRAME static void on_alarm(int number)
{
    (void)number;
    free(keep(malloc(100))); // NOLINT(bugprone-signal-handler): the allocator allows it
    interruptions++;
}

/* Needs an allocator that is safe in signal handlers. */
static void signal_handler(void)
{
    CHECK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL) == 0);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL) == 0);
    while (interruptions < 2000 && allocations < 500000)
        allocate();
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL) == 0);
    report("allocations", allocations);
    report("interruptions", interruptions);
}

MAIN(SCENARIO(loader_lock), SCENARIO(libc_locks), SCENARIO(tls_destructors),
     SCENARIO(signal_handler))
