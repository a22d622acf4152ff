#include "sketch.h"

#include "model/code_assembly.h"
#include "model/code_listing.h"

static CodeQuery *ask(const Profile *profile, const char *pattern, bool mean)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    CodeQuery *query =
        code_query_new(profile, &(CodeRules){regex, mean, "/none", NULL, false}, NULL);
    assert_non_null(query);
    return query;
}

static void assert_cost(const CodeCost *cost, int64_t flat, int64_t cum)
{
    assert_int_equal(graph_figure(cost->flat), flat);
    assert_int_equal(graph_figure(cost->cum), cum);
}

TEST(a_sample_counts_once_however_often_it_recurs)
{
    /* `fib+fib` is inlined into itself: line 2 within line 1. */
    g_autoptr(Profile) profile = SKETCH({"main;fib;fib;fib#1;fib", 10}, {"main;fib+fib;fib+fib", 5},
                                        {"main;fib;other", 3}, {"main", 100});
    g_autoptr(CodeQuery) query = ask(profile, "fib", false);
    g_auto(CodeListing) listing = code_listing_new(query);
    assert_int_equal(listing.count, 1);
    assert_cost(&listing.items[0].cost, 15, 18);
    assert_cost(&code_routine_line(listing.items, 1)->cost, 10, 18);
    assert_cost(&code_routine_line(listing.items, 2)->cost, 5, 5);

    g_autoptr(CodeAssembly) assembly = code_assembly_new(query, &(Disassembler){0}, false, NULL);
    const CodeBody *body = assembly->bodies.items;
    assert_cost(&body->cost, 15, 18);
    assert_int_equal(body->instructions.count, 3);
    assert_cost(&body->instructions.items[0].cost, 10, 13);
    assert_cost(&body->instructions.items[1].cost, 0, 10);
    assert_cost(&body->instructions.items[2].cost, 5, 5);
}

TEST(a_mean_is_divided_last)
{
    g_autoptr(Profile) profile = SKETCH({"main;work", 0}, {"main;work#1", 0});
    ValueType type = profile->types.items[0];
    vec_push(&profile->types, type);
    profile->chosen = 1;
    const Estimate values[] = {{1, 0}, {100, 0}, {9, 0}, {90, 0}};
    profile->values.count = 0;
    vec_append(&profile->values, values, G_N_ELEMENTS(values));

    g_autoptr(CodeQuery) query = ask(profile, "work", true);
    g_auto(CodeListing) listing = code_listing_new(query);
    assert_cost(&listing.items[0].cost, 19, 19);
    assert_cost(&code_routine_line(listing.items, 1)->cost, 19, 19);
}

TEST(namesakes_and_inlined_functions_are_routines_of_their_own)
{
    g_autoptr(Profile) profile = SKETCH({"main+work@/a.c", 1}, {"main;work@/b.c", -2},
                                        {"main;/lib/x.so!work@/a.c", 4}, {"main;work@/c.c", 0});
    g_autoptr(CodeQuery) query = ask(profile, "work", false);
    g_auto(CodeListing) listing = code_listing_new(query);
    assert_int_equal(listing.count, 3);
    assert_cost(&listing.items[0].cost, 1, 1);
    assert_cost(&listing.items[1].cost, -2, -2);
    assert_cost(&listing.items[2].cost, 4, 4);
    assert_int_equal(listing.items[0].source.state, CODE_SOURCE_MISSING);
    assert_contains(listing.items[0].source.problem, "/none");
}

TEST(the_kernel_and_jits_have_no_code)
{
    g_autoptr(Profile) profile = SKETCH({"[anon]!a", 1}, {"[kernel]!b", 1});
    g_autoptr(CodeQuery) query = ask(profile, ".", false);
    g_autoptr(CodeAssembly) assembly = code_assembly_new(query, &(Disassembler){0}, false, NULL);
    assert_contains(assembly->bodies.items[0].module->problem, "as by a JIT");
    assert_contains(assembly->bodies.items[1].module->problem, "no code to show for the kernel");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sample_counts_once_however_often_it_recurs),
        cmocka_unit_test(a_mean_is_divided_last),
        cmocka_unit_test(namesakes_and_inlined_functions_are_routines_of_their_own),
        cmocka_unit_test(the_kernel_and_jits_have_no_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
