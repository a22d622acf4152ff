/* Waits in known places, and reports for how long by its own clocks. No call is retried, so one
 * that returns EINTR ends the program. */
#include "common.h"

#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

enum {
    ROUND_US = 40000,
    NAP_US = 500,
    CLIENTS = 3,
    IDLE_WORKERS = 4,
};

static int rounds = 15;

NO_FRAME int64_t off_cpu_ns(void)
{
    int64_t used_ns = thread_cpu_ns();
    return clock_ns(CLOCK_MONOTONIC) - used_ns;
}

/* Adds the time that a call spends off the CPU to `total_ns`. */
#define TIMED(total_ns, succeeds)               \
    do {                                        \
        int64_t before_ns = off_cpu_ns();       \
        CHECK(succeeds);                        \
        (total_ns) += off_cpu_ns() - before_ns; \
    } while (0)

/* How long this thread has been ready to run with no CPU to run on. */
static int64_t queued_ns(void)
{
    char text[96] = "";
    int fd = open("/proc/thread-self/schedstat", O_RDONLY);
    CHECK(read(fd, text, sizeof text - 1) > 0 && close(fd) == 0);
    return strtoll(text + strcspn(text, " "), NULL, 10);
}

static void report_wait(const char *name, int64_t waited_ns, int64_t in_queue_ns)
{
    char queued[64];
    snprintf(queued, sizeof queued, "%s_queued", name);
    report(name, waited_ns);
    report(queued, in_queue_ns);
}

#define REPORT_WAIT(waited_ns) report_wait(__func__, waited_ns, queued_ns())

static void name_thread(const char *name)
{
    CHECK(pthread_setname_np(pthread_self(), name) == 0);
}

static pthread_mutex_t work_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work_came = PTHREAD_COND_INITIALIZER;
static int is_closing;

FRAME static int64_t await_work(void)
{
    int64_t waited_ns = 0;
    CHECK(pthread_mutex_lock(&work_lock) == 0);
    while (!is_closing)
        TIMED(waited_ns, pthread_cond_wait(&work_came, &work_lock) == 0);
    CHECK(pthread_mutex_unlock(&work_lock) == 0);
    return waited_ns;
}

static void close_pool(void)
{
    CHECK(pthread_mutex_lock(&work_lock) == 0);
    is_closing = 1;
    CHECK(pthread_mutex_unlock(&work_lock) == 0 && pthread_cond_broadcast(&work_came) == 0);
}

FRAME static void *idle_worker(void *unused)
{
    name_thread("idle");
    await_work();
    return unused;
}

static pthread_mutex_t index_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t round_edge;
static _Atomic int64_t clients_waited_ns, clients_queued_ns;

FRAME static void look_up(void)
{
    TIMED(clients_waited_ns, pthread_mutex_lock(&index_lock) == 0);
    CHECK(pthread_mutex_unlock(&index_lock) == 0);
}

FRAME static void *client(void *unused)
{
    name_thread("client");
    for (int i = 0; i < rounds; i++) {
        pthread_barrier_wait(&round_edge);
        look_up();
        pthread_barrier_wait(&round_edge);
    }
    clients_queued_ns += queued_ns();
    return unused;
}

FRAME static void rebuild_index(void)
{
    burn_ms(ROUND_US / 1000);
}

FRAME static void flush_index(void)
{
    CHECK(usleep(ROUND_US) == 0);
}

FRAME static void *holder(void *unused)
{
    name_thread("holder");
    report("holder_tid", gettid());
    void (*activity)(void) = strcmp(arguments[0], "flush_index") == 0 ? flush_index : rebuild_index;
    for (int i = 0; i < rounds; i++) {
        CHECK(pthread_mutex_lock(&index_lock) == 0);
        pthread_barrier_wait(&round_edge);
        activity();
        CHECK(pthread_mutex_unlock(&index_lock) == 0);
        pthread_barrier_wait(&round_edge);
    }
    report("holder_cpu", thread_cpu_ns());
    report("holder_queued", queued_ns());
    return unused;
}

/* Clients queue behind a holder, beside a pool that has nothing to do. The argument names what the
 * holder does. */
