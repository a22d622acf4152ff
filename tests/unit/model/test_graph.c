#include "sketch.h"

#include "model/graph.h"
#include "report/json.h"
#include "report/scale.h"
#include "report/tree.h"

enum {
    FUNCTIONS = 40,
    SAMPLES = 20000, /* enough for threads */
};

static const NodeRules BY_FUNCTION = {.granularity = GRANULARITY_FUNCTIONS};

typedef struct {
    int64_t flat[FUNCTIONS];
    int64_t cum[FUNCTIONS];
    int64_t edges[FUNCTIONS][FUNCTIONS]; /* among the even functions */
    bool is_residual[FUNCTIONS][FUNCTIONS];
    bool is_called[FUNCTIONS][FUNCTIONS];
} Truth;

/* Makes up a stack, and adds it to the truth in the plainest way. */
static char *invent_stack(GRand *dice, int64_t value, Truth *truth)
{
    GString *stack = g_string_new(NULL);
    bool has_node[FUNCTIONS] = {0}, has_edge[FUNCTIONS][FUNCTIONS] = {0};
    int function = 0, previous = -1, caller = -1;
    for (int depth = g_rand_int_range(dice, 1, 8); depth--; previous = function) {
        function = g_rand_int_range(dice, 0, FUNCTIONS);
        bool is_inlined =
            previous >= 0 && (function % 10 == 0 || g_rand_int_range(dice, 0, 9) == 0);
        g_string_append_printf(stack, "%s%d", is_inlined ? "+" : stack->len ? ";" : "", function);
        truth->cum[function] += has_node[function] ? 0 : value;
        has_node[function] = true;
        if (function % 2)
            continue;
        if (caller >= 0 && caller != function && !has_edge[caller][function]) {
            has_edge[caller][function] = true;
            truth->edges[caller][function] += value;
            truth->is_residual[caller][function] |= previous != caller;
            truth->is_called[caller][function] |= !is_inlined;
        }
        caller = function;
    }
    truth->flat[function] += value;
    return g_string_free(stack, FALSE);
}

static Profile *invent_profile(int count, Truth *truth)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    g_autoptr(GPtrArray) stacks = g_ptr_array_new_with_free_func(g_free);
    g_autofree SketchSample *samples = g_new0(SketchSample, (size_t)count + 1);
    for (int i = 0; i < count; i++) {
        int64_t value = g_rand_int_range(dice, 1, 1000);
        g_ptr_array_add(stacks, invent_stack(dice, value, truth));
        samples[i] = (SketchSample){stacks->pdata[i], value};
    }
    return sketch_profile(samples);
}

static int64_t function_at(const Graph *graph, uint32_t position)
{
    return g_ascii_strtoll(node_name(graph->table, graph->nodes.items[position].id), NULL, 10);
}

static void assert_edges_are_true(const Graph *graph, const Truth *truth)
{
    size_t count = 0;
    for (int i = 0; i < FUNCTIONS * FUNCTIONS; i++)
        count += truth->edges[i / FUNCTIONS][i % FUNCTIONS] != 0;
    assert_int_equal(graph->edges.count, count);
    for (uint32_t i = 0; i < count; i++) {
        const GraphEdge *edge = &graph->edges.items[i];
        int64_t from = function_at(graph, edge->caller), to = function_at(graph, edge->callee);
        assert_int_equal(edge->weight.value, truth->edges[from][to]);
        assert_int_equal(edge->is_residual, truth->is_residual[from][to]);
        assert_int_equal(edge->is_inline, !truth->is_called[from][to]);

        Span out = graph->nodes.items[edge->caller].out;
        assert_in_range(i, out.first, out.first + out.count - 1);
        assert_true(i == out.first || edge[-1].weight.value >= edge->weight.value);
        Span in = graph->nodes.items[graph->edges.items[graph->incoming.items[i]].callee].in;
        assert_in_range(i, in.first, in.first + in.count - 1);
    }
}

TEST(a_graph_equals_a_naive_count)
{
    for (int count = SAMPLES; count > 100; count /= 100) {
        g_autofree Truth *truth = g_new0(Truth, 1);
        g_autoptr(Profile) profile = invent_profile(count, truth);
        g_autoptr(NodeTable) table = node_table_new(profile, &BY_FUNCTION);
        g_autoptr(Graph) graph = graph_new(table, false, false);
        assert_int_equal(graph->nodes.count, FUNCTIONS);
        uint32_t even[FUNCTIONS / 2] = {0};
        for (uint32_t i = 0; i < FUNCTIONS; i++) {
            int64_t function = function_at(graph, i);
            assert_int_equal(graph->nodes.items[i].flat.value, truth->flat[function]);
            assert_int_equal(graph->nodes.items[i].cum.value, truth->cum[function]);
            if (function % 2 == 0)
                even[function / 2] = i;
        }
        graph_select(graph, even, FUNCTIONS / 2);
        graph_link(graph, NULL);
        assert_edges_are_true(graph, truth);
        graph_sort(graph, true);
        assert_edges_are_true(graph, truth);
    }
}

static void assert_names(const Graph *graph, const char *expected)
{
    g_auto(GStrv) names = graph_names(graph);
    g_autofree char *joined = g_strjoinv(", ", names);
    assert_string_equal(joined, expected);
}

