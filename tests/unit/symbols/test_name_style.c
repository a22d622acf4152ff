#include "fixture.h"

#include "symbols/name_style.h"

static void assert_styled(NameStyle style, const char *system_name, const char *expected)
{
    g_autofree char *name = name_style_apply(style, NULL, system_name);
    assert_string_equal(name, expected);
}

static void each_style_shows_its_part_of_a_mangled_name(G_GNUC_UNUSED void **state)
{
    const char *mangled = "_ZNSt6vectorIiSaIiEE9push_backERKi";
    assert_styled(NAME_PLAIN, mangled, "std::vector::push_back");
    assert_styled(NAME_WITH_TEMPLATES, mangled,
                  "std::vector<int, std::allocator<int> >::push_back");
    assert_styled(NAME_IN_FULL, mangled,
                  "std::vector<int, std::allocator<int> >::push_back(int const&)");
    assert_styled(NAME_MANGLED, mangled, mangled);
}

static void brackets_that_are_the_name_stay(G_GNUC_UNUSED void **state)
{
    static const char *const CASES[][2] = {
        {"a::Set<a::Key<int> >::operator<<(int) const", "a::Set::operator<<"},
        {"a::Less::operator()(int, int)", "a::Less::operator()"},
        {"(anonymous namespace)::run(void (*)(int))", "(anonymous namespace)::run"},
        {"<alloc::vec::Vec<T> as core::ops::Drop>::drop",
         "<alloc::vec::Vec as core::ops::Drop>::drop"},
        {"a::broken<int", "a::broken<int"},
        {"net/http.(*Server).Serve", "net/http.(*Server).Serve"},
        {"java.lang.Object.<init>", "java.lang.Object.<init>"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
        assert_styled(NAME_PLAIN, CASES[i][0], CASES[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_style_shows_its_part_of_a_mangled_name),
        cmocka_unit_test(brackets_that_are_the_name_stay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
