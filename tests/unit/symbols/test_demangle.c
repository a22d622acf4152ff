#include "fixture.h"

#include "symbols/demangle.h"

static void check(const char *name, const char *expected)
{
    g_autofree char *actual = demangle(name);
    assert_string_equal(actual, expected);
}

static void clones(G_GNUC_UNUSED void **state)
{
    check("work.cold", "work");
    check("work.cold.1", "work");
    check("work.part.0", "work");
    check("work.constprop.0.isra.0.cold", "work");
    check("work.lto_priv.0", "work");
    check("work.llvm.1234567890", "work");
    check("main._omp_fn.0", "main._omp_fn.0");
    check("main.init.0", "main.init.0");
    check("main.part", "main.part");
    check("main.cold.func1", "main.cold.func1");
    check("", "");
}

static void cpp(G_GNUC_UNUSED void **state)
{
    check("_Znwm", "operator new");
    check("_ZNK4shop4Cart5totalEv", "shop::Cart::total");
    check("_ZN4shop4CartD2Ev.cold", "shop::Cart::~Cart");
    check("_Z3maxIiET_S0_S0_.isra.0", "max<int>");
    check("_ZNSt6vectorIiSaIiEE9push_backEOi", "std::vector<int, std::allocator<int> >::push_back");
    check("_ZN12_GLOBAL__N_14workEv", "(anonymous namespace)::work");
    check("_ZZ4mainENKUliE_clEi", "main::{lambda(int)#1}::operator()");
    check("_ZThn8_N1A1fEi", "non-virtual thunk to A::f");
    check("_Zbroken", "_Zbroken");
}

static void rust(G_GNUC_UNUSED void **state)
{
    check("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
    check("_ZN4core3fmt5write17h0123456789abcdefE.llvm.42", "core::fmt::write");
    check("_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE",
          "core::ptr::drop_in_place<u8>");
    check("_RNvNtCs1234_4shop4cart3pay", "shop::cart::pay");
    check("_RINvCs1234_4shop3paymE", "shop::pay::<u32>");
}

static void d(G_GNUC_UNUSED void **state)
{
    check("_Dmain", "D main");
    check("_DThn16_4shop4Cart3payMxFiZi", "thunk to shop.Cart.pay");
    check("_DTi16_D4shop4Cart3payMxFiZi", "thunk to shop.Cart.pay");
    check("_DThn16_", "_DThn16_");
    check("_D4shop4Cart3payMxFiZi", "shop.Cart.pay");
    check("_D4shop__T3maxTiZQhFiiZi", "shop.max!(int).max");
    check("_D4shop4eachFDFiZvZv", "shop.each");
    check("_DYNAMIC", "_DYNAMIC");
}

static GString *repeat(const char *start, const char *piece, int count, const char *end)
{
    GString *name = g_string_new(start);
    for (int i = 0; i < count; i++)
        g_string_append(name, piece);
    return g_string_append(name, end);
}

static void long_names(G_GNUC_UNUSED void **state)
{
    g_autoptr(GString) name = repeat("_ZN", "5scope", 400, "1fEv");
    g_autoptr(GString) expected = repeat("", "scope::", 400, "f");
    check(name->str, expected->str);
}

static void deep_names_stay_mangled(G_GNUC_UNUSED void **state)
{
    for (int depth = 4000; depth <= 400000; depth *= 100) {
        g_autoptr(GString) in_cpp = repeat("_Z1fI", "P", depth, "iEvv");
        g_autoptr(GString) in_rust = repeat("_RINvC1a1f", "S", depth, "mE");
        g_autoptr(GString) in_d = repeat("_D1a1fF", "P", depth, "iZv");
        check(in_cpp->str, in_cpp->str);
        check(in_rust->str, in_rust->str);
        check(in_d->str, depth == 4000 ? "a.f" : in_d->str);
    }
}

/* Each type is a pair of the one before it. */
static void explosive_names_stay_mangled(G_GNUC_UNUSED void **state)
{
    g_autoptr(GString) in_cpp = g_string_new("_Z1fI1pIiiE");
    for (const char *id = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *id; id++)
        g_string_append_printf(in_cpp, "S0_IS%c_S%c_E", *id, *id);
    g_string_append(in_cpp, "Evv");
    check(in_cpp->str, in_cpp->str);

    g_autoptr(GString) in_d = repeat("_D1a1fFHAiAi", "HQgQi", 60, "Zv");
    check(in_d->str, in_d->str);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clones),
        cmocka_unit_test(cpp),
        cmocka_unit_test(rust),
        cmocka_unit_test(d),
        cmocka_unit_test(long_names),
        cmocka_unit_test(deep_names_stay_mangled),
        cmocka_unit_test(explosive_names_stay_mangled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
