/* Lines and inline chains, across compilers, linkers and languages. */
#include "fixture.h"

#include <inttypes.h>
#include <string.h>

/* What LLVM says of each byte, in the form of SHOW_SOURCES. binutils cannot read .dwo files. */
static const char *oracle(const char *path, Extent extent)
{
    return run("seq %" PRIu64 " %" PRIu64
               " | llvm-symbolizer -e %s --functions=short --pretty-print"
               " | sed -E 's| at [^ ]*:0:[0-9]+$||; s|:[0-9]+$||; s| at | |; s|/\\./|/|'"
               " | awk -v RS= '{ gsub(/\\n \\(inlined by\\)/, \" <\"); print }'",
               extent.start, extent.start + extent.size - 1, path);
}

static void assert_matches_oracle(const char *compiler)
{
    run("%s main.c other.c -o program", compiler);
    g_autoptr(Symbolizer) symbolizer = open_symbolizer("program");
    Extent outer = extent_of("program", "outer"), entry = extent_of("program", "main");
    const char *chains = describe_extent(symbolizer, outer, SHOW_SOURCES);
    if (strcmp(chains, oracle("program", outer)) != 0)
        print_error("%s\n", compiler);
    assert_string_equal(chains, oracle("program", outer));
    assert_string_equal(describe_extent(symbolizer, entry, SHOW_SOURCES), oracle("program", entry));

    const char *folder = run("pwd -P");
    assert_contains(chains, text("inner %s/mix.h:5 < middle %s/mix.h:10 < outer %s/main.c:11",
                                 folder, folder, folder));
    assert_null(symbolizer_note(symbolizer));
}

static void gcc_agrees_with_llvm(G_GNUC_UNUSED void **state)
{
    assert_matches_oracle("gcc -g -O0");
    assert_matches_oracle("gcc -g -O2 -no-pie -fuse-ld=gold");
    assert_matches_oracle("gcc -gdwarf-4 -O3 -fuse-ld=lld");
    assert_matches_oracle("gcc -gdwarf-3 -O2");
    assert_matches_oracle("gcc -g -gdwarf64 -O2");
    assert_matches_oracle("gcc -g1 -O2 -static");
}

static void clang_agrees_with_llvm(G_GNUC_UNUSED void **state)
{
    assert_matches_oracle("clang -g -O0");
    assert_matches_oracle("clang -g -O2 -ffunction-sections -fuse-ld=lld");
    assert_matches_oracle("clang -gdwarf-4 -O2 -fuse-ld=gold");
}

static void line_tables_only(G_GNUC_UNUSED void **state)
{
    run("clang++ -gline-tables-only -O2 scopes.cpp -o program");
    g_autoptr(Symbolizer) symbolizer = open_symbolizer("program");
    const char *folder = run("pwd -P");
    assert_contains(
        describe_extent(symbolizer, extent_of("program", "_ZN4shop4CartIiE3payEi"), SHOW_SOURCES),
        text("tax %s/scopes.cpp:21 < shop::Cart<int>::pay %s/scopes.cpp:33", folder, folder));
}

static void link_time_optimization(G_GNUC_UNUSED void **state)
{
    assert_matches_oracle("gcc -g -O2 -flto");
    assert_matches_oracle("clang -g -O2 -flto -fuse-ld=lld");
    g_autoptr(Symbolizer) symbolizer = open_symbolizer("program");
    assert_contains(describe_extent(symbolizer, extent_of("program", "main"), SHOW_NAMES),
                    "inner < middle < other < main");
}

static void split_units(G_GNUC_UNUSED void **state)
{
    assert_matches_oracle("gcc -gdwarf-4 -gsplit-dwarf -O2");
    assert_matches_oracle("gcc -gdwarf-5 -gsplit-dwarf -O2");
    assert_matches_oracle("clang -gdwarf-4 -gsplit-dwarf -O2");
    assert_matches_oracle("clang -gdwarf-5 -gsplit-dwarf -O2");
    assert_matches_oracle("clang -gdwarf-5 -gsplit-dwarf -O2 -ffunction-sections");
}

static void split_unit_overwritten_or_missing(G_GNUC_UNUSED void **state)
{
    run("gcc -g -gsplit-dwarf -O2 -c main.c other.c; gcc main.o other.o -o program");
    Extent outer = extent_of("program", "outer");
    g_autoptr(Symbolizer) early = open_symbolizer("program");
    assert_named(early, extent_of("program", "main").start, "main");

    run(": > main.dwo");
    assert_contains(describe_extent(early, outer, SHOW_NAMES), "inner < middle < outer");

    run("rm main.dwo; mkfifo main.dwo");
    g_autoptr(Symbolizer) late = open_symbolizer("program");
    assert_named(late, outer.start, "outer");
    assert_contains(symbolizer_note(late), "main.dwo is missing");
}

