#include "fixture.h"

static void agrees_with_an_array(G_GNUC_UNUSED void **state)
{
    enum {
        ADDRESSES = 5000
    };
    uint64_t truth[ADDRESSES] = {0};
    LiveTable table = {0};
    g_autoptr(GRand) random = g_rand_new_with_seed(2);

    for (uint64_t serial = 1; serial < 300000; serial++) {
        size_t i = (size_t)g_rand_int_range(random, 0, ADDRESSES);
        uint64_t address = 0x7f0000000000 + 8 * i; /* dense, so that chains form */
        if (g_rand_boolean(random)) {
            LiveBlock *slot = live_table_claim(&table, address);
            assert_int_equal(slot->address ? slot->serial : 0, truth[i]);
            *slot = (LiveBlock){.address = address, .serial = serial};
            truth[i] = serial;
        } else {
            LiveBlock removed = {0};
            assert_int_equal(live_table_remove(&table, address, &removed), truth[i] != 0);
            assert_int_equal(removed.serial, truth[i]);
            truth[i] = 0;
        }
    }
    assert_in_range(table.blocks.count, 1, ADDRESSES + 1);
    live_table_clear(&table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_an_array)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