FRAME static void convoy(void)
{
    pthread_t pool[IDLE_WORKERS], clients[CLIENTS];
    CHECK(pthread_barrier_init(&round_edge, NULL, CLIENTS + 1) == 0);
    for (int i = 0; i < IDLE_WORKERS; i++)
        pool[i] = start_thread(idle_worker, NULL);
    for (int i = 0; i < CLIENTS; i++)
        clients[i] = start_thread(client, NULL);
    join_thread(start_thread(holder, NULL));
    for (int i = 0; i < CLIENTS; i++)
        join_thread(clients[i]);
    close_pool();
    for (int i = 0; i < IDLE_WORKERS; i++)
        join_thread(pool[i]);
    report_wait("look_up", clients_waited_ns, clients_queued_ns);
}

static int pipe_ends[2], socket_ends[2], polled_ends[2], fifo;

NO_FRAME int64_t read_rounds(int fd)
{
    int64_t waited_ns = 0;
    char byte;
    for (int i = 0; i < rounds; i++)
        TIMED(waited_ns, read(fd, &byte, 1) == 1);
    return waited_ns;
}

FRAME static void *on_pipe(void *unused)
{
    name_thread("reader");
    report("reader_tid", gettid());
    int64_t waited_ns = read_rounds(pipe_ends[0]);
    REPORT_WAIT(waited_ns);
    return unused;
}

FRAME static void *on_socket(void *unused)
{
    int64_t waited_ns = read_rounds(socket_ends[0]);
    REPORT_WAIT(waited_ns);
    return unused;
}

FRAME static void *on_fifo(void *unused)
{
    int64_t waited_ns = read_rounds(fifo);
    REPORT_WAIT(waited_ns);
    return unused;
}

FRAME static void *on_condition(void *unused)
{
    int64_t waited_ns = await_work();
    REPORT_WAIT(waited_ns);
    return unused;
}

/* Reports how often it has blocked by then, in the wait itself or on the way to it. The rest that
 * follows keeps whatever blocks it while it exits apart from that wait. */
FRAME static void *count_blocks(void *unused)
{
    struct rusage usage;
    on_condition(NULL);
    CHECK(getrusage(RUSAGE_THREAD, &usage) == 0);
    CHECK(usleep(5 * ROUND_US) == 0);
    report("on_condition_blocks", usage.ru_nvcsw);
    return unused;
}

/* The array makes the frame's size unknown, so that its caller is found through RBP. */
FRAME static int64_t poll_events(int epoll, int capacity)
{
    struct epoll_event events[capacity];
    int64_t waited_ns = 0;
    char byte;
    TIMED(waited_ns, epoll_wait(epoll, events, capacity, -1) == 1);
    CHECK(read(polled_ends[0], &byte, 1) == 1);
    return waited_ns;
}

/* Leaves return addresses behind, in what becomes the unused part of that array. */
FRAME static void decoy(int depth)
{
    if (depth)
        decoy(depth - 1);
}

FRAME static int64_t event_loop(int epoll)
{
    int64_t waited_ns = 0;
    for (int i = 0; i < rounds; i++) {
        decoy(100);
        waited_ns += poll_events(epoll, 16 + 8 * i);
    }
    return waited_ns;
}

FRAME static void *on_epoll(void *unused)
{
    int epoll = epoll_create1(0);
    struct epoll_event readable = {.events = EPOLLIN};
    CHECK(epoll_ctl(epoll, EPOLL_CTL_ADD, polled_ends[0], &readable) == 0);
    int64_t waited_ns = event_loop(epoll);
    REPORT_WAIT(waited_ns);
    return unused;
}

FRAME static void *on_timer(void *unused)
{
    int64_t waited_ns = 0;
    for (int i = 0; i < rounds; i++) {
        TIMED(waited_ns, usleep(ROUND_US) == 0);
        CHECK(write(pipe_ends[1], "", 1) == 1 && write(socket_ends[1], "", 1) == 1);
        CHECK(write(polled_ends[1], "", 1) == 1 && write(fifo, "", 1) == 1);
    }
    close_pool();
    REPORT_WAIT(waited_ns);
    return unused;
}

/* One thread for each kind of wait. */
FRAME static void causes(void)
{
    CHECK(pipe(pipe_ends) == 0 && pipe(polled_ends) == 0);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, socket_ends) == 0);
    CHECK(mkfifo("requests.fifo", 0600) == 0);
    fifo = open("requests.fifo", O_RDWR);
    CHECK(fifo >= 0);

    void *(*bodies[])(void *) = {on_pipe, on_socket, on_fifo, count_blocks, on_epoll, on_timer};
    pthread_t threads[COUNT_OF(bodies)];
    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        threads[i] = start_thread(bodies[i], NULL);
    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        join_thread(threads[i]);
}

