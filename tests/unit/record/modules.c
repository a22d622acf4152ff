#include "fixture.h"

#include <unistd.h>

static Module *map(ModuleSet *set, const char *path)
{
    return modules_for_file(
        set, &(MappedFile){.pid = (uint32_t)getpid(), .path = path, .mapped_unix_ns = UINT64_MAX});
}

static void unmap_all(ModuleSet *set)
{
    for (int sweep = 0; sweep < 2; sweep++)
        modules_release(set, 0, 0);
}

static void a_file_keeps_its_key_until_many_others_have_come_and_gone(G_GNUC_UNUSED void **state)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    ModuleSet *set = modules_new();
    uint32_t key = map(set, self)->key.number;
    unmap_all(set);
    assert_null(modules_get(set, (ModuleKey){key})->binary);
    const Module *again = map(set, self);
    assert_int_equal(again->key.number, key);
    assert_non_null(again->binary);

    for (int i = 0; i < 2000; i++) {
        g_autofree char *path = g_strdup_printf("/nonexistent/%d", i);
        map(set, path);
    }
    unmap_all(set);
    assert_int_not_equal(map(set, self)->key.number, key);
    modules_free(set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_keeps_its_key_until_many_others_have_come_and_gone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
