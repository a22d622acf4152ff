#include "testing.h"

#include "base/arena.h"
#include "base/cursor.h"
#include "base/interner.h"
#include "base/vec.h"

TEST(arena_memory_is_zeroed_aligned_and_stays)
{
    g_auto(Arena) arena = {0};
    uint8_t *pieces[300];
    for (size_t i = 0; i < G_N_ELEMENTS(pieces); i++) {
        pieces[i] = arena_alloc(&arena, i * i + 1);
        assert_int_equal((uintptr_t)pieces[i] % 8, 0);
        assert_int_equal(pieces[i][0] | pieces[i][i * i], 0);
        memset(pieces[i], (uint8_t)i, i * i + 1);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(pieces); i++)
        assert_true(pieces[i][0] == (uint8_t)i && pieces[i][i * i] == (uint8_t)i);
}

static int compare_ints(const void *a, const void *b)
{
    return COMPARE(*(const int *)a, *(const int *)b);
}

TEST(vec_grows_sorts_and_searches)
{
    VEC(int) numbers = {0};
    vec_sort(&numbers, compare_ints);
    assert_int_equal(vec_partition_point(&numbers, n, *n < 5), 0);

    for (int i = 1000; i > 0; i--)
        vec_push(&numbers, 2 * i);
    vec_extend_to(&numbers, 1003);
    vec_sort(&numbers, compare_ints);
    assert_int_equal(*vec_last(&numbers), 2000);
    assert_int_equal(vec_partition_point(&numbers, n, *n < 0), 0);
    assert_int_equal(vec_partition_point(&numbers, n, *n <= 0), 3);
    assert_int_equal(vec_partition_point(&numbers, n, *n < 11), 8);
    assert_int_equal(vec_partition_point(&numbers, n, *n < 9999), 1003);

    int sum = 0;
    vec_each (n, &numbers)
        sum += *n;
    assert_int_equal(sum, 1000 * 1001);
    vec_clear(&numbers);
    assert_int_equal(numbers.count, 0);
}

TEST(interner_numbers_keys_in_order_of_first_sight)
{
    g_auto(Interner) interner = {0};
    uint32_t index;
    assert_false(interner_find(&interner, "", 0, &index));
    const char *first = interner_get(&interner, interner_add_string(&interner, "first", NULL));

    for (int round = 0; round < 2; round++) {
        for (uint32_t key = 1; key <= 10000; key++) {
            bool added;
            assert_int_equal(interner_add(&interner, &key, sizeof key, &added), key);
            assert_int_equal(added, round == 0);
        }
    }
    assert_int_equal(interner_count(&interner), 10001);
    assert_ptr_equal(interner_get(&interner, 0), first);
    assert_true(interner_find(&interner, "first", 5, &index) && index == 0);
    assert_false(interner_find(&interner, "first", 6, &index));
}

TEST(cursor_reads_what_is_there)
{
    static const uint8_t BYTES[] = {1, 2, 0, 0, 0xac, 0x02, 'h', 'i', 0};
    Cursor cursor = cursor_over(BYTES, sizeof BYTES);
    assert_int_equal(cursor_u32(&cursor), 0x201);
    assert_int_equal(cursor_varint(&cursor), 300);
    assert_string_equal(cursor_string(&cursor), "hi");
    assert_false(cursor.failed || cursor_left(&cursor));
}

TEST(cursor_fails_at_the_end)
{
    uint8_t endless[11];
    memset(endless, 0x80, sizeof endless);

    Cursor cursor = cursor_over(endless, 7);
    assert_true(cursor_u64(&cursor) == 0 && cursor.failed);
    cursor = cursor_over(endless, sizeof endless);
    assert_true(cursor_varint(&cursor) == 0 && cursor.failed);
    cursor = cursor_over(endless, sizeof endless);
    assert_true(!*cursor_string(&cursor) && cursor.failed);
    cursor = cursor_over(endless, sizeof endless);
    assert_true(cursor_take(&cursor, UINT64_MAX).failed && cursor.failed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arena_memory_is_zeroed_aligned_and_stays),
        cmocka_unit_test(vec_grows_sorts_and_searches),
        cmocka_unit_test(interner_numbers_keys_in_order_of_first_sight),
        cmocka_unit_test(cursor_reads_what_is_there),
        cmocka_unit_test(cursor_fails_at_the_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
