#include "sketch.h"

#include "model/call_tree.h"
#include "model/picture.h"
#include "report/dot_text.h"

static const NodeRules BY_FUNCTION = {.granularity = GRANULARITY_FUNCTIONS};

typedef struct {
    bool is_tree;
    size_t limit;
    double edge_fraction;
} View;

static int compare_lines(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* The sorted edges: `>` is a call, `+` is inlined, and `~` passes over other nodes. */
static void check_edges(Profile *taken, View view, size_t node_count, const char *expected)
{
    g_autoptr(Profile) profile = taken;
    g_autoptr(NodeTable) table = node_table_new(profile, &BY_FUNCTION);
    Graph *graph = graph_new(table, false, false);
    graph_set_cutoffs(graph, 0, view.edge_fraction);
    g_autoptr(Picture) picture = (view.is_tree ? picture_of_tree : picture_of_graph)(
        graph, (PictureRules){.node_limit = view.limit});

    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) names = graph_names(picture->graph);
    vec_each (edge, &graph->edges) {
        g_ptr_array_add(lines,
                        g_strdup_printf("%s%s%s%s=%d", names[edge->caller],
                                        edge->is_residual ? "~" : "", edge->is_inline ? "+" : ">",
                                        names[edge->callee], (int)edge->weight.value));
    }
    g_ptr_array_sort(lines, compare_lines);
    g_ptr_array_add(lines, NULL);
    g_autofree char *actual = g_strjoinv(" ", (char **)lines->pdata);
    assert_string_equal(actual, expected);
    assert_int_equal(graph->nodes.count, node_count);
}

static void a_tree_keeps_inlined_and_recursive_frames_apart(G_GNUC_UNUSED void **state)
{
    check_edges(SKETCH({"m;a+i;a+i", 4}, {"m;a+i", 2}, {"m+i", 1}), (View){.is_tree = true}, 6,
                "a+i=4 a+i=6 i>a=4 m+i=1 m>a=6");
}

static void a_trimmed_tree_hangs_from_its_roots(G_GNUC_UNUSED void **state)
{
    check_edges(SKETCH({"m+a+b", 50}, {"m;c;b", 40}, {"m;d", 1}), (View){true, .limit = 3}, 3,
                "m~+b=50 m~>b=40");
    /* `y` would need its root too, and there is room for only one. */
    check_edges(SKETCH({"m;a", 50}, {"x;y", 40}), (View){true, .limit = 3}, 3, "m>a=50");
    check_edges(SKETCH({"m;a", 10}, {"m;b", -10}), (View){.is_tree = true}, 3, "m>a=10 m>b=-10");
}

static void a_graph_spares_the_light_edges_that_it_needs(G_GNUC_UNUSED void **state)
{
    check_edges(SKETCH({"m;a", 100}, {"m;a;z", 3}, {"m;z", 2}, {"r;a", 1}),
                (View){.edge_fraction = 0.1}, 4, "a>z=3 m>a=103 r>a=1");
}

static void a_graph_drops_residual_edges_that_repeat_a_path(G_GNUC_UNUSED void **state)
{
    check_edges(SKETCH({"m;a;z", 100}, {"m;a", 50}, {"m;x;z", 5}), (View){.limit = 3}, 3,
                "a>z=100 m>a=150");
}

static void a_deep_stack_needs_no_deep_walk(G_GNUC_UNUSED void **state)
{
    enum {
        DEPTH = 500000
    };
    g_autoptr(Profile) profile = SKETCH({"f", 7});
    LocationId location = profile->stacks.items[0];
    while (profile->stacks.count < DEPTH)
        vec_push(&profile->stacks, location);
    profile->samples.items[0].stack = (Span){0, DEPTH};
    g_autoptr(NodeTable) table = node_table_new(profile, &BY_FUNCTION);
    g_autoptr(CallTreeWalk) walk = call_tree_walk_new(table, NULL, false);
    uint32_t depth = 0;
    for (; call_tree_walk_next(walk); depth++) {
        assert_int_equal(walk->node.depth, depth);
        assert_int_equal(walk->node.flat.value, depth == DEPTH ? 7 : 0);
    }
    assert_int_equal(depth, DEPTH + 1);
    assert_in_range(walk->pending.capacity, 1, 64);
}

static void names_are_shortened(G_GNUC_UNUSED void **state)
{
    const char *cases[][2] = {
        {"github.com/a/pkg.(*T).Run", "pkg.(*T).Run"},
        {"example.com/mod/v2.Open", "mod.Open"},
        {"java.util.ArrayList.add(int)", "ArrayList.add"},
        {"(anonymous namespace)::a::b::Tree::~Tree()", "Tree::~Tree"},
        {"ns::Set::operator<(Set const&)", "Set::operator<(Set const&)"},
        {"std::sort", "std::sort"},
        {"/usr/lib/libc.so.6", "/usr/lib/libc.so.6"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *shorter = dot_text_shorten(cases[i][0]);
        assert_string_equal(shorter, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tree_keeps_inlined_and_recursive_frames_apart),
        cmocka_unit_test(a_trimmed_tree_hangs_from_its_roots),
        cmocka_unit_test(a_graph_spares_the_light_edges_that_it_needs),
        cmocka_unit_test(a_graph_drops_residual_edges_that_repeat_a_path),
        cmocka_unit_test(a_deep_stack_needs_no_deep_walk),
        cmocka_unit_test(names_are_shortened),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
