/* Waits that a futex alone makes hard to tell apart. */
#include "common.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>

enum {
    MOST_SIGNALS = 6,
    TAKERS = 4,
};

static struct timespec in_an_hour(void)
{
    return (struct timespec){.tv_sec = time(NULL) + 3600};
}

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t came;
    int has_deadline;
    int wanted;
    int begun;
} Mailbox;

FRAME static void rest_on_condition(Mailbox *box)
{
    struct timespec deadline = in_an_hour();
    CHECK(box->has_deadline ? pthread_cond_timedwait(&box->came, &box->lock, &deadline) == 0
                            : pthread_cond_wait(&box->came, &box->lock) == 0);
}

static void *read_mail(void *mailbox)
{
    Mailbox *box = mailbox;
    CHECK(pthread_mutex_lock(&box->lock) == 0);
    while (box->begun++ < box->wanted)
        CHECK(pthread_cond_wait(&box->came, &box->lock) == 0);
    rest_on_condition(box);
    return NULL;
}

/* Each signal finds the reader waiting, and so moves the condition's counters on. */
static void send_mail(Mailbox *box)
{
    start_thread(read_mail, box);
    for (int sent = 0; sent < box->wanted; usleep(100)) {
        CHECK(pthread_mutex_lock(&box->lock) == 0);
        int is_awaited = box->begun > sent;
        CHECK(pthread_mutex_unlock(&box->lock) == 0);
        if (is_awaited)
            CHECK(pthread_cond_signal(&box->came) == 0);
        sent += is_awaited;
    }
}

FRAME static void *rest_on_counter(void *unused)
{
    static uint32_t counter[4] = {2};
    syscall(SYS_futex, counter, FUTEX_WAIT_PRIVATE, 2, &(struct timespec){.tv_sec = 3600});
    return unused;
}

static pthread_barrier_t pair;

FRAME static void *rest_on_barrier(void *unused)
{
    pthread_barrier_wait(&pair);
    pthread_barrier_wait(&pair);
    return unused;
}

static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t being_read = PTHREAD_RWLOCK_INITIALIZER;

FRAME static void *lock_with_deadline(void *unused)
{
    struct timespec deadline = in_an_hour();
    CHECK(pthread_mutex_timedlock(&held, &deadline) == 0);
    return unused;
}

FRAME static void *lock_behind_reader(void *unused)
{
    CHECK(pthread_rwlock_wrlock(&being_read) == 0);
    return unused;
}

/* No thread gets any further until the input ends. */
FRAME static void standstill(void)
{
    static Mailbox boxes[2 * (MOST_SIGNALS + 1)];
    for (int i = 0; i < (int)COUNT_OF(boxes); i++) {
        boxes[i] = (Mailbox){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, i % 2, i / 2, 0};
        send_mail(&boxes[i]);
    }
    start_thread(rest_on_counter, NULL);
    CHECK(pthread_barrier_init(&pair, NULL, 2) == 0);
    start_thread(rest_on_barrier, NULL);
    pthread_barrier_wait(&pair);

    CHECK(pthread_mutex_lock(&held) == 0 && pthread_rwlock_rdlock(&being_read) == 0);
    start_thread(lock_with_deadline, NULL);
    start_thread(lock_behind_reader, NULL);
    report("conditions", COUNT_OF(boxes));
    await_end_of_input();
}

FRAME static void *take_turns(void *unused)
{
    for (;;) {
        CHECK(pthread_mutex_lock(&held) == 0);
        CHECK(usleep(1000) == 0);
        CHECK(pthread_mutex_unlock(&held) == 0);
        sched_yield();
    }
    return unused;
}

/* Every thread is a holder, and waits for the same mutex most of the time. */
FRAME static void turns(void)
{
    for (int i = 0; i < TAKERS; i++)
        start_thread(take_turns, NULL);
    report("takers", TAKERS);
    await_end_of_input();
}

MAIN(SCENARIO(standstill), SCENARIO(turns))
