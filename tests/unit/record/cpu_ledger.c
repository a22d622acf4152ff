#include "fixture.h"

#define TENTHS(count) ((int64_t)(count)*FIXTURE_PERIOD_NS / 10)

static const char SAMPLED[] = "[a real stack]";

static int64_t time_under(Fixture *fixture, const char *label)
{
    cpu_ledger_end_round(&fixture->session.cpu);
    StackId stack = journal_label(&fixture->session.journal, label);
    fixture_read_back(fixture);
    int64_t total_ns = 0;
    vec_each (record, &fixture->records) {
        if (record->kind == TRACE_CPU_SAMPLE && record->cpu_sample.stack.index == stack.index)
            total_ns += (int64_t)record->cpu_sample.cpu_ns;
    }
    return total_ns;
}

static void sample(Fixture *fixture, uint32_t cpu, int64_t time_ns)
{
    cpu_ledger_sample(&fixture->session.cpu, fixture->thread, cpu,
                      journal_label(&fixture->session.journal, SAMPLED), time_ns);
}

static void run(Fixture *fixture, uint32_t cpu, int64_t time_ns)
{
    cpu_ledger_switch_out(&fixture->session.cpu, fixture->thread, time_ns);
    cpu_ledger_switch_in(&fixture->session.cpu, fixture->thread, cpu, time_ns);
}

static void ticks_without_a_sample_are_system_time(G_GNUC_UNUSED void **state)
{
    g_autoptr(Fixture) fixture = fixture_new(CPU_SOURCE_USER_CLOCK);
    run(fixture, 0, 0);
    sample(fixture, 0, TENTHS(10));
    sample(fixture, 0, TENTHS(50));
    cpu_ledger_close(&fixture->session.cpu, fixture->thread, TENTHS(54));
    assert_int_equal(time_under(fixture, SAMPLED), TENTHS(20));
    assert_int_equal(time_under(fixture, LABEL_SYSTEM), TENTHS(30));
    assert_int_equal(time_under(fixture, LABEL_UNSAMPLED), TENTHS(4));
}

static void moving_between_cpus_invents_no_system_time(G_GNUC_UNUSED void **state)
{
    g_autoptr(Fixture) fixture = fixture_new(CPU_SOURCE_USER_CLOCK);
    run(fixture, 0, 0);
    run(fixture, 1, TENTHS(9));
    run(fixture, 0, TENTHS(18));
    sample(fixture, 0, TENTHS(19));
    assert_int_equal(time_under(fixture, LABEL_SYSTEM), 0);
}

/* Cycles come at any rate: the kernel starts with a period of one. */
static void samples_of_cycles_share_the_time_really_used(G_GNUC_UNUSED void **state)
{
    g_autoptr(Fixture) fixture = fixture_new(CPU_SOURCE_CYCLES);
    run(fixture, 0, 0);
    for (int i = 1; i <= 5; i++)
        sample(fixture, 0, TENTHS(i));
    cpu_ledger_switch_out(&fixture->session.cpu, fixture->thread, TENTHS(8));
    run(fixture, 1, TENTHS(1000));
    sample(fixture, 1, TENTHS(1030));
    assert_int_equal(time_under(fixture, SAMPLED), TENTHS(38));
}

static void time_behind_a_full_ring_is_lost_and_not_system(G_GNUC_UNUSED void **state)
{
    g_autoptr(Fixture) fixture = fixture_new(CPU_SOURCE_USER_CLOCK);
    run(fixture, 0, 0);
    sample(fixture, 0, TENTHS(10));
    fixture->session.cpu.cpus.items[0].samples_lost_until_ns = TENTHS(500);
    sample(fixture, 0, TENTHS(510));
    assert_int_equal(time_under(fixture, LABEL_LOST), TENTHS(490));
    assert_int_equal(time_under(fixture, LABEL_SYSTEM), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ticks_without_a_sample_are_system_time),
        cmocka_unit_test(moving_between_cpus_invents_no_system_time),
        cmocka_unit_test(samples_of_cycles_share_the_time_really_used),
        cmocka_unit_test(time_behind_a_full_ring_is_lost_and_not_system),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
