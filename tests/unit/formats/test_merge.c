#include "../base/testing.h"

#include "model/profile_merge.h"
#include "model/profile_values.h"

/* `types` is like "samples/count cpu/ms". Its two locations are in a program loaded at `start`. */
static Profile *make(const char *types, uint64_t start)
{
    Profile *profile = profile_new();
    g_auto(GStrv) words = g_strsplit_set(types, "/ ", 0);
    for (char **word = words; *word; word += 2) {
        ValueType type = {profile_add_text(profile, word[0]), profile_add_text(profile, word[1])};
        vec_push(&profile->types, type);
    }
    MappingId program =
        profile_add_mapping(profile, (Mapping){profile_add_text(profile, "app"), .start = start,
                                               .limit = start + 4096});
    for (uint32_t i = 0; i < 2; i++) {
        vec_push(&profile->locations, (Location){.address = start + 16 + i, .mapping = program});
        vec_push(&profile->stacks, (LocationId){i});
    }
    profile->duration_ns = 10;
    return profile;
}

/* Every type gets the same value. */
static void add(Profile *profile, uint32_t location, int64_t pid, int64_t value, double variance)
{
    vec_push(&profile->samples, (Sample){{location, 1}, {(uint32_t)profile->labels.count, 1}});
    vec_push(&profile->labels, (Label){profile_add_text(profile, "pid"), .number = pid});
    for (size_t i = 0; i < profile->types.count; i++)
        vec_push(&profile->values, (Estimate){value, variance});
}

static Profile *sum_of(Profile *a, Profile *b, ProfileTerm term, GError **error)
{
    g_autoptr(ProfileSum) sum = profile_sum_new();
    assert_true(profile_sum_add(sum, a, (ProfileTerm){.omits_ids = term.omits_ids}, NULL));
    return profile_sum_add(sum, b, term, error) ? profile_sum_finish(sum) : NULL;
}

TEST(equal_samples_add_up_wherever_the_program_was_loaded)
{
    g_autoptr(Profile) a = make("cpu/ms", 0x1000), b = make("cpu/ms", 0x9000);
    add(a, 1, 1, 5, 2);
    add(b, 1, 1, 6, 3);
    add(b, 1, 2, 7, 0);
    add(b, 0, 1, 0, 0);
    g_autoptr(Profile) sum = sum_of(a, b, (ProfileTerm){0}, NULL);
    assert_int_equal(sum->samples.count, 2);
    assert_true(sum->values.items[0].value == 11 && sum->values.items[0].variance == 5);
    assert_int_equal(sum->locations.items[sum->stacks.items[1].index].address, 0x1011);
    assert_true(sum->mappings.count == 1 && sum->duration_ns == 20);
}

TEST(common_types_remain_in_the_finer_unit)
{
    g_autoptr(Profile) a = make("samples/count cpu/milliseconds", 0), b = make("cpu/us x/count", 0);
    add(a, 0, 1, 2, 1);
    add(b, 0, 1, 30, 4);
    g_autoptr(Profile) sum = sum_of(a, b, (ProfileTerm){0}, NULL);
    assert_int_equal(sum->types.count, 1);
    assert_string_equal(profile_text(sum, sum->types.items[0].unit), "us");
    assert_true(sum->values.items[0].value == 2030 && sum->values.items[0].variance == 1000004);
}

TEST(unlike_profiles_are_refused)
{
    const char *const CASES[][2] = {{"space/bytes", "none in common"}, {"cpu/bytes", "'bytes'"}};
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Profile) a = make("cpu/ms", 0), b = make(CASES[i][0], 0);
        g_autoptr(GError) error = NULL;
        assert_null(sum_of(a, b, (ProfileTerm){0}, &error));
        assert_contains(error->message, CASES[i][1]);
    }
}

TEST(a_difference_keeps_its_uncertainty)
{
    g_autoptr(Profile) a = make("cpu/ms", 0), b = make("cpu/ms", 0);
    add(a, 0, 1, 5, 0);
    add(b, 0, 2, 5, 0);
    add(a, 1, 1, 8, 2);
    add(b, 1, 2, 8, 3);
    g_autoptr(Profile) less =
        sum_of(a, b, (ProfileTerm){.is_negated = true, .omits_ids = true}, NULL);
    assert_int_equal(less->samples.count, 1);
    assert_true(less->values.items[0].value == 0 && less->values.items[0].variance == 5);

    add(a, 0, 1, 100, 0);
    g_autoptr(Profile) diff =
        sum_of(a, b, (ProfileTerm){.is_negated = true, .is_diff_base = true}, NULL);
    assert_int_equal(profile_whole(diff).value, 13);
    assert_int_equal(profile_total(diff).value, 100);
}

TEST(normalizing_scales_to_the_base)
{
    g_autoptr(Profile) a = make("cpu/ms", 0), base = make("cpu/ms", 0);
    add(a, 0, 1, 10, 8);
    add(a, 1, 1, 30, 0);
    add(base, 0, 1, 20, 0);
    profile_normalize(a, base);
    assert_true(a->values.items[0].value == 5 && a->values.items[0].variance == 2);
    assert_int_equal(a->values.items[1].value, 15);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_samples_add_up_wherever_the_program_was_loaded),
        cmocka_unit_test(common_types_remain_in_the_finer_unit),
        cmocka_unit_test(unlike_profiles_are_refused),
        cmocka_unit_test(a_difference_keeps_its_uncertainty),
        cmocka_unit_test(normalizing_scales_to_the_base),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
