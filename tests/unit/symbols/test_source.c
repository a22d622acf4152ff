#include "fixture.h"

#include "symbols/source_path.h"
#include "symbols/source_text.h"

/* Relative to the working directory, and with a "?" after a match by name alone. */
static const char *search(const char *directories, const char *prefixes, const char *file)
{
    g_auto(SourcePath) path = source_path_new(directories, prefixes);
    bool is_by_name = false;
    g_autofree char *found = source_path_search(&path, file, &is_by_name);
    g_autofree char *here = g_get_current_dir();
    return found ? text("%s%s", found + strlen(here) + 1, is_by_name ? "?" : "") : "";
}

static void the_longest_tail_wins_over_all_directories(void **state G_GNUC_UNUSED)
{
    run("mkdir -p a/net b/src/net c/src/net d/x.c");
    run("touch a/x.c a/net/x.c b/src/net/x.c c/src/net/x.c");
    assert_string_equal(search("a:b:c", NULL, "/old/src/net/x.c"), "b/src/net/x.c");
    assert_string_equal(search("c::b/", NULL, "/old/src/net/x.c"), "c/src/net/x.c");
    assert_string_equal(search("a:b", NULL, "/old/build/../src/./net/x.c"), "b/src/net/x.c");
    assert_string_equal(search("a:b", NULL, "../../net/x.c"), "a/net/x.c");
    assert_string_equal(search("d:a", NULL, "/old/subnet/x.c"), "a/x.c?");
    assert_string_equal(search("b:d", NULL, "/old/x.c"), "");
    assert_string_equal(search(NULL, NULL, "/old/b/src/net/x.c"), "b/src/net/x.c");
}

static void prefixes_are_trimmed_in_whole_names(void **state G_GNUC_UNUSED)
{
    run("mkdir -p a/old && touch a/x.c a/old/x.c");
    assert_string_equal(search("a", NULL, "/old/x.c"), "a/old/x.c");
    assert_string_equal(search("a", "/other:/old/", "/old/x.c"), "a/x.c");
    assert_string_equal(search("a", "/ol", "/old/x.c"), "a/old/x.c");
    assert_string_equal(search("a", NULL, "/proc/self/cwd/./x.c"), "a/x.c");
}

static void only_regular_files_within_the_limit_are_read(void **state G_GNUC_UNUSED)
{
    run("mkfifo fifo && truncate -s %d huge && touch empty", (SOURCE_MAX_MIB << 20) + 1);
    const char *cases[][2] = {{"fifo", "not a regular file"}, {"huge", "larger than 64 MiB"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(source_text_read(cases[i][0], &error));
        assert_contains(error->message, cases[i][1]);
    }
    g_autoptr(SourceText) empty = source_text_read("empty", NULL);
    assert_int_equal(source_text_line_count(empty), 0);
    assert_null(source_text_line(empty, 1));
}

static void a_declaration_has_the_name_unless_that_was_made_up(void **state G_GNUC_UNUSED)
{
    const struct {
        const char *source, *function;
        bool may_declare;
    } cases[] = {
        {"int parse(void)", "parse", true},
        {"\nint parse(void)", "parse", false},
        {"// NOLINT(x)\nint parse(void)", "parse", false},
        {"    return NULL;", "parse", false},
        {"Tree<Key,\n  Value>::\nerase(Key key)", "ns::Tree<a::b, c>::erase<d::e>", true},
        {"Tree<Key>::\nfind(Key key)", "ns::Tree<a::b>::erase", false},
        {"func (s *Set[T]) Add(item T) {", "example.com/x.(*Set[...]).Add", true},
        {"func (s *Set[T]) Has(item T) {", "example.com/x.(*Set[...]).Add", false},
        {"\tgo func() {", "main.serve.func1", true},
        {"    items.map(|x| x + 1)", "app::run::{{closure}}", true},
        {"    fn drop(&mut self) {", "<app::Pool as core::ops::Drop>::drop", true},
        {"TEST(Parser, Empty) {", "Parser_Empty_Test::TestBody", true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_true(g_file_set_contents("x", cases[i].source, -1, NULL));
        g_autoptr(SourceText) source = source_text_read("x", NULL);
        if (source_text_may_declare(source, 1, cases[i].function) != cases[i].may_declare)
            fail_msg("%s in '%s'", cases[i].function, cases[i].source);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(the_longest_tail_wins_over_all_directories),
        fixture_test(prefixes_are_trimmed_in_whole_names),
        fixture_test(only_regular_files_within_the_limit_are_read),
        fixture_test(a_declaration_has_the_name_unless_that_was_made_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
