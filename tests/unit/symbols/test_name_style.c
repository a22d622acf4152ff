#include "../base/testing.h"

#include "symbols/name_style.h"

static void assert_styled(NameStyle style, const char *system_name, const char *expected)
{
    g_autofree char *name = name_style_apply(style, NULL, system_name);
    assert_string_equal(name, expected);
}

TEST(each_style_shows_its_part_of_a_mangled_name)
{
    const char *mangled = "_ZNSt6vectorIiSaIiEE9push_backERKi";
    assert_styled(NAME_PLAIN, mangled, "std::vector::push_back");
    assert_styled(NAME_WITH_TEMPLATES, mangled,
                  "std::vector<int, std::allocator<int> >::push_back");
    assert_styled(NAME_IN_FULL, mangled,
                  "std::vector<int, std::allocator<int> >::push_back(int const&)");
    assert_styled(NAME_MANGLED, mangled, mangled);
}

TEST(brackets_that_are_the_name_stay)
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
