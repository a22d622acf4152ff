/* Names that come from symbols, stubs and unwind tables. */
#include "fixture.h"

#include "symbols/machine.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void stripped_function_is_one_name(G_GNUC_UNUSED void **state)
{
    run("gcc -O1 -rdynamic main.c other.c -o whole; strip whole -o program");
    g_autoptr(Symbolizer) symbolizer = open_symbolizer("./program");
    Extent hidden = extent_of("whole", "scaled"), exported = extent_of("whole", "outer");
    for (uint64_t i = 0; i < hidden.size; i++)
        assert_named(symbolizer, hidden.start + i, text("program+0x%" PRIx64, hidden.start));
    assert_named(symbolizer, exported.start + exported.size - 1, "outer");
    assert_named(symbolizer, 0, "");
    assert_named(symbolizer, UINT64_MAX, "");
    assert_null(symbolizer_note(symbolizer));
}

static void stripped_with_few_headers(G_GNUC_UNUSED void **state)
{
    const char *const recipes[] = {
        "gcc -static main.c other.c -o whole; strip whole -o program",
        "gcc main.c other.c -o whole; llvm-objcopy --strip-sections whole program",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(recipes); i++) {
        run("%s", recipes[i]);
        g_autoptr(Symbolizer) symbolizer = open_symbolizer("program");
        uint64_t start = extent_of("whole", "outer").start;
        assert_named(symbolizer, start + 1, text("program+0x%" PRIx64, start));
    }
}

static void symbols_with_no_size(G_GNUC_UNUSED void **state)
{
    run("gcc -shared sizeless_$(uname -m).s -o library");
    g_autoptr(Symbolizer) symbolizer = open_symbolizer("library");
    uint64_t start = extent_of("library", "framed").start;
    const char *nameless = text("library+0x%" PRIx64, start + 2);
    assert_string_equal(
        describe_extent(symbolizer, (Extent){start, 9}, SHOW_NAMES),
        text("framed\nframed\n%s\n%s\nbare\nbare\nsized\nsized\n", nameless, nameless));
}

/* Each call that objdump shows to a stub must get objdump's name. */
static void assert_stubs_named(const char *flags)
{
    run("gcc -O2 %s main.c other.c -o program; strip program", flags);
    g_autoptr(Symbolizer) symbolizer = open_symbolizer("program");
    g_auto(GStrv) stubs = g_strsplit(
        run("objdump -d program | sed -n 's/^\\(.*\\) <\\(.*@plt\\)>:$/\\1 \\2/p'"), "\n", -1);
    assert_in_range(g_strv_length(stubs), 3, 6);
    for (char **stub = stubs; *stub; stub++) {
        char *name;
        uint64_t start = strtoull(*stub, &name, 16);
        assert_named(symbolizer, start, name + 1);
        assert_named(symbolizer, start + 7, name + 1);
    }
}

static void plt_stubs(G_GNUC_UNUSED void **state)
{
    assert_stubs_named("-fuse-ld=bfd");
    assert_stubs_named("-fuse-ld=bfd -no-pie -Wl,-z,now");
    assert_stubs_named("-fuse-ld=bfd -fcf-protection -Wl,-z,ibtplt");
    assert_stubs_named("-fuse-ld=gold");
    assert_stubs_named("-fuse-ld=lld");
    assert_stubs_named("-fuse-ld=lld -fcf-protection -Wl,-z,force-ibt");
}

static void stubs_of_indirect_functions(G_GNUC_UNUSED void **state)
{
    run("gcc -static main.c other.c -o program");
    g_autoptr(Symbolizer) symbolizer = open_symbolizer("program");
    const char *start = run("objdump -h program | awk '$2 == \".plt\" { print $4 }'");
    assert_contains(
        describe_extent(symbolizer, (Extent){strtoull(start, NULL, 16), 512}, SHOW_NAMES),
        "strlen@plt");
}

static void libc_has_the_names_that_users_know(G_GNUC_UNUSED void **state)
{
    const char *path = run("realpath $(gcc -print-file-name=libc.so.6)");
    g_autoptr(Binary) binary = binary_open(path, path, &(BuildId){0}, NULL);
    g_autoptr(Symbolizer) with_debug_data = symbolizer_new_for_binary(binary);
    g_autoptr(Symbolizer) without = open_symbolizer(path);

    const char *const names[] = {"malloc", "free",  "write", "puts",   "__libc_start_main",
                                 "open",   "_exit", "raise", "strtol", "pthread_mutex_lock"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        Extent extent = extent_of(path, names[i]);
        assert_named(without, extent.start, names[i]);
        const char *all = describe_extent(with_debug_data, extent, SHOW_NAMES);
        assert_null(strstr(all, "__GI_"));
        g_auto(GStrv) chains = g_strsplit(all, "\n", -1);
        for (char **chain = chains; *chain; chain++)
            assert_string_equal(strrchr(text(" %s", *chain), ' ') + 1, names[i]);
    }
}

static void inlined_copy_has_the_public_name(G_GNUC_UNUSED void **state)
{
    run("echo 'extern __typeof(outer) api __attribute__((alias(\"__private\")));' >> main.c;"
        "sed -i 's/__attribute__((noinline)) int outer/int outer/' main.c;"
        "gcc -g -O2 -Douter=__private main.c other.c -o program");
    g_autoptr(Symbolizer) symbolizer = open_symbolizer("program");
    assert_contains(describe_extent(symbolizer, extent_of("program", "api"), SHOW_NAMES),
                    "inner < middle < api");
    assert_contains(describe_extent(symbolizer, extent_of("program", "main"), SHOW_NAMES),
                    "inner < middle < api < main");
}

static void vdso(G_GNUC_UNUSED void **state)
{
    g_autoptr(Binary) binary = binary_open_vdso(NULL);
    assert_non_null(binary);
    assert_string_equal(binary_path(binary), "[vdso]");
    assert_true(binary_unwind_table(binary)->index_count > 0);
    g_autoptr(Symbolizer) symbolizer = symbolizer_new_for_binary(binary);
    assert_contains(describe_extent(symbolizer, (Extent){0, 0x4000}, SHOW_NAMES),
                    "__vdso_clock_gettime");
}

static void jump_to_a_vdso_body(G_GNUC_UNUSED void **state)
{
    const uint8_t code[] = {0xe9, 0xf0, 0xff, 0xff, 0xff, 0x90};
    uint64_t target = 0;
    assert_true(machine_decode_jump(code, 5, 0x100, &target));
    assert_int_equal(target, 0xf5);
    assert_false(machine_decode_jump(code, 4, 0x100, &target));
    assert_false(machine_decode_jump(code, 6, 0x100, &target));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(stripped_function_is_one_name),
        fixture_test(stripped_with_few_headers),
        fixture_test(symbols_with_no_size),
        fixture_test(plt_stubs),
        fixture_test(stubs_of_indirect_functions),
        fixture_test(libc_has_the_names_that_users_know),
        fixture_test(inlined_copy_has_the_public_name),
        fixture_test(vdso),
        cmocka_unit_test(jump_to_a_vdso_body),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
