#include "fixture.h"

#include "record/region_map.h"

enum {
    PAGES = 200,
    PAGE_BYTES = 4096
};

/* `stamps` holds the stamp of each page's region, or 0. */
static void assert_same(const RegionMap *map, const uint64_t stamps[PAGES])
{
    Regions regions = {0};
    region_map_list(map, &regions);
    uint64_t listed[PAGES] = {0}, previous_end = 0;
    vec_each (region, &regions) {
        assert_true(previous_end <= region->start && region->start < region->end);
        previous_end = region->end;
        for (uint64_t at = region->start; at < region->end; at += PAGE_BYTES)
            listed[at / PAGE_BYTES] = region->stamp;
    }
    vec_clear(&regions);
    assert_memory_equal(listed, stamps, sizeof listed);

    for (uint64_t page = 0; page < PAGES; page++) {
        const Region *region = region_map_find(map, page * PAGE_BYTES);
        assert_int_equal(region ? region->stamp : 0, stamps[page]);
    }
}

static void it_agrees_with_an_array_of_pages(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    RegionMap map = {0};
    uint64_t stamps[PAGES] = {0};
    for (uint64_t now = 100; now < 5000; now++) {
        uint64_t first = g_rand_int(random) % PAGES;
        uint64_t length = 1 + g_rand_int(random) % (now % 10 ? 8 : PAGES);
        uint64_t end = MIN(first + length, PAGES);
        uint64_t latest = now - g_rand_int(random) % 20;
        bool adds = g_rand_boolean(random);
        if (adds)
            region_map_add(&map, &(Region){first * PAGE_BYTES, end * PAGE_BYTES, .stamp = now});
        else
            region_map_remove(&map, first * PAGE_BYTES, end * PAGE_BYTES, latest);

        for (uint64_t page = first; page < end; page++)
            stamps[page] = adds ? now : stamps[page] > latest ? stamps[page] : 0;
        assert_same(&map, stamps);
    }

    RegionMap copy = region_map_copy(&map);
    region_map_clear(&map);
    assert_same(&copy, stamps);
    assert_same(&map, (uint64_t[PAGES]){0});
    region_map_clear(&copy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_agrees_with_an_array_of_pages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
