#include "sketch.h"

#include "formats/folded.h"
#include "model/external_frames.h"
#include "model/system_paths.h"

#define LIBC "/usr/lib/x86_64-linux-gnu/libc.so.6!"
#define HEADER "@/usr/include/header.h"

static void assert_paths(bool (*is_system)(const char *), bool expected, const char *const *paths)
{
    for (; *paths; paths++) {
        if (is_system(*paths) != expected)
            fail_msg("%s is %s", *paths, expected ? "not the system's" : "the system's");
    }
}

#define PATHS(...) ((const char *const[]){__VA_ARGS__, NULL})

TEST(system_images_are_shared_objects)
{
    assert_paths(system_paths_has_image, true,
                 PATHS("/usr/lib/x86_64-linux-gnu/libc.so.6", "/lib64/libz.so", "[vdso]",
                       "[kernel]", "/opt/glibc/ld-linux-x86-64.so.2", "/opt/libsonde-agent.so",
                       "/usr/bin/../lib/libm.so.6"));
    assert_paths(system_paths_has_image, false,
                 PATHS("/usr/bin/sqlite3", "/usr/lib/gcc/x86_64-linux-gnu/12/cc1plus",
                       "/usr/lib/a.solver", "/usr/lib/a.so.1/tool", "/library/libown.so",
                       "/usr/lib/../../opt/libown.so", "/home/me/lib/libown.so", "[anon]", "[cut]",
                       "[system]", ""));
}

TEST(system_sources_come_with_the_toolchain)
{
    assert_paths(system_paths_has_source, true,
                 PATHS("/usr/include/stdlib.h", "/rustc/0123/library/core/src/ptr/mod.rs",
                       "/usr/lib/gcc/x86_64-linux-gnu/12/include/emmintrin.h",
                       "/usr/lib/llvm-14/lib/clang/14.0.6/include/emmintrin.h",
                       "/bin/../lib/gcc/x86_64-linux-gnu/12/../../../../include/c++/12/vector",
                       "/home/me/../../usr/include/stdio.h"));
    assert_paths(system_paths_has_source, false,
                 PATHS("/home/me/include/own.h", "/usr/include/../src/own.c", "usr/include/own.h",
                       "/home/me/rustc/main.rs", ""));
}

TEST(values_move_to_the_nearest_visible_caller)
{
    g_autoptr(Profile) profile =
        SKETCH({LIBC "start;main;" LIBC "qsort;compare", 1}, {LIBC "start;main;" LIBC "qsort", 2},
               {"main+size" HEADER, 4}, {"main;sort" HEADER "+lambda+less" HEADER, 8},
               {LIBC "start;[kernel]!read", 16}, {"[cut];" LIBC "qsort;compare", 32},
               {"[system]", 64}, {"sort" HEADER, 128});
    external_frames_hide(profile);

    g_autofree char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    folded_write(profile, &(NodeRules){0}, out);
    fclose(out);
    assert_string_equal(text, "[cut];compare 32\n[external] 144\n[system] 64\nmain 6\n"
                              "main;compare 1\nmain;lambda 8\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(system_images_are_shared_objects),
        cmocka_unit_test(system_sources_come_with_the_toolchain),
        cmocka_unit_test(values_move_to_the_nearest_visible_caller),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