TEST(a_diff_is_ranked_by_magnitude)
{
    g_autoptr(Profile) profile = SKETCH({"main;up", 10}, {"main;down", -10}, {"slow;gone", -30});
    g_autoptr(NodeTable) table = node_table_new(profile, &BY_FUNCTION);
    g_autoptr(Graph) all = graph_new(table, false, false);
    graph_sort(all, false);
    assert_names(all, "gone, down, up, slow");
    g_autoptr(Graph) grown = graph_new(table, false, true);
    assert_names(grown, "up");
}

TEST(trimming_counts_nodes_and_not_names)
{
    g_autoptr(Profile) profile =
        SKETCH({"/a!f", 50}, {"/b!f", 40}, {"/c!f", 6}, {"/c!g", 3}, {"/c!h", 1});
    profile->is_recorded = true;
    g_autoptr(NodeTable) table = node_table_new(profile, &BY_FUNCTION);
    g_autoptr(Graph) graph = graph_new(table, false, false);
    graph_set_cutoffs(graph, 0.03, 0);
    graph_drop_light_nodes(graph);
    graph_sort(graph, false);
    graph_keep_first(graph, 2);
    assert_names(graph, "f (a), f (b)");
    assert_int_equal(graph->trim.light_nodes, 1);
    assert_int_equal(graph->trim.surplus_nodes, 2);
}

TEST(file_names_are_trimmed_and_tidied)
{
    g_autoptr(Profile) profile =
        SKETCH({"a@/x/../../y//./a.c", 5}, {"b@u/../../b.c", 4}, {"c@/proc/self/cwd/./c.c", 3},
               {"d@/build/lib/d.c", 2}, {"e@/builder/e.c", 1});
    NodeRules rules = {.granularity = GRANULARITY_FILES, .trim_path = "/other:/build"};
    g_autoptr(NodeTable) table = node_table_new(profile, &rules);
    g_autoptr(Graph) graph = graph_new(table, false, false);
    graph_sort(graph, false);
    assert_names(graph, "/y/a.c, ../b.c, c.c, lib/d.c, /builder/e.c");
}

static char *text_of(void (*report)(const Profile *, const ReportOptions *, FILE *),
                     const Profile *profile, ReportOptions options)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    report(profile, &options, out);
    fclose(out);
    return text;
}

TEST(a_mean_is_divided_last)
{
    g_autoptr(Profile) profile = SKETCH({"main;f#1", 1}, {"main;f#2", 9});
    ValueType cost = {profile_add_text(profile, "cost"), profile_add_text(profile, "bytes")};
    profile->types.count = profile->values.count = 0;
    vec_push(&profile->types, (ValueType){0});
    vec_push(&profile->types, cost);
    profile->chosen = 1;
    const Estimate values[] = {{1, 0}, {100, 0}, {9, 0}, {90, 0}};
    vec_append(&profile->values, values, G_N_ELEMENTS(values));

    g_autofree char *text = text_of(report_tree, profile, (ReportOptions){.mean = true});
    assert_contains(text, " 19B   100% |   main\n       19B   100%   100%        19B");
    g_autofree char *json =
        text_of(report_top, profile, (ReportOptions){.mean = true, .json = true});
    json_t *root = json_loads(json, 0, NULL);
    json_t *first = json_array_get(json_object_get(root, "functions"), 0);
    assert_int_equal(json_integer_value(json_object_get(root, "total")), 19);
    assert_int_equal(json_integer_value(json_object_get(first, "flat")), 19);
    json_decref(root);
}

TEST(names_and_units_stay_text)
{
    g_autoptr(Profile) profile = SKETCH({"a\x1b;b\n\xff", 1});
    profile->types.items[profile->chosen].unit = profile_add_text(profile, "\x1b");
    vec_push(&profile->comments, profile_add_text(profile, "\x1b"));
    g_autofree char *text = text_of(report_tree, profile, (ReportOptions){0});
    assert_null(strchr(text, '\x1b'));
    assert_contains(text, "| b\\x0a\uFFFD\n");
}

TEST(values_are_spelled_as_in_pprof)
{
    assert_string_equal(scale_label(1536, "bytes", "auto").text, "1.50kB");
    assert_string_equal(scale_label(-2048, "Kilobytes", "minimum").text, "-2MB");
    assert_string_equal(scale_label(5400, "seconds", "auto").text, "1.50hrs");
    assert_string_equal(scale_label(-4, "ms", "s").text, "0");
    assert_string_equal(scale_label(2500, "ms", "MB").text, "2.50s");
    assert_string_equal(scale_label(7, "count", "auto").text, "7");
    assert_string_equal(scale_label(7, "count", "apples").text, "7apples");
    assert_string_equal(scale_label(INT64_MIN, "bytes", "auto").text, "-8192PB");
    assert_string_equal(scale_percent(9996, 10000).text, "  100%");
    assert_string_equal(scale_percent(-1, 8).text, "12.50%");
    assert_string_equal(scale_percent(1, 3000).text, "0.033%");
    assert_string_equal(scale_percent(1, 10000000).text, "1e-05%");
    assert_string_equal(scale_percent(1, 0).text, "    0%");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_graph_equals_a_naive_count),
        cmocka_unit_test(a_diff_is_ranked_by_magnitude),
        cmocka_unit_test(trimming_counts_nodes_and_not_names),
        cmocka_unit_test(file_names_are_trimmed_and_tidied),
        cmocka_unit_test(a_mean_is_divided_last),
        cmocka_unit_test(names_and_units_stay_text),
        cmocka_unit_test(values_are_spelled_as_in_pprof),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
