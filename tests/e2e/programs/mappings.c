/* Maps memory in known amounts and touches all of it, so that what is resident is what is mapped.
 */
#include "common.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>

#define PAGE ((size_t)4096)
#define WRITABLE (PROT_READ | PROT_WRITE)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

NO_FRAME char *touch(void *memory, size_t size)
{
    CHECK(memory != MAP_FAILED);
    return memset(memory, 1, size);
}

/* Defines a function that maps so many pages. */
#define MAPPER(name, flags)                                                         \
    FRAME static char *name(void *at, size_t pages, int fd)                         \
    {                                                                               \
        return touch(mmap(at, pages * PAGE, WRITABLE, flags, fd, 0), pages * PAGE); \
    }

MAPPER(last_step, ANONYMOUS)
MAPPER(holed, ANONYMOUS)
MAPPER(covered, ANONYMOUS)
MAPPER(cover, ANONYMOUS | MAP_FIXED)
MAPPER(gone, ANONYMOUS)
MAPPER(target, ANONYMOUS)
MAPPER(left_behind, ANONYMOUS)
MAPPER(survivor, ANONYMOUS)
MAPPER(zeroes, MAP_PRIVATE)
MAPPER(shared, MAP_SHARED)
MAPPER(inherited, ANONYMOUS)
MAPPER(in_child, ANONYMOUS)
MAPPER(after_vfork, ANONYMOUS)

#define REMAPPER(name, flags)                                                               \
    FRAME static char *name(void *old, size_t old_pages, size_t pages, void *to)            \
    {                                                                                       \
        return touch(mremap(old, old_pages * PAGE, pages * PAGE, flags, to), pages * PAGE); \
    }

REMAPPER(grown, MREMAP_MAYMOVE)
REMAPPER(shrunk, 0)
REMAPPER(placed, MREMAP_MAYMOVE | MREMAP_FIXED)
REMAPPER(moved_out, MREMAP_MAYMOVE | MREMAP_DONTUNMAP)
REMAPPER(twinned, MREMAP_MAYMOVE)

FRAME static void odd_length(void)
{
    touch(mmap64(NULL, 2 * PAGE + 1, WRITABLE, ANONYMOUS, -1, 0), 3 * PAGE);
}

FRAME static void by_sbrk(void)
{
    CHECK((uintptr_t)sbrk(0) % PAGE == 0);
    touch(sbrk(30 * PAGE), 30 * PAGE);
    CHECK(sbrk(-10 * (intptr_t)PAGE) != (void *)-1);
}

FRAME static void by_brk(void)
{
    char *start = sbrk(0);
    CHECK(brk(start + 9 * PAGE) == 0 && brk(start + 7 * PAGE) == 0);
    touch(start, 7 * PAGE);
}

static void fail_in_every_way(char *memory)
{
    CHECK(munmap(memory + 1, PAGE) == -1 && errno == EINVAL);
    CHECK(mremap(memory, PAGE, 2 * PAGE, 0) == MAP_FAILED && errno == ENOMEM);
    CHECK(mmap(memory, PAGE, WRITABLE, ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED &&
          errno == EEXIST);
    CHECK(sbrk(INTPTR_MAX / 2) == (void *)-1 && errno == ENOMEM);
}

/* The recorder has seen all that came before once it shows this page. */
static void finish(void)
{
    last_step(NULL, 1, -1);
    report("ready", getpid());
    await_end_of_input();
}

static void calls(void)
{
    char *memory = holed(NULL, 100, -1);
    CHECK(munmap(memory, 10 * PAGE) == 0 && munmap(memory + 40 * PAGE, 19 * PAGE + 1) == 0 &&
          munmap(memory + 95 * PAGE, 5 * PAGE) == 0);
    cover(covered(NULL, 50, -1) + 5 * PAGE, 8, -1);
    CHECK(munmap(gone(NULL, 64, -1), 64 * PAGE) == 0);
    odd_length();

    grown(gone(NULL, 10, -1), 10, 300, NULL);
    shrunk(gone(NULL, 40, -1), 40, 11, NULL);
    placed(gone(NULL, 6, -1), 6, 6, target(NULL, 20, -1) + PAGE);
    memory = left_behind(NULL, 13, -1);
    moved_out(memory, 13, 13, NULL);
    touch(memory, 13 * PAGE);

    int fd = memfd_create("shared", 0);
    CHECK(ftruncate(fd, 17 * PAGE) == 0);
    twinned(shared(NULL, 17, fd), 0, 5, NULL);
    fd = open("/dev/zero", O_RDWR);
    errno = EDOM;
    zeroes(NULL, 19, fd);
    CHECK(errno == EDOM);

    by_sbrk();
    by_brk();
    fail_in_every_way(survivor(NULL, 4, -1));

    /* The allocator has to map for these. */
    for (int i = 0; i < 3; i++)
        touch(keep(malloc(LARGE)), LARGE);
    finish();
}

static void small_blocks(void)
{
    for (int i = 0; i < 20000; i++)
        touch(keep(malloc(65)), 65);
    finish();
}

static void forks(void)
{
    char *memory = inherited(NULL, 21, -1);
    int unmapped[2];
    CHECK(pipe(unmapped) == 0);
    pid_t child = fork();
    if (child == 0) {
        CHECK(read(unmapped[0], &(char){0}, 1) == 1);
        CHECK(munmap(memory, PAGE) == 0);
        in_child(NULL, 9, -1);
        finish();
        _exit(0);
    }
    CHECK(munmap(memory, 21 * PAGE) == 0);
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    pid_t borrower = vfork();
    if (borrower == 0) {
        after_vfork(NULL, 3, -1);
        _exit(0);
    }
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    await_success(borrower);
    CHECK(write(unmapped[1], "", 1) == 1);
    await_success(child);
}

static void on_alarm(__attribute__((unused)) int signal_number)
{
    CHECK(munmap(gone(NULL, 1, -1), PAGE) == 0);
}

/* The kernel gives each thread the addresses that the others have just unmapped. */
static void *churn(__attribute__((unused)) void *argument)
{
    for (int i = 0; i < 250; i++) {
        CHECK(munmap(gone(NULL, 1, -1), PAGE) == 0);
        survivor(NULL, 1, -1);
        grown(gone(NULL, 1, -1), 1, 2, NULL);
    }
    return NULL;
}

static void races(void)
{
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = start_thread(churn, NULL);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join_thread(threads[i]);
    finish();
}

static void signals(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    churn(NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    finish();
}

static void execs(void)
{
    gone(NULL, 500, -1);
    execl("/proc/self/exe", "mappings", "segments", NULL);
}

/* Goes on writing to the trace until it is sent a line, so that new segments begin. */
static void segments(void)
{
    survivor(NULL, 4, -1);
    report("mapped", 0);
    while (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 1) == 0) {
        for (size_t i = 1; i <= 500; i++)
            free(keep(malloc(i)));
    }
    CHECK(read(STDIN_FILENO, &(char[64]){0}, 64) > 0);
    finish();
}

/* Far more than the lanes hold. The test stops the recorder meanwhile. */
static void flood(void)
{
    report("ready", getpid());
    CHECK(getchar() != EOF);
    for (int i = 0; i < 60000; i++)
        CHECK(munmap(mmap(NULL, PAGE, PROT_NONE, ANONYMOUS, -1, 0), PAGE) == 0);
    report("done", 0);
}

MAIN(SCENARIO(calls), SCENARIO(small_blocks), SCENARIO(forks), SCENARIO(races), SCENARIO(signals),
     SCENARIO(execs), SCENARIO(segments), SCENARIO(flood), SCENARIO(finish))
