/* However its debug data is stored, a program gets the names that it has unsplit. */
#include "fixture.h"

#include <inttypes.h>

static void build(const char *flags)
{
    run("gcc -g -O2 %s main.c other.c -o whole", flags);
}

static void split(void)
{
    run("objcopy --only-keep-debug whole program.debug;"
        "objcopy --strip-all --add-gnu-debuglink=program.debug whole program");
}

static const char *build_id_path(const char *path)
{
    const char *id = run("readelf -n %s | awk '/Build ID/ { print $3 }'", path);
    run("mkdir -p root/.build-id/%.2s", id);
    return text("root/.build-id/%.2s/%s.debug", id, id + 2);
}

static void assert_same_as_whole(const char *path)
{
    g_autoptr(Symbolizer) whole = open_symbolizer("whole");
    g_autoptr(Symbolizer) symbolizer = open_symbolizer(path);
    Extent code = {0x1000, 0x400};
    const char *expected = describe_extent(whole, code, SHOW_ALL);
    assert_contains(expected, "inner (inner:3)");
    /* Code that has no name is called after its file. */
    g_auto(GStrv) pieces = g_strsplit(expected, "whole+", -1);
    g_autofree char *renamed = g_strjoinv(text("%s+", path), pieces);
    assert_string_equal(describe_extent(symbolizer, code, SHOW_ALL), renamed);
    assert_null(symbolizer_note(symbolizer));
}

static void assert_refused(const char *name, const char *note)
{
    g_autoptr(Symbolizer) symbolizer = open_symbolizer("program");
    uint64_t start = extent_of("whole", "outer").start;
    assert_string_equal(describe(symbolizer, start, SHOW_SOURCES),
                        name ? name : text("program+0x%" PRIx64, start));
    assert_contains(symbolizer_note(symbolizer), note);
}

static void by_debuglink(G_GNUC_UNUSED void **state)
{
    build("");
    split();
    assert_same_as_whole("program");
    run("mkdir .debug; mv program.debug .debug");
    assert_same_as_whole("program");
    run("mkdir -p \"root$(pwd -P)\"; mv .debug/program.debug \"root$(pwd -P)\"");
    assert_same_as_whole("program");
}

static void by_build_id(G_GNUC_UNUSED void **state)
{
    build("");
    run("strip whole -o program; objcopy --only-keep-debug whole %s", build_id_path("whole"));
    assert_same_as_whole("program");
}

static void another_build_is_refused(G_GNUC_UNUSED void **state)
{
    build("");
    split();
    run("mv program.debug right.debug; gcc -g -O1 main.c other.c -o program.debug");
    assert_refused(NULL, "program.debug: belongs to another build");
    run("mv program.debug %s", build_id_path("whole"));
    assert_refused(NULL, "belongs to another build");
    run("mv right.debug program.debug");
    assert_same_as_whole("program");
}

static void checksum_stands_in_for_a_build_id(G_GNUC_UNUSED void **state)
{
    build("-Wl,--build-id=none");
    split();
    assert_same_as_whole("program");
    run("echo >> program.debug");
    assert_refused(NULL, "belongs to another build");
}

static void compressed(G_GNUC_UNUSED void **state)
{
    build("");
    const char *const methods[] = {"zlib-gabi", "zlib-gnu", "zstd"};
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++) {
        run("objcopy --compress-debug-sections=%s whole program; ! cmp whole program", methods[i]);
        assert_same_as_whole("program");
    }
}

static void through_dwz(G_GNUC_UNUSED void **state)
{
    for (int version = 4; version <= 5; version++) {
        build(text("-gdwarf-%d", version));
        run("cp whole program; cp whole twin; dwz -m shared.dwz program twin");
        assert_same_as_whole("program");
        const char *by_id = build_id_path("shared.dwz");
        run("mv shared.dwz %s", by_id);
        assert_same_as_whole("program");
        run("rm %s", by_id);
        assert_refused("outer", "shared.dwz is missing");
    }
    run("cp whole shared.dwz");
    assert_refused("outer", "belongs to another build");
}

static void dwz_keeps_scopes(G_GNUC_UNUSED void **state)
{
    run("g++ -g -O2 scopes.cpp -o whole; cp whole program; cp whole twin;"
        "dwz -m shared.dwz program twin");
    g_autoptr(Symbolizer) whole = open_symbolizer("whole");
    g_autoptr(Symbolizer) program = open_symbolizer("program");
    Extent pay = extent_of("whole", "_ZN4shop4CartIiE3payEi[.a-z0-9]*");
    assert_string_equal(describe_extent(program, pay, SHOW_ALL),
                        describe_extent(whole, pay, SHOW_ALL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(by_debuglink),
        fixture_test(by_build_id),
        fixture_test(another_build_is_refused),
        fixture_test(checksum_stands_in_for_a_build_id),
        fixture_test(compressed),
        fixture_test(through_dwz),
        fixture_test(dwz_keeps_scopes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
