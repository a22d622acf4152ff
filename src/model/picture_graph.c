/* Chooses the nodes of a call graph. */
#include "model/graph_frames.h"
#include "model/picture.h"
#include "model/picture_edges.h"

#define NOWHERE GRAPH_FRAME_ABSENT

/* The positions of a sample's frames that are in a graph, from the root. */
typedef struct {
    const Graph *graph;
    uint32_t *position_of; /* for each node id */
    GraphFrames frames;
    GraphStack positions;
} Path;

static Path path_new(const Graph *graph)
{
    const NodeTable *table = graph->table;
    uint32_t *position_of = g_new(uint32_t, table->nodes.count + 1);
    memset(position_of, 0xff, table->nodes.count * sizeof *position_of);
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        position_of[graph->nodes.items[i].id.index] = i;
    return (Path){graph, position_of, .frames = graph_frames_new(table, position_of)};
}

static void path_clear(Path *path)
{
    graph_frames_clear(&path->frames);
    g_free(path->position_of);
    vec_clear(&path->positions);
}

static void path_follow(Path *path, const Sample *sample)
{
    path->positions.count = 0;
    GraphSum sum = graph_sum_of(path->graph->table->profile, sample, path->graph->mean);
    if (sum.value || sum.count)
        graph_frames_read(&path->frames, sample, &path->positions);
    vec_each (frame, &path->positions)
        *frame >>= GRAPH_FRAME_SHIFT;
}

/* The position of a sample's innermost frame, or NOWHERE. */
static uint32_t leaf_of(const Path *path, const Sample *sample)
{
    const NodeTable *table = path->graph->table;
    if (!sample->stack.count)
        return NOWHERE;
    Span frames = table->locations[table->profile->stacks.items[sample->stack.first].index];
    return path->position_of[table->frames.items[frames.first].index];
}

static bool outweighs(const Graph *graph, uint32_t a, uint32_t b)
{
    int order = COMPARE(graph_magnitude(graph->nodes.items[a].cum.value),
                        graph_magnitude(graph->nodes.items[b].cum.value));
    return order ? order > 0 : a < b;
}

/* The outermost of a sample's frames that is in the graph, or NOWHERE. */
static uint32_t root_of(const Path *path, const Sample *sample)
{
    const NodeTable *table = path->graph->table;
    for (uint32_t i = sample->stack.count; i-- > 0;) {
        Span frames = table->locations[table->profile->stacks.items[sample->stack.first + i].index];
        for (uint32_t j = frames.count; j-- > 0;) {
            uint32_t position = path->position_of[table->frames.items[frames.first + j].index];
            if (position != NOWHERE)
                return position;
        }
    }
    return NOWHERE;
}

/* NOWHERE if there are several. */
static uint32_t find_only_root(const Path *path)
{
    uint32_t only = NOWHERE;
    vec_each (sample, &path->graph->table->profile->samples) {
        uint32_t root = root_of(path, sample);
        if (only != NOWHERE && root != NOWHERE && root != only)
            return NOWHERE;
        only = MIN(only, root);
    }
    return only;
}

/* For each node, the heaviest of the roots of its stacks. A root's is itself or a heavier root, so
 * following them always ends. */
static uint32_t *find_roots(const Graph *graph)
{
    uint32_t *roots = g_new(uint32_t, graph->nodes.count + 1);
    Path path = path_new(graph);
    uint32_t only_root = find_only_root(&path);
    for (size_t i = 0; i < graph->nodes.count; i++)
        roots[i] = only_root;
    vec_each (sample, &graph->table->profile->samples) {
        if (only_root != NOWHERE)
            break;
        path_follow(&path, sample);
        vec_each (position, &path.positions) {
            uint32_t root = path.positions.items[0];
            if (roots[*position] == NOWHERE || outweighs(graph, root, roots[*position]))
                roots[*position] = root;
        }
    }
    path_clear(&path);
    return roots;
}

/* Leaves at most `limit` nodes: the most telling, each after its root. */
static void choose_nodes(Graph *graph, size_t limit)
{
    size_t count = graph->nodes.count;
    uint32_t *order = picture_order(graph);
    uint32_t *roots = find_roots(graph);
    bool *is_chosen = g_new0(bool, count + 1);
    VEC(uint32_t) chosen = {0};
    VEC(uint32_t) chain = {0};
    for (size_t i = 0; i < count && chosen.count < limit; i++) {
        chain.count = 0;
        for (uint32_t at = order[i]; !is_chosen[at]; at = roots[at]) {
            vec_push(&chain, at);
            if (roots[at] == at)
                break;
        }
        if (chosen.count && chosen.count + chain.count > limit)
            continue;
        while (chain.count && chosen.count < limit) {
            uint32_t position = chain.items[--chain.count];
            is_chosen[position] = true;
            vec_push(&chosen, position);
        }
    }
    graph->trim.surplus_nodes += count - chosen.count;
    graph_select(graph, chosen.items, chosen.count);
    vec_clear(&chosen);
    vec_clear(&chain);
    g_free(order);
    g_free(roots);
    g_free(is_chosen);
}

static void add_tags(NodeTags *tags, const Graph *graph)
{
    const Profile *profile = graph->table->profile;
    uint32_t *seen_in = g_new0(uint32_t, graph->nodes.count + 1);
    Path path = path_new(graph);
    for (uint32_t sample = 0; sample < profile->samples.count; sample++) {
        path_follow(&path, &profile->samples.items[sample]);
        uint32_t leaf = leaf_of(&path, &profile->samples.items[sample]);
        vec_each (position, &path.positions) {
            if (seen_in[*position] != sample + 1)
                node_tags_add(tags, *position, sample, *position == leaf);
            seen_in[*position] = sample + 1;
        }
    }
    node_tags_finish(tags, graph->nodes.count, graph->trim.node_cutoff);
    g_free(seen_in);
    path_clear(&path);
}

Picture *picture_of_graph(Graph *graph, PictureRules rules)
{
    graph_drop_light_nodes(graph);
    graph_link(graph, NULL);
    NodeTags *tags = node_tags_new(graph->table->profile, graph->mean, rules.every_label);
    if (rules.node_limit && (tags || graph->nodes.count > rules.node_limit))
        choose_nodes(graph, rules.node_limit);
    if (tags) {
        add_tags(tags, graph);
        graph_keep_first(graph, picture_fit(tags, graph->nodes.count, rules.node_limit));
    }
    if (graph->trim.surplus_nodes)
        graph_link(graph, NULL);

    Picture *picture = picture_new(graph, tags);
    picture_drop_light_edges(graph);
    picture_drop_redundant_edges(graph);
    return picture;
}