static void units_missing_from_aranges(G_GNUC_UNUSED void **state)
{
    run("gcc -g -O2 -c main.c; clang -g -O2 -c other.c; gcc main.o other.o -o program");
    g_autoptr(Symbolizer) symbolizer = open_symbolizer("program");
    assert_contains(describe_extent(symbolizer, extent_of("program", "outer"), SHOW_NAMES),
                    "inner < middle < outer");
    assert_contains(describe_extent(symbolizer, extent_of("program", "other"), SHOW_NAMES),
                    "inner < middle < other");
}

static void discarded_code_names_nothing(G_GNUC_UNUSED void **state)
{
    const char *const linkers[] = {"bfd", "gold", "lld"};
    for (int version = 4; version <= 5; version++) {
        run("gcc -gdwarf-%d -ffunction-sections -c discarded.c", version);
        for (size_t i = 0; i < G_N_ELEMENTS(linkers); i++) {
            run("gcc -fuse-ld=%s -Wl,--gc-sections discarded.o -o program", linkers[i]);
            g_autoptr(Symbolizer) symbolizer = open_symbolizer("program");
            const char *all = describe_extent(symbolizer, (Extent){0, 0x2000}, SHOW_SOURCES);
            assert_contains(all, "discarded.c:16");
            assert_null(strstr(all, "mix.h"));
            assert_null(strstr(all, "unused"));
            assert_null(strstr(all, "discarded.c:11"));
        }
    }
}

static void clones_keep_their_suffix_in_the_system_name(G_GNUC_UNUSED void **state)
{
    run("gcc -g -O2 main.c other.c -o program; strip -g program -o plain");
    const char *cold = run("nm -j program | grep 'scaled.*cold'");
    uint64_t start = extent_of("program", cold).start;

    g_autoptr(Symbolizer) full = open_symbolizer("program");
    const char *description = describe(full, start + 1, SHOW_ALL);
    assert_contains(description, text("scaled (%s:14) %s/main.c:", cold, run("pwd -P")));
    assert_contains(description, text(" @%" PRIx64, start));
    g_autoptr(Symbolizer) plain = open_symbolizer("plain");
    assert_string_equal(describe(plain, start, SHOW_ALL),
                        text("scaled (%s:0) @%" PRIx64, cold, start));
}

static void assert_qualified(const char *compiler, const char *lambda)
{
    run("%s -g -O2 scopes.cpp -o program", compiler);
    g_autoptr(Symbolizer) symbolizer = open_symbolizer("program");
    const char *names = describe_extent(
        symbolizer, extent_of("program", "_ZN4shop4CartIiE3payEi[.a-z0-9]*"), SHOW_NAMES);
    assert_contains(names, "shop::(anonymous namespace)::Till::add < shop::Cart<int>::pay");
    assert_contains(names, "shop::tax < shop::Cart<int>::pay");
    assert_contains(names, "}::operator() < shop::Cart<int>::pay");
    assert_contains(describe_extent(symbolizer, extent_of("program", "main"), SHOW_NAMES),
                    text("%s::operator() < main", lambda));
    assert_named(symbolizer, extent_of("program", "_ZN4shopL3taxEi").start, "shop::tax");
}

static void cpp_names_are_qualified(G_GNUC_UNUSED void **state)
{
    assert_qualified("g++", "main::{lambda:40}");
    assert_qualified("g++ -flto", "main::{lambda:40}");
    assert_qualified("clang++", "main::$_0");
}

static void rust_names_are_qualified(G_GNUC_UNUSED void **state)
{
    run("/usr/bin/rustc -g -O -C prefer-dynamic nested.rs -o program");
    g_autoptr(Symbolizer) symbolizer = open_symbolizer("program");
    assert_contains(describe_extent(symbolizer, extent_of("program", "_ZN.*3pay.*"), SHOW_NAMES),
                    "core::ptr::read_volatile < nested::shop::Till::total < "
                    "nested::shop::Till::pay");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(gcc_agrees_with_llvm),
        fixture_test(clang_agrees_with_llvm),
        fixture_test(line_tables_only),
        fixture_test(link_time_optimization),
        fixture_test(split_units),
        fixture_test(split_unit_overwritten_or_missing),
        fixture_test(units_missing_from_aranges),
        fixture_test(discarded_code_names_nothing),
        fixture_test(clones_keep_their_suffix_in_the_system_name),
        fixture_test(cpp_names_are_qualified),
        fixture_test(rust_names_are_qualified),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
