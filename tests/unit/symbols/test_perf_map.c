#include "fixture.h"

#include <stdio.h>

static void append(const char *lines)
{
    FILE *file = fopen("perf.map", "a");
    assert_non_null(file);
    fputs(lines, file);
    fclose(file);
}

static void dialects(G_GNUC_UNUSED void **state)
{
    append("\xef\xbb\xbf"
           "1000 10 JS:*fib /app/main.js:1:13\n"
           "\n"
           "0x0000000000002000 0x0000000000000020 int java.lang.String.hashCode()\r\n"
           "3000 10\n"
           "junk\n"
           "4A00\t10\tpy::work\n");
    g_autoptr(Symbolizer) map = symbolizer_new_for_perf_map("perf.map");
    assert_named(map, 0xfff, "");
    assert_named(map, 0x100f, "JS:*fib /app/main.js:1:13");
    assert_named(map, 0x1010, "");
    assert_named(map, 0x201f, "int java.lang.String.hashCode()");
    assert_named(map, 0x3000, "");
    assert_string_equal(describe(map, 0x4a01, SHOW_ALL), "py::work (py::work:0) @4a00");
}

static void appears_and_grows(G_GNUC_UNUSED void **state)
{
    g_autoptr(Symbolizer) map = symbolizer_new_for_perf_map("perf.map");
    assert_named(map, 0x1000, "");
    append("1000 100 first\n1040 10 sec");
    assert_named(map, 0x1040, "first");
    append("ond\n");
    assert_named(map, 0x1040, "second");
    assert_named(map, 0x1050, "first");
    append("f00 148 third\n");
    assert_named(map, 0x1040, "third");
    assert_named(map, 0x1048, "second");
    assert_null(symbolizer_note(map));
}

static void written_anew(G_GNUC_UNUSED void **state)
{
    g_autoptr(Symbolizer) map = symbolizer_new_for_perf_map("perf.map");
    append("1000 10 old\n");
    assert_named(map, 0x1000, "old");
    run(": > perf.map");
    append("1000 10 a longer name\n");
    assert_named(map, 0x1000, "a longer name");
}

static void longer_than_a_block(G_GNUC_UNUSED void **state)
{
    append(text("10 10 %0200000d 10 tail\n", 0));
    run("seq 10000 30000 | sed 's/.*/&0 10 f&/' >> perf.map");
    g_autoptr(Symbolizer) map = symbolizer_new_for_perf_map("perf.map");
    assert_named(map, 0x1, "");
    assert_named(map, 0x10, "");
    assert_named(map, 0x100000, "f10000");
    assert_named(map, 0x300000, "f30000");
}

static void regular_files_only(G_GNUC_UNUSED void **state)
{
    append("1000 10 name\n");
    run("mkfifo fifo; ln -s perf.map link");
    const char *const paths[] = {"fifo", "link", "."};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autoptr(Symbolizer) map = symbolizer_new_for_perf_map(paths[i]);
        assert_named(map, 0x1000, "");
        assert_contains(symbolizer_note(map), "not a regular file");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(dialects),           fixture_test(appears_and_grows),
        fixture_test(written_anew),       fixture_test(longer_than_a_block),
        fixture_test(regular_files_only),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
