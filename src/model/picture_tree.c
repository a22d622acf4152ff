/* Chooses the nodes of a call tree while walking it, and holds only the best so far. */
#include "model/call_tree.h"
#include "model/picture.h"

typedef struct {
    CallTreeNode node;
    uint64_t interest;
    uint32_t root;    /* in `roots`; or NO_ROOT */
    uint32_t ordinal; /* in the walk */
} Candidate;

#define NO_ROOT UINT32_MAX

typedef struct {
    Candidate candidate;
    bool is_heavy;
    bool is_chosen;
} Root;

typedef VEC(Candidate) Candidates;

typedef struct {
    Graph *graph;
    PictureRules rules;
    Candidates best;
    size_t heavy_count; /* nodes that reach the cutoff */
    VEC(Root) roots;
} Chooser;

static int compare_candidates(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    int order = COMPARE(b->interest, a->interest);
    if (!order)
        order = COMPARE(graph_magnitude(b->node.cum.value), graph_magnitude(a->node.cum.value));
    return order ? order : COMPARE(a->ordinal, b->ordinal);
}

/* Twice the limit, since admit() may have to pass over some. */
static void keep_best(Chooser *chooser)
{
    vec_sort(&chooser->best, compare_candidates);
    if (chooser->rules.node_limit && chooser->best.count / 2 >= chooser->rules.node_limit)
        chooser->best.count = 2 * chooser->rules.node_limit;
}

static bool reaches_cutoff(const Chooser *chooser, const CallTreeNode *node)
{
    return graph_magnitude(node->cum.value) >= (uint64_t)chooser->graph->trim.node_cutoff;
}

static bool has_value(const Chooser *chooser, const CallTreeNode *node)
{
    int64_t value = node->flat.value ? node->flat.value : node->cum.value;
    return chooser->rules.drop_negative ? value > 0 : value != 0;
}

static uint64_t interest_of(const Chooser *chooser, const CallTreeWalk *walk)
{
    Spread callees = {0};
    vec_each (child, &walk->children) {
        if (child->cum.value && reaches_cutoff(chooser, child))
            spread_add(&callees, child->cum.value);
    }
    const CallTreeNode *node = &walk->node;
    return picture_interest(node->flat.value, node->cum.value, (Spread){.parts = node->depth > 1},
                            callees);
}

static void consider(Chooser *chooser, const CallTreeWalk *walk, uint32_t ordinal)
{
    const CallTreeNode *node = &walk->node;
    bool is_heavy = has_value(chooser, node) && reaches_cutoff(chooser, node);
    if (node->depth == 1)
        vec_push(&chooser->roots, (Root){{*node, 0, NO_ROOT, ordinal}, is_heavy, false});
    if (!is_heavy) {
        chooser->graph->trim.light_nodes += has_value(chooser, node);
        return;
    }
    chooser->heavy_count++;
    vec_push(&chooser->best, (Candidate){*node, interest_of(chooser, walk),
                                         (uint32_t)chooser->roots.count - 1, ordinal});
    if (chooser->rules.node_limit && chooser->best.count / 4 > chooser->rules.node_limit)
        keep_best(chooser);
}

/* The best nodes, each after its root. A root whose own figures cancel out is still shown. */
static Candidates admit(Chooser *chooser)
{
    size_t limit = chooser->rules.node_limit ? chooser->rules.node_limit : SIZE_MAX;
    Candidates chosen = {0};
    vec_each (candidate, &chooser->best) {
        Root *root = &chooser->roots.items[candidate->root];
        size_t is_below = candidate->node.depth > 1;
        if (chosen.count && chosen.count + !root->is_chosen + is_below > limit)
            continue;
        if (!root->is_chosen) {
            vec_push(&chosen, root->candidate);
            chooser->heavy_count += !root->is_heavy;
            chooser->graph->trim.light_nodes -=
                !root->is_heavy && has_value(chooser, &root->candidate.node);
            root->is_chosen = true;
        }
        if (is_below && chosen.count < limit)
            vec_push(&chosen, *candidate);
    }
    return chosen;
}

static NodeTags *find_tags(const Chooser *chooser, const CallTreeWalk *walk,
                           const Candidates *chosen)
{
    const Graph *graph = chooser->graph;
    NodeTags *tags = node_tags_new(graph->table->profile, graph->mean, chooser->rules.every_label);
    if (!tags)
        return NULL;
    for (uint32_t i = 0; i < chosen->count; i++) {
        const CallTreeNode *node = &chosen->items[i].node;
        for (uint32_t j = 0; j < node->samples.count; j++)
            node_tags_add(tags, i, walk->samples[node->samples.first + j].sample,
                          j < node->flat_samples);
    }
    node_tags_finish(tags, chosen->count, graph->trim.node_cutoff);
    return tags;
}

static int compare_ordinals(const void *left, const void *right, void *context)
{
    const Candidate *chosen = context;
    return COMPARE(chosen[*(const uint32_t *)left].ordinal,
                   chosen[*(const uint32_t *)right].ordinal);
}

/* Gives each node an edge from the nearest of its ancestors that is shown. */
static void link_nodes(Graph *graph, const Candidates *chosen)
{
    if (!chosen->items)
        return;
    uint32_t *order = g_new(uint32_t, chosen->count + 1);
    for (uint32_t i = 0; i < chosen->count; i++) {
        const CallTreeNode *node = &chosen->items[i].node;
        vec_push(&graph->nodes, (GraphNode){{node->key}, .flat = node->flat, .cum = node->cum});
        order[i] = i;
    }
    qsort_r(order, chosen->count, sizeof *order, compare_ordinals, chosen->items);

    VEC(uint32_t) path = {0};
    for (size_t i = 0; i < chosen->count; i++) {
        const CallTreeNode *node = &chosen->items[order[i]].node;
        while (path.count && !call_tree_is_ancestor(&chosen->items[*vec_last(&path)].node, node))
            path.count--;
        if (path.count) {
            uint32_t parent_depth = chosen->items[*vec_last(&path)].node.depth;
            vec_push(&graph->edges, (GraphEdge){*vec_last(&path), order[i], node->cum,
                                                .is_inline = node->call_depth <= parent_depth,
                                                .is_residual = node->depth > parent_depth + 1});
        }
        vec_push(&path, order[i]);
    }
    vec_clear(&path);
    g_free(order);
}

Picture *picture_of_tree(Graph *graph, PictureRules rules)
{
    graph->nodes.count = 0;
    Chooser chooser = {.graph = graph, .rules = rules};
    g_autoptr(CallTreeWalk) walk = call_tree_walk_new(graph->table, NULL, graph->mean);
    for (uint32_t ordinal = 0; call_tree_walk_next(walk); ordinal++) {
        if (walk->node.depth)
            consider(&chooser, walk, ordinal);
    }
    keep_best(&chooser);

    Candidates chosen = admit(&chooser);
    NodeTags *tags = find_tags(&chooser, walk, &chosen);
    chosen.count = picture_fit(tags, chosen.count, rules.node_limit);
    graph->trim.surplus_nodes = chooser.heavy_count - chosen.count;
    link_nodes(graph, &chosen);
    graph_index_edges(graph);

    vec_clear(&chosen);
    vec_clear(&chooser.best);
    vec_clear(&chooser.roots);
    return picture_new(graph, tags);
}
