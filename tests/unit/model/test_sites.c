#include "script.h"

#include "model/site_totals.h"
#include "model/wrappers.h"

static void assert_wrappers(const char *const *names, bool expected)
{
    for (; *names; names++) {
        FrameSymbol symbol = {.function = *names, .file = ""};
        if (wrappers_include(&(Module){.path = "/bin/demo"}, &symbol) != expected)
            fail_msg("%s is %s", *names, expected ? "not a wrapper" : "a wrapper");
    }
}

TEST(names_that_only_allocate_are_wrappers)
{
    static const char *const NAMES[] = {
        "xmalloc",
        "xstrdup",
        "xreallocarray",
        "zmalloc",
        "ztrymalloc_usable",
        "Perl_safesysmalloc",
        "ztrycalloc_usable_internal",
        "g_malloc0_n",
        "g_try_realloc",
        "__GI___strdup",
        "strdup",
        "CRYPTO_malloc",
        "CRYPTO_zalloc",
        "PyMem_RawMalloc",
        "_PyObject_Malloc",
        "sqlite3Malloc",
        "sqlite3_malloc64",
        "sqlite3DbMallocRawNN",
        "sqlite3MemRealloc",
        "ngx_alloc",
        "ngx_palloc_large",
        "apr_pcalloc",
        "l_alloc",
        "luaM_malloc_",
        "malloc_or_die",
        "checked_alloc",
        "operator new[]",
        "Node::operator new",
        "std::allocator<int>::allocate",
        "__gnu_cxx::new_allocator<A>::allocate",
        "std::vector<A, std::allocator<A> >::push_back",
        "Pool<std::pair<A, B> >::allocate",
        "__rust_alloc",
        "alloc::raw_vec::finish_grow",
        "<alloc::string::String as core::clone::Clone>::clone",
        "<T as alloc::string::ToString>::to_string",
        NULL,
    };
    assert_wrappers(NAMES, true);
}

TEST(names_that_give_a_purpose_are_not)
{
    static const char *const NAMES[] = {
        "main",
        "leak_alloc_site",
        "allocate_session",
        "alloc_node",
        "cache_alloc",
        "leak_alloc",
        "test_malloc_failure",
        "leak_by_malloc",
        "table_prealloc",
        "small",
        "demo+0x1230",
        "Cache<std::allocator<int> >::insert",
        "mystd::grow",
        "[lost]",
        "",
        "<app::Tree as core::clone::Clone>::clone",
        NULL,
    };
    assert_wrappers(NAMES, false);
}

TEST(blocks_are_summed_at_the_caller_of_the_wrappers)
{
    g_autoptr(Script) script = script_new(0);
    uint64_t brief = script_allocate(script, 1, "main;parse;xstrdup;xmalloc", 100);
    script->now_ns += 499;
    script_release(script, 1, brief);
    script_allocate(script, 1, "main;load;parse;xmalloc", 4096);
    script_allocate(script, 1, "[cut];xstrdup;xmalloc", 1);

    Recording *recording = script_read(script, NULL);
    g_autoptr(Selection) selection = selection_new(recording, &FILTER_ALL, NULL);
    g_autoptr(Sites) sites = sites_new(&recording->stacks);
    SiteQuery query = {.blocks = blocks_allocated, .short_lived_ns = 1000};
    g_auto(SiteTotals) totals = site_totals_new(selection, &query, sites);
    assert_int_equal(totals.count, 2);
    assert_string_equal(totals.items[1].site->function, "xmalloc");

    const SiteTotal *parse = &totals.items[0];
    assert_string_equal(parse->site->function, "parse");
    assert_int_equal(parse->all.bytes.value, 4196);
    assert_true(parse->sizes[7] == 1 && parse->sizes[13] == 1 && parse->lifetimes[3] == 1);
    assert_true(parse->short_lived_objects == 1 && parse->unfreed_objects == 1);
    assert_int_equal(site_totals_class_start(2, 13), 4096);

    SymbolPath path = {0};
    sites_example(sites, parse->id, &path);
    assert_int_equal(path.count, 3);
    assert_string_equal(path.items[1]->function, "load");
    vec_clear(&path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_that_only_allocate_are_wrappers),
        cmocka_unit_test(names_that_give_a_purpose_are_not),
        cmocka_unit_test(blocks_are_summed_at_the_caller_of_the_wrappers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
