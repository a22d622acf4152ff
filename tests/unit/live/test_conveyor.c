#include "../base/testing.h"

#include "live/conveyor.h"

#include <glib.h>
#include <semaphore.h>

/* A consumer that takes nothing until it is let. */
typedef struct {
    sem_t has_arrived;
    sem_t may_pass;
    char seen[16];
} Gate;

static void pass(void *context, const void *bytes, size_t size)
{
    Gate *gate = context;
    sem_post(&gate->has_arrived);
    sem_wait(&gate->may_pass);
    strncat(gate->seen, bytes, size);
}

TEST(a_stuck_consumer_loses_the_oldest_and_holds_up_nobody)
{
    Gate gate = {0};
    sem_init(&gate.has_arrived, 0, 0);
    sem_init(&gate.may_pass, 0, 0);
    Conveyor *conveyor = conveyor_new(3, pass, &gate);
    assert_true(conveyor_offer(conveyor, "large", 5));
    sem_wait(&gate.has_arrived);

    for (const char *item = "abc"; *item; item++)
        assert_int_equal(conveyor_force(conveyor, item, 1), 0);
    assert_false(conveyor_offer(conveyor, "x", 1));
    assert_int_equal(conveyor_force(conveyor, "de", 2), 2);

    for (int i = 0; i < 3; i++)
        sem_post(&gate.may_pass);
    assert_int_equal(conveyor_finish(conveyor, CONVEYOR_FOREVER), 0);
    assert_string_equal(gate.seen, "largecde");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stuck_consumer_loses_the_oldest_and_holds_up_nobody),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
