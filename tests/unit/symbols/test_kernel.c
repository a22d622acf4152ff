#include "fixture.h"

#include <stdlib.h>

static Symbolizer *open_list(const char *list)
{
    assert_true(g_file_set_contents("kallsyms", list, -1, NULL));
    return symbolizer_new_for_kallsyms("kallsyms");
}

static const char LIST[] = "0000000000000000 A fixed_percpu_data\n"
                           "ffffffff81000000 T startup\n"
                           "ffffffff81000000 T _stext\n"
                           "ffffffff81000100 t copy.isra.0\n"
                           "ffffffff81000200 W schedule\n"
                           "ffffffff81000200 T __cpuidle_text_end\n"
                           "ffffffff81020000 T _etext\n"
                           "ffffffff81020100 D table\n"
                           "not a symbol\n"
                           "ffffffffc0100000 t fuse_read\t[fuse]\n"
                           "ffffffffc0000100 t xfs_write\t[xfs]\n"
                           "ffffffffc0000000 t xfs_read\t[xfs]\n";

static void names_stay_within_bounds(G_GNUC_UNUSED void **state)
{
    g_autoptr(Symbolizer) kernel = open_list(LIST);
    assert_named(kernel, 0xffffffff810000ff, "startup");
    assert_string_equal(describe(kernel, 0xffffffff81000101, SHOW_ALL),
                        "copy (copy.isra.0:0) @ffffffff81000100");
    assert_named(kernel, 0xffffffff8101ffff, "schedule");
    assert_named(kernel, 0xffffffff81020000, "");
    assert_named(kernel, 0xffffffff81020100, "");
    assert_named(kernel, 0xffffffffc0000010, "xfs_read");
    assert_named(kernel, 0xffffffffc0000110, "xfs_write");
    assert_named(kernel, 0xffffffffc0010000, "");
    assert_named(kernel, 0xffffffffc0100010, "fuse_read");
    assert_named(kernel, UINT64_MAX, "");
    assert_named(kernel, 0x1000, "");
    assert_null(symbolizer_note(kernel));
}

static void modules_may_lie_below_the_image(G_GNUC_UNUSED void **state)
{
    g_autoptr(Symbolizer) kernel = open_list("ffff800080000000 T first\n"
                                             "ffff800080000100 T second\n"
                                             "ffff80007a000000 t xfs_read\t[xfs]\n");
    assert_named(kernel, 0xffff80007a000010, "xfs_read");
}

static void hidden_addresses(G_GNUC_UNUSED void **state)
{
    g_autoptr(Symbolizer) kernel = open_list("0000000000000000 T _stext\n");
    assert_named(kernel, 0xffffffff81000000, "");
    assert_contains(symbolizer_note(kernel), "kptr_restrict");

    g_autoptr(Symbolizer) absent = symbolizer_new_for_kallsyms("absent");
    assert_named(absent, 0xffffffff81000000, "");
    assert_contains(symbolizer_note(absent), "cannot open absent");
}

static void running_kernel(G_GNUC_UNUSED void **state)
{
    uint64_t address = strtoull(run("grep -m1 ' T vfs_read$' /proc/kallsyms || true"), NULL, 16);
    g_autoptr(Symbolizer) kernel = symbolizer_new_for_kernel();
    assert_named(kernel, address + 1, address ? "vfs_read" : "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(names_stay_within_bounds),
        fixture_test(modules_may_lie_below_the_image),
        fixture_test(hidden_addresses),
        fixture_test(running_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
