/* Opening files, and files that are damaged or change under us. */
#include "fixture.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static const BuildId ANY_BUILD;

static Binary *open_binary(const char *path)
{
    Binary *binary = binary_open(path, path, &ANY_BUILD, NULL);
    assert_non_null(binary);
    return binary;
}

static void assert_refused(const char *path, const BuildId *expected, const char *message)
{
    g_autoptr(GError) error = NULL;
    assert_null(binary_open(path, path, expected, &error));
    assert_contains(error->message, message);
}

static void reads_headers(G_GNUC_UNUSED void **state)
{
    run("gcc main.c other.c -Wl,--build-id=0x0123abcd -o dynamic;"
        "gcc main.c other.c -static-pie -o static");
    g_autoptr(Binary) dynamic = open_binary("dynamic");
    char id[BUILD_ID_TEXT_BYTES];
    assert_string_equal(build_id_format(binary_build_id(dynamic), id), "0123abcd");
    assert_int_equal(binary_entry(dynamic), extent_of("dynamic", "_start").start);
    assert_false(binary_is_static(dynamic));

    g_autoptr(Binary) linked_statically = open_binary("static");
    assert_true(binary_is_static(linked_statically));
    g_autoptr(Binary) same = binary_open("dynamic", "/other", binary_build_id(dynamic), NULL);
    assert_string_equal(binary_path(same), "/other");
    assert_refused("static", binary_build_id(dynamic), "build id differs");
}

static void refuses_what_is_not_a_program(G_GNUC_UNUSED void **state)
{
    run("mkfifo fifo; : > empty; gcc -c other.c; gcc -m32 -c other.c -o narrow.o");
    assert_refused("absent", &ANY_BUILD, "absent: cannot open");
    assert_refused("fifo", &ANY_BUILD, "not a regular file");
    assert_refused(".", &ANY_BUILD, "not a regular file");
    assert_refused("empty", &ANY_BUILD, "not an ELF file");
    assert_refused("main.c", &ANY_BUILD, "not an ELF file");
    assert_refused("narrow.o", &ANY_BUILD, "another kind of processor");
    assert_refused("other.o", &ANY_BUILD, "neither a program nor");
}

static void mapping_addresses(G_GNUC_UNUSED void **state)
{
    const char *const flags[] = {"-fuse-ld=bfd", "-fuse-ld=gold -no-pie", "-fuse-ld=lld"};
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        run("gcc %s main.c other.c -o program", flags[i]);
        char *rest;
        uint64_t offset =
            strtoull(run("readelf -lW program | awk '/LOAD.* R E/ { print $2, $3 }'"), &rest, 16);
        g_autoptr(Binary) binary = open_binary("program");
        uint64_t address = 0;
        assert_true(binary_mapping_address(binary, offset & ~0xfffULL, &address));
        assert_int_equal(address, strtoull(rest, NULL, 16) & ~0xfffULL);
        assert_false(binary_mapping_address(binary, 0x100000, &address));
    }
}

static void outlives_its_path(G_GNUC_UNUSED void **state)
{
    run("gcc -g main.c other.c -o program");
    uint64_t address = extent_of("program", "outer").start;
    g_autoptr(Symbolizer) symbolizer = open_symbolizer("program");
    run("rm program; gcc -g -Douter=impostor main.c other.c -o program");
    assert_named(symbolizer, address, "outer");
}

static void overwritten_in_place(G_GNUC_UNUSED void **state)
{
    run("gcc -g -O2 main.c other.c -o program; gcc -g -O2 -Dother=wrong main.c other.c -o next");
    Extent other = extent_of("program", "other");
    g_autoptr(Binary) binary = open_binary("program");
    g_autoptr(Symbolizer) early = symbolizer_new_for_binary(binary);
    g_autoptr(Symbolizer) late = symbolizer_new_for_binary(binary);
    assert_named(early, extent_of("program", "main").start, "main");
    assert_false(binary_has_changed(binary));

    run("cp next program");
    assert_true(binary_has_changed(binary));
    assert_int_equal(binary_unwind_table(binary)->index_count, 0);
    assert_named(late, other.start, "");
    assert_contains(symbolizer_note(late), "was overwritten");

    run(": > program");
    assert_contains(describe_extent(early, other, SHOW_NAMES), "inner < middle < other");
    assert_null(symbolizer_note(early));
}

static void *count_functions(void *binary)
{
    size_t count = binary_unwind_table(binary)->index_count;
    binary_unref(binary);
    return GSIZE_TO_POINTER(count);
}

static void shared_between_threads(G_GNUC_UNUSED void **state)
{
    Binary *binary = open_binary("/proc/self/exe");
    pthread_t threads[4];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, count_functions, binary_ref(binary)), 0);
    void *expected = count_functions(binary);
    assert_non_null(expected);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++) {
        void *count;
        pthread_join(threads[i], &count);
        assert_ptr_equal(count, expected);
    }
}

static void resolve_damaged(const char *bytes, size_t size)
{
    assert_true(g_file_set_contents_full("damaged", bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE,
                                         0600, NULL));
    g_autoptr(Binary) binary = binary_open("damaged", "damaged", &ANY_BUILD, NULL);
    if (binary) {
        g_autoptr(Symbolizer) symbolizer = symbolizer_new_with_debug_root(binary, "root");
        describe_extent(symbolizer, (Extent){0x1000, 0x240}, SHOW_NAMES);
    }
    remove("damaged");
}

static void survives_damage(G_GNUC_UNUSED void **state)
{
    const char *const commands[] = {"gcc -g main.c other.c", "gcc -g -gz main.c other.c",
                                    "g++ -gdwarf-4 scopes.cpp", "clang -g main.c other.c"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        run("%s -O2 -o program", commands[i]);
        g_autofree char *bytes = NULL;
        size_t size;
        assert_true(g_file_get_contents("program", &bytes, &size, NULL));

        for (size_t cut = 0; cut < size; cut += 509)
            resolve_damaged(bytes, cut);
        for (int round = 0; round < 300; round++) {
            g_autofree char *copy = g_memdup2(bytes, size);
            for (int flip = 0; flip < 24; flip++)
                copy[g_rand_int_range(random, 0, (gint32)size)] = (char)g_rand_int(random);
            resolve_damaged(copy, size);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(reads_headers),        fixture_test(refuses_what_is_not_a_program),
        fixture_test(mapping_addresses),    fixture_test(outlives_its_path),
        fixture_test(overwritten_in_place), cmocka_unit_test(shared_between_threads),
        fixture_test(survives_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
