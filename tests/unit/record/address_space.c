#include "fixture.h"

static void agrees_with_a_page_table(G_GNUC_UNUSED void **state)
{
    enum {
        PAGES = 200,
        PAGE = 4096
    };
    uint64_t truth[PAGES] = {0};
    AddressSpace space = {0};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (uint64_t bias = 1; bias <= 2000; bias++) {
        uint64_t first = (uint64_t)g_rand_int_range(random, 0, PAGES - 20);
        uint64_t end = first + (uint64_t)g_rand_int_range(random, 1, 20);
        uint32_t version = space.version;
        address_space_map(&space, (Mapping){first * PAGE, end * PAGE, .bias = bias});
        assert_int_not_equal(space.version, version);
        while (first < end)
            truth[first++] = bias;

        for (uint64_t address = 0; address < PAGES * PAGE; address += PAGE / 2) {
            const Mapping *mapping = address_space_find(&space, address);
            assert_int_equal(mapping ? mapping->bias : 0, truth[address / PAGE]);
        }
    }
    address_space_clear(&space);
}

static void the_same_mapping_again_keeps_cached_rules(G_GNUC_UNUSED void **state)
{
    AddressSpace space = {0};
    address_space_map(&space, (Mapping){.start = 0x1000, .end = 0x9000});
    uint32_t version = space.version;
    address_space_map(&space, (Mapping){.start = 0x2000, .end = 0x3000});
    assert_int_equal(space.version, version);
    address_space_clear(&space);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_a_page_table),
        cmocka_unit_test(the_same_mapping_again_keeps_cached_rules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
