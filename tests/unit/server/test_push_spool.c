#include "../base/testing.h"

#include "base/units.h"
#include "server/push_spool.h"

#include <semaphore.h>

/* A server that takes nothing until it is let, and notes the first letter of each request. */
static struct {
    sem_t has_arrived;
    sem_t may_pass;
    char seen[32];
    atomic_int told_count;
} server;

static PushAnswer post(G_GNUC_UNUSED void *context, const char *json)
{
    server.seen[strlen(server.seen)] = *json;
    sem_post(&server.has_arrived);
    sem_wait(&server.may_pass);
    sem_post(&server.may_pass);
    return (PushAnswer){.outcome = PUSH_TAKEN};
}

static void tell(G_GNUC_UNUSED const char *message)
{
    server.told_count++;
}

static void add(PushSpool *spool, char letter, size_t size, int64_t age_seconds)
{
    g_autofree char *json = g_strnfill(size - 1, letter);
    push_spool_add(spool, (PushPlace){letter, 0},
                   g_get_real_time() * NS_PER_US - age_seconds * NS_PER_SECOND, json);
}

static void the_oldest_make_room_and_the_stale_are_not_sent(G_GNUC_UNUSED void **state)
{
    static PushLedger ledger = {.settled = {'a', 0}};
    sem_init(&server.has_arrived, false, 0);
    sem_init(&server.may_pass, false, 0);
    PushSpool *spool = push_spool_start((PushOutlet){post, NULL, tell}, &ledger);

    add(spool, 'a', 10, 0);
    add(spool, 'b', 10, 0);
    sem_wait(&server.has_arrived);
    for (const char *letter = "cdefg"; *letter; letter++)
        add(spool, *letter, PUSH_SPOOL_BYTES / 4, 0);
    add(spool, 'h', 10, 3600);
    add(spool, 'i', 10, 3599);
    add(spool, 'j', 10, 1800);
    sem_post(&server.may_pass);
    push_spool_drain(spool);

    assert_string_equal(server.seen, "befgj");
    assert_int_equal(ledger.counts[PUSH_FATE_SENT], 5);
    assert_int_equal(ledger.counts[PUSH_FATE_NO_ROOM], 2);
    assert_int_equal(ledger.counts[PUSH_FATE_TOO_OLD], 2);
    assert_int_equal(ledger.settled.interval_end_ns, 'j');
    assert_int_equal(server.told_count, 2);
}

/* Fails 'a' for ever, and 'b' a dozen times in a way that is not its fault. A negative Retry-After
 * cancels the back-off. */
static PushAnswer post_to_failing(void *context, const char *json)
{
    int *attempts = context;
    int attempt = ++attempts[*json - 'a'];
    return (PushAnswer){*json == 'b' && attempt > 12 ? PUSH_TAKEN : PUSH_UNAVAILABLE,
                        .may_be_its_fault = *json == 'a', .retry_after_ns = -60 * NS_PER_SECOND};
}

static void only_a_suspect_is_dropped_after_ten_attempts(G_GNUC_UNUSED void **state)
{
    static PushLedger ledger;
    static int attempts[2];
    server.told_count = 0;
    PushSpool *spool = push_spool_start((PushOutlet){post_to_failing, attempts, tell}, &ledger);
    add(spool, 'a', 10, 0);
    add(spool, 'b', 10, 0);
    push_spool_drain(spool);

    assert_int_equal(attempts[0], 10);
    assert_int_equal(attempts[1], 13);
    assert_int_equal(ledger.counts[PUSH_FATE_REFUSED], 1);
    assert_int_equal(ledger.counts[PUSH_FATE_SENT], 1);
    assert_int_equal(server.told_count, 3); /* that it fails, refuses, and is back */
    assert_int_equal(ledger.told, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_oldest_make_room_and_the_stale_are_not_sent),
        cmocka_unit_test(only_a_suspect_is_dropped_after_ten_attempts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
