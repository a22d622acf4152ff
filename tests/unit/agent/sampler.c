#include "agent/sampler.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    INTERVAL = 4096,
    TRIALS = 400000
};

/* As a hook does it. */
static bool allocate(size_t size)
{
    uint64_t left;
    if (sampler_enter_fast(size, &left)) {
        sampler_leave_fast(left);
        return false;
    }
    SamplerPause pause = sampler_pause();
    bool is_sampled = !pause.is_nested && sampler_count(&pause, size, INTERVAL);
    sampler_resume(pause);
    return is_sampled;
}

static void each_size_is_sampled_with_its_own_probability(__attribute__((unused)) void **state)
{
    static const size_t SIZES[] = {0, 1, 16, 1000, INTERVAL, 3 * INTERVAL, 100 * INTERVAL};
    enum {
        COUNT = sizeof SIZES / sizeof *SIZES
    };
    sampler_forget();
    allocate(1);
    sampler.random = 1;
    sampler.countdown = 1;

    int hits[COUNT] = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        for (size_t i = 0; i < COUNT; i++)
            hits[i] += allocate(SIZES[i]);
    }
    for (size_t i = 0; i < COUNT; i++) {
        double p = -expm1(-(double)SIZES[i] / INTERVAL);
        assert_true(fabs(hits[i] - p * TRIALS) <= 4 * sqrt(TRIALS * p * (1 - p)));
    }
}

static void a_nested_call_leaves_the_countdown_alone(__attribute__((unused)) void **state)
{
    sampler_forget();
    allocate(1);
    sampler.countdown = 1000;
    uint64_t left = 0, random = sampler.random;
    assert_true(sampler_enter_fast(10, &left));
    assert_false(allocate(1 << 30));
    sampler_leave_fast(left);
    assert_int_equal(sampler.countdown, 990);
    assert_int_equal(sampler.random, random);
}

static void a_nested_call_creates_no_state(__attribute__((unused)) void **state)
{
    sampler_forget();
    SamplerPause pause = sampler_pause();
    assert_false(allocate(1 << 30));
    sampler_resume(pause);
    assert_false(sampler.is_armed);
    assert_true(allocate(1 << 30));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_size_is_sampled_with_its_own_probability),
        cmocka_unit_test(a_nested_call_leaves_the_countdown_alone),
        cmocka_unit_test(a_nested_call_creates_no_state),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
