#include "sketch.h"

#include "formats/folded.h"
#include "model/pattern.h"
#include "model/profile_prune.h"
#include "model/profile_rewrite.h"
#include "model/profile_trim.h"
#include "report/scale.h"

static void assert_folded(const Profile *profile, const char *expected)
{
    g_autofree char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    folded_write(profile, &(NodeRules){0}, out);
    fclose(out);
    assert_string_equal(text, expected);
}

/* The last sample shares the stack of the first. */
static Profile *new_example(void)
{
    Profile *profile = SKETCH({"main;a+b+c;d", 1}, {"main;e;/lib/libz.so!z;e#2;d", 2},
                              {"main;f(int)@/src/f.c", 4}, {"main", 8});
    vec_last(&profile->samples)->stack = profile->samples.items[0].stack;
    return profile;
}

static void assert_filtered(StackFilter filter, const char *expected)
{
    g_autoptr(Profile) profile = new_example();
    assert_true(stack_filter_apply(&filter, scale_convert, profile, NULL));
    assert_int_equal(profile->notes.count, 0);
    assert_folded(profile, expected);
}

TEST(samples_are_chosen_by_function_source_or_module)
{
    assert_filtered((StackFilter){.focus = "^b$"}, "main;a;b;c;d 9\n");
    assert_filtered((StackFilter){.focus = "f\\.c"}, "main;f(int) 4\n");
    assert_filtered((StackFilter){.focus = "^d$", .ignore = "libz"}, "main;a;b;c;d 9\n");
}

TEST(frames_are_cut_within_inline_chains)
{
    assert_filtered((StackFilter){.hide = "^[bdf]|libz"}, "main 4\nmain;a;c 9\nmain;e;e 2\n");
    assert_filtered((StackFilter){.show = "^b$|libz"}, "b 9\nz 2\n");
    assert_filtered((StackFilter){.show_from = "^[be]$"}, "b;c;d 9\ne;z;e;d 2\n");
    assert_filtered((StackFilter){.prune_from = "^[be]$"},
                    "main;a;b 9\nmain;e;z;e 2\nmain;f(int) 4\n");
}

TEST(dropped_frames_take_their_callees_but_not_the_root)
{
    g_autoptr(Profile) profile = new_example();
    profile->drop_frames = profile_add_text(profile, "b|f|e|z");
    profile->keep_frames = profile_add_text(profile, "e");
    profile_prune(profile);
    assert_folded(profile, "main 4\nmain;a 9\nmain;e 2\n");

    g_autoptr(Profile) rooted = SKETCH({"f;f#2;main;f#3;g", 1});
    rooted->drop_frames = profile_add_text(rooted, "f");
    profile_prune(rooted);
    assert_folded(rooted, "f;f;main 1\n");
}

TEST(a_bad_drop_frames_only_makes_a_note)
{
    g_autoptr(Profile) profile = SKETCH({"main;a", 1});
    profile->drop_frames = profile_add_text(profile, "a|[");
    profile_prune(profile);
    assert_folded(profile, "main;a 1\n");
    assert_int_equal(profile->notes.count, 1);
    assert_contains(profile->notes.items[0], "drop_frames");
}

static bool matches(const char *source, const char *text)
{
    g_autoptr(Pattern) pattern = pattern_new("test", source, NULL);
    assert_non_null(pattern);
    pattern_ignore_parameters(pattern);
    return pattern_matches(pattern, text);
}

TEST(patterns_are_read_as_go_reads_them)
{
    assert_true(matches("^[\\w-.]+$", "a-b.c"));
    assert_true(matches("^\\Q\\w-\\E$", "\\w-"));
    assert_true(matches("^a.b\\p{Greek}$", "a·bλ"));
    assert_true(matches("^a.b$", "a\377b"));
    assert_false(matches("a$", "a\n"));
    assert_true(matches("^\\(anonymous namespace\\)::T::operator\\(\\)$",
                        "(anonymous namespace)::T::operator()(int) const"));
}

TEST(trimming_keeps_the_values_of_what_is_left)
{
    g_autoptr(Profile) profile = SKETCH({"main;big", 90}, {"main;big+tiny", 1}, {"main;x;y", 2},
                                        {"main;z;z;z;z", 3}, {"main;w;big", 4});
    profile_trim(profile, 0.05);
    assert_folded(profile,
                  "main;[trimmed] 5\nmain;[trimmed];big 4\nmain;big 90\nmain;big;[trimmed] 1\n");
    assert_int_equal(profile->samples.count, 4);

    g_autoptr(Profile) difference = SKETCH({"main", 95}, {"main;x", 2}, {"main;y", -3});
    profile_trim(difference, 0.05);
    assert_int_equal(profile_whole(difference).value, 100);
}

TEST(everything_can_be_given_a_name)
{
    g_autoptr(Profile) profile = SKETCH({"main;a", 1}, {"main;b", 2}, {"main", 4});
    profile->locations.items[1].lines.count = 0;
    profile->locations.items[2] = (Location){.address = 0xbeef, .mapping = MAPPING_NONE};
    vec_last(&profile->samples)->stack.count = 0;
    profile_name_everything(profile);
    assert_folded(profile, "[no stack] 4\nmain;0xbeef 2\nmain;demo+0x2 1\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_are_chosen_by_function_source_or_module),
        cmocka_unit_test(frames_are_cut_within_inline_chains),
        cmocka_unit_test(dropped_frames_take_their_callees_but_not_the_root),
        cmocka_unit_test(a_bad_drop_frames_only_makes_a_note),
        cmocka_unit_test(patterns_are_read_as_go_reads_them),
        cmocka_unit_test(trimming_keeps_the_values_of_what_is_left),
        cmocka_unit_test(everything_can_be_given_a_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
