#include "sketch.h"

#include "report/json.h"
#include "report/report.h"

static Profile *recursive_profile(void)
{
    return SKETCH({"main;f;f;f#leaf", 1}, {"main;f#2;g;f+in", 2}, {"main#2;a+f+in;leaf", 4},
                  {"main#2;a+f", 8}, {"main#2;a+f+in", 16}, {"main#3;other", 32}, {"idle;f", 0});
}

static char *report(const Profile *profile, const char *pattern, ReportOptions options)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    options.pattern = regex;
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    report_entries(profile, &options, out);
    fclose(out);
    return text;
}

static json_t *report_json(const Profile *profile, const char *pattern, ReportOptions options)
{
    options.json = true;
    g_autofree char *text = report(profile, pattern, options);
    json_t *root = json_loads(text, 0, NULL);
    assert_non_null(root);
    return root;
}

/* Takes in a value as words, without its keys and errors. */
static void flatten(json_t *value, GString *text)
{
    if (json_is_string(value))
        g_string_append_printf(text, "%s ", json_string_value(value));
    if (json_is_integer(value))
        g_string_append_printf(text, "%lld ", json_integer_value(value));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        if (!g_str_has_suffix(json_object_iter_key(at), "_error"))
            flatten(json_object_iter_value(at), text);
    }
    if (json_is_array(value)) {
        g_string_append(text, "( ");
        for (size_t i = 0; i < json_array_size(value); i++)
            flatten(json_array_get(value, i), text);
        g_string_append(text, ") ");
    }
}

static void assert_member(json_t *root, const char *key, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    flatten(json_object_get(root, key), text);
    assert_string_equal(g_strchomp(text->str), expected);
}

static void assert_entries(const char *pattern, EntryMode mode, const char *total,
                           const char *stacks)
{
    g_autoptr(Profile) profile = recursive_profile();
    json_auto_t *root = report_json(profile, pattern, (ReportOptions){.entry_mode = mode});
    assert_member(root, "total", total);
    assert_member(root, "stacks", stacks);
}

TEST(each_mode_counts_its_occurrences)
{
    assert_entries("^f$", ENTRY_EXECUTING, "9", "( 8 ( main a f ) 1 ( main f f f ) )");
    assert_entries("^f$", ENTRY_EXECUTING_BASE, "27",
                   "( 24 ( main a f ) 2 ( main f g f ) 1 ( main f f f ) )");
    assert_entries("^f$", ENTRY_OUTERMOST, "31", "( 28 ( main a f ) 3 ( main f ) )");
    assert_entries("^f$", ENTRY_REACHED, "35",
                   "( 28 ( main a f ) 3 ( main f ) 2 ( main f g f ) 1 ( main f f ) "
                   "1 ( main f f f ) )");
}

TEST(an_inlined_function_has_the_rest_of_its_chain)
{
    assert_entries("^in$", ENTRY_EXECUTING, "18", "( 16 ( main a f in ) 2 ( main f g f in ) )");
}

TEST(several_matches_count_as_one_function)
{
    assert_entries("^(a|f)$", ENTRY_OUTERMOST, "31", "( 28 ( main a ) 3 ( main f ) )");
}

TEST(the_tree_grows_towards_the_callers)
{
    g_autoptr(Profile) profile = recursive_profile();
    ReportOptions options = {.entry_mode = ENTRY_EXECUTING_BASE, .as_tree = true};
    json_auto_t *all = report_json(profile, "^f$", options);
    assert_member(all, "tree",
                  "( f 27 ( a 24 ( main 24 ( ) ) g 2 ( f 2 ( main 2 ( ) ) ) "
                  "f 1 ( f 1 ( main 1 ( ) ) ) ) )");

    options.row_count = 1;
    json_auto_t *largest = report_json(profile, "^f$", options);
    assert_member(largest, "tree", "( f 27 ( a 24 ( main 24 ( ) ) ) )");
}

TEST(a_call_counts_once_in_a_recursion)
{
    g_autoptr(Profile) profile =
        SKETCH({"[cut];f;f;f;g+in", 1}, {"[cut];f;h", 2}, {"[cut];a+f+in;h", 4}, {"[cut];f", 8});
    json_auto_t *root = report_json(profile, "^f$|cut", (ReportOptions){0});
    assert_member(root, "calls",
                  "( f /bin/demo 5 /src/demo.c 2 4 ( h 4 ) "
                  "f /bin/demo 2 /src/demo.c 1 3 ( h 2 f 1 g 1 ) )");
}

TEST(no_match_is_said)
{
    g_autoptr(Profile) profile = recursive_profile();
    json_auto_t *root = report_json(profile, "absent", (ReportOptions){.as_tree = true});
    assert_member(root, "total", "0");
    assert_member(root, "tree", "( )");
    assert_member(root, "warnings",
                  "( no function in the selected samples stacks matches 'absent' )");
}

TEST(names_stay_text)
{
    g_autoptr(Profile) profile = SKETCH({"main;f\x1b\xff;g\x1b", 1});
    for (int as_tree = 0; as_tree < 2; as_tree++) {
        ReportOptions options = {.as_tree = as_tree, .with_calls = true};
        g_autofree char *text = report(profile, "^f", options);
        assert_null(strpbrk(text, "\x1b\xff"));
        json_decref(report_json(profile, "^f", options));
    }
}

/* Quadratic work would take minutes. */
TEST(deep_recursion_is_cheap)
{
    g_autoptr(GString) stack = g_string_new("main");
    for (int i = 0; i < 200000; i++)
        g_string_append(stack, ";f");
    g_autoptr(Profile) profile = SKETCH({stack->str, 1});
    for (int as_tree = 0; as_tree < 2; as_tree++) {
        ReportOptions options = {.entry_mode = ENTRY_REACHED,
                                 .as_tree = as_tree,
                                 .with_calls = true,
                                 .row_count = REPORT_DEFAULT_COUNT};
        g_autofree char *text = report(profile, "^f$", options);
        assert_contains(text, "199,990 more paths hidden");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_mode_counts_its_occurrences),
        cmocka_unit_test(an_inlined_function_has_the_rest_of_its_chain),
        cmocka_unit_test(several_matches_count_as_one_function),
        cmocka_unit_test(the_tree_grows_towards_the_callers),
        cmocka_unit_test(a_call_counts_once_in_a_recursion),
        cmocka_unit_test(no_match_is_said),
        cmocka_unit_test(names_stay_text),
        cmocka_unit_test(deep_recursion_is_cheap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
