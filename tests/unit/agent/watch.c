#include "agent/watch.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    THREADS = 4,
    BLOCKS = 100000
};

static const void *address_of(uintptr_t thread, uintptr_t block)
{
    return (const void *)(0x550000000000 + 48 * (block * THREADS + thread));
}

/* Returns how many answers were wrong. */
static void *add_and_remove(void *argument)
{
    uintptr_t thread = (uintptr_t)argument, wrong = 0;
    for (uintptr_t i = 0; i < BLOCKS; i++)
        wrong += !watch_add(address_of(thread, i), WATCH_BLOCK);
    for (uintptr_t i = 0; i < BLOCKS; i++) {
        const void *address = address_of(thread, i);
        wrong += !watch_may_have(address) || watch_has(address, WATCH_MODULE);
        wrong += !watch_remove(address, WATCH_BLOCK) || watch_has(address, WATCH_BLOCK);
    }
    return (void *)wrong;
}

static void threads_lose_nothing_and_leave_the_filter_clean(__attribute__((unused)) void **state)
{
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, add_and_remove, (void *)i);
    for (int i = 0; i < THREADS; i++) {
        void *wrong;
        pthread_join(threads[i], &wrong);
        assert_null(wrong);
    }
    for (size_t i = 0; i < sizeof watch_filter; i++)
        assert_int_equal(watch_filter[i], 0);
}

static void a_saturated_counter_never_goes_blind(__attribute__((unused)) void **state)
{
    enum {
        COLLIDING = 300
    };
    for (uintptr_t i = 1; i <= COLLIDING; i++)
        assert_true(watch_add((const void *)(i << 36), WATCH_BLOCK));
    for (uintptr_t i = 1; i <= COLLIDING; i++) {
        assert_true(watch_may_have((const void *)(i << 36)));
        assert_true(watch_remove((const void *)(i << 36), WATCH_BLOCK));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_lose_nothing_and_leave_the_filter_clean),
        cmocka_unit_test(a_saturated_counter_never_goes_blind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