FRAME static void on_disk(void)
{
    static char block[1 << 20];
    int fd = open("journal", O_WRONLY | O_CREAT, 0600);
    int64_t waited_ns = 0;
    for (int i = 0; i < 500 && waited_ns < (int64_t)rounds * ROUND_US * 1000; i++) {
        CHECK(pwrite(fd, block, sizeof block, 0) > 0);
        TIMED(waited_ns, fsync(fd) == 0);
    }
    REPORT_WAIT(waited_ns);
}

FRAME static int64_t nap(int count)
{
    int64_t waited_ns = 0;
    for (int i = 0; i < count; i++)
        TIMED(waited_ns, usleep(NAP_US) == 0);
    return waited_ns;
}

FRAME static void naps(void)
{
    int64_t waited_ns = nap(2000);
    REPORT_WAIT(waited_ns);
}

FRAME static int64_t often(void)
{
    return nap(3);
}

FRAME static int64_t seldom(void)
{
    return nap(2);
}

FRAME static void interleaved(void)
{
    int64_t often_ns = 0, seldom_ns = 0;
    for (int i = 0; i < 1000; i++) {
        often_ns += often();
        seldom_ns += seldom();
    }
    report_wait("often", often_ns, queued_ns());
    report_wait("seldom", seldom_ns, queued_ns());
}

FRAME static void *compete(void *total_ns)
{
    burn_ms(200);
    *(_Atomic int64_t *)total_ns += queued_ns();
    return NULL;
}

static void stay_on_one_cpu(void)
{
    cpu_set_t one;
    int cpu = sched_getcpu();
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
}

/* Three busy threads share one CPU. */
FRAME static void crowd(void)
{
    stay_on_one_cpu();
    _Atomic int64_t total_ns = 0;
    pthread_t first = start_thread(compete, &total_ns), second = start_thread(compete, &total_ns);
    compete(&total_ns);
    join_thread(first);
    join_thread(second);
    report("queued", total_ns);
}

/* Sleeps a few times, and is preempted many times in between. */
FRAME static void preempted(void)
{
    struct rusage usage;
    stay_on_one_cpu();
    _Atomic int64_t unused_ns = 0;
    pthread_t rival = start_thread(compete, &unused_ns);
    for (int i = 0; i < 3; i++) {
        burn_ms(50);
        CHECK(usleep(ROUND_US) == 0);
    }
    join_thread(rival);
    CHECK(getrusage(RUSAGE_THREAD, &usage) == 0);
    report("pid", getpid());
    report("blocks", usage.ru_nvcsw);
    report("preemptions", usage.ru_nivcsw);
}

FRAME static void compute(void)
{
    report("compute", burn_ms(300));
}

FRAME static void rest(const char *name, int ms)
{
    int64_t waited_ns = 0, queued_before_ns = queued_ns();
    TIMED(waited_ns, usleep(ms * 1000) == 0);
    report_wait(name, waited_ns, queued_ns() - queued_before_ns);
}

/* Work, and then one long sleep between two allocations that mark its edges. A child sleeps too. */
FRAME static void phases(void)
{
    pid_t child = fork();
    if (child == 0) {
        report("child_pid", getpid());
        rest("child_rest", 400);
        _exit(0);
    }
    report("pid", getpid());
    compute();
    keep(malloc(LARGE));
    rest("rest", 600);
    keep(malloc(LARGE));
    await_success(child);
}

/* Makes the trace grow while the other threads wait. Sizes vary, so that it compresses badly. */
FRAME static void *churn(void *unused)
{
    unsigned seed = 1;
    for (int i = 0; i < 200; i++) {
        for (int j = 0; j < 1000; j++)
            free(keep(malloc(1 + rand_r(&seed) % 1000)));
        CHECK(usleep(5000) == 0);
    }
    return unused;
}

FRAME static void causes_and_churn(void)
{
    rounds *= 2; /* segments end a few times a second at most */
    pthread_t thread = start_thread(churn, NULL);
    causes();
    join_thread(thread);
}

FRAME static void stuck(void)
{
    report("pid", getpid());
    await_end_of_input();
}

MAIN(SCENARIO(convoy), SCENARIO(causes), SCENARIO(on_disk), SCENARIO(naps), SCENARIO(interleaved),
     SCENARIO(crowd), SCENARIO(preempted), SCENARIO(phases), SCENARIO(causes_and_churn),
     SCENARIO(stuck))
