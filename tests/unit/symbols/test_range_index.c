#include "fixture.h"

#include "symbols/range_index.h"

enum {
    RANGE_COUNT = 200,
    ADDRESS_COUNT = 2000,
};

static uint32_t value_of(const Range *range)
{
    return range ? range->value : 0;
}

static void agrees_with_a_plain_array(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    RangeIndex index = {0};
    uint32_t least[ADDRESS_COUNT] = {0}, greatest[ADDRESS_COUNT] = {0};

    for (uint32_t value = 1; value <= RANGE_COUNT; value++) {
        uint32_t start = g_rand_int(random) % ADDRESS_COUNT;
        uint32_t end = start + g_rand_int(random) % (value % 10 ? 20 : 400);
        range_index_add(&index, start, end, value);
        for (uint32_t address = start; address < MIN(end, ADDRESS_COUNT); address++) {
            least[address] = least[address] ? least[address] : value;
            greatest[address] = value;
        }
        if (value % 8)
            continue;
        for (uint32_t address = 0; address < ADDRESS_COUNT; address++) {
            assert_int_equal(value_of(range_index_least(&index, address)), least[address]);
            assert_int_equal(value_of(range_index_greatest(&index, address)), greatest[address]);
        }
    }
    range_index_clear(&index);
    assert_null(range_index_least(&index, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_a_plain_array)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
