#include "fixture.h"

#include "record/merge.h"

enum {
    SOURCES = 7,
    END_NS = 10000
};

typedef struct {
    Source source;
    int64_t step_ns;
} Metronome;

static int64_t last_ns, handled;

static void tick(Source *source, int64_t until_ns)
{
    do {
        assert_true(source->next_ns >= last_ns);
        last_ns = source->next_ns;
        handled++;
        source->next_ns += ((Metronome *)source)->step_ns;
    } while (source->next_ns <= until_ns);
}

static void handles_all_before_each_horizon_in_order(G_GNUC_UNUSED void **state)
{
    Metronome tickers[SOURCES];
    for (int i = 0; i < SOURCES; i++)
        tickers[i] = (Metronome){{0, tick}, 1 + 3 * i};

    Merge merge = {0};
    for (int64_t horizon_ns = 1; horizon_ns < END_NS; horizon_ns += 37) {
        int64_t expected = 0;
        for (int i = 0; i < SOURCES; i++) {
            merge_add(&merge, &tickers[i].source);
            expected += (horizon_ns - 1) / tickers[i].step_ns + 1;
        }
        merge_run(&merge, horizon_ns);
        assert_int_equal(handled, expected);
    }
    merge_clear(&merge);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(handles_all_before_each_horizon_in_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
