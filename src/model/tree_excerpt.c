/* A branch holds a list of the samples that pass through it. Taking it into the excerpt moves each
 * of them on by one frame, into the list of a child. */
#include "model/tree_excerpt.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define NO_SAMPLE UINT32_MAX
#define ID_MASK ((UINT64_C(1) << 48) - 1)

typedef struct {
    Span locations; /* what is left of the sample's stack */
    Span frames;    /* and of the present location */
    uint32_t next;  /* in its list */
} Cursor;

typedef struct {
    TreeNode node;
    double weight; /* without signs, so that a gain and a loss do not hide each other */
    uint32_t first_sample;
    Span children; /* heaviest first */
    bool is_taken;
} Branch;

typedef struct {
    NodeTable *table;
    const TreeRules *rules;
    Cursor *cursors;    /* by sample */
    uint32_t *child_of; /* by NodeId, while a branch is being taken; 0 for none */
    VEC(Branch) branches;
} Tree;

/* Stacks, and the frames of a location, are kept innermost first. */
static uint32_t pop(Span *span, bool is_inverted)
{
    span->count--;
    return is_inverted ? span->first++ : span->first + span->count;
}

static bool next_frame(const Tree *tree, Cursor *cursor, NodeId *place)
{
    const NodeTable *table = tree->table;
    bool is_inverted = tree->rules->is_inverted;
    if (!cursor->frames.count) {
        if (!cursor->locations.count)
            return false;
        LocationId location = table->profile->stacks.items[pop(&cursor->locations, is_inverted)];
        cursor->frames = table->locations[location.index];
    }
    *place = table->frames.items[pop(&cursor->frames, is_inverted)];
    return true;
}

static GraphSum sum_of(const Tree *tree, uint32_t sample)
{
    const Profile *profile = tree->table->profile;
    return graph_sum_of(profile, &profile->samples.items[sample], tree->rules->mean);
}

static void add_sample(Tree *tree, Branch *branch, uint32_t sample)
{
    GraphSum sum = sum_of(tree, sample);
    graph_sum_add(&branch->node.cum, sum);
    branch->weight += fabs((double)sum.value);
    tree->cursors[sample].next = branch->first_sample;
    branch->first_sample = sample;
}

static uint64_t id_of(const Tree *tree, uint64_t parent, NodeId place)
{
    const char *name = node_name(tree->table, place);
    const Node *node = node_get(tree->table, place);
    const char *module = tree->table->profile->is_recorded && *node->name
                             ? node_module(tree->table, node)
                             : node->module;
    uint64_t seed = XXH64(module, strlen(module), parent + (uint64_t)node->start_line);
    return XXH64(name, strlen(name), seed) & ID_MASK;
}

static int compare_branches(const void *left, const void *right, void *table)
{
    const Branch *a = left, *b = right;
    return COMPARE(b->weight, a->weight)
               ?: strcmp(node_name(table, a->node.place), node_name(table, b->node.place));
}

static void take(Tree *tree, uint32_t index)
{
    Branch parent = tree->branches.items[index];
    parent.is_taken = true;
    parent.children.first = (uint32_t)tree->branches.count;
    for (uint32_t sample = parent.first_sample, next; sample != NO_SAMPLE; sample = next) {
        next = tree->cursors[sample].next;
        NodeId place;
        if (!next_frame(tree, &tree->cursors[sample], &place)) {
            graph_sum_add(&parent.node.flat, sum_of(tree, sample));
            continue;
        }
        uint32_t *child = &tree->child_of[place.index];
        if (!*child) {
            *child = (uint32_t)tree->branches.count;
            vec_push(&tree->branches, (Branch){{.place = place, .depth = parent.node.depth + 1},
                                               .first_sample = NO_SAMPLE});
            parent.children.count++;
        }
        add_sample(tree, &tree->branches.items[*child], sample);
    }
    if (tree->rules->is_inverted && parent.node.depth)
        parent.node.flat = parent.node.depth == 1 ? parent.node.cum : (GraphSum){0};

    Branch *children = tree->branches.items + parent.children.first;
    for (uint32_t i = 0; i < parent.children.count; i++) {
        tree->child_of[children[i].node.place.index] = 0;
        children[i].node.id = id_of(tree, parent.node.id, children[i].node.place);
    }
    qsort_r(children, parent.children.count, sizeof *children, compare_branches, tree->table);
    tree->branches.items[index] = parent;
}

/* Takes the `count` heaviest branches that are not yet taken, from among some siblings and their
 * descendants. As siblings are in order, only the first of each run is a candidate. */
static void take_heaviest(Tree *tree, Span siblings, size_t count)
{
    VEC(Span) runs = {0};
    if (siblings.count)
        vec_push(&runs, siblings);
    while (count && runs.count) {
        Span *best = runs.items;
        vec_each (run, &runs) {
            if (tree->branches.items[run->first].weight > tree->branches.items[best->first].weight)
                best = run;
        }
        uint32_t index = best->first++;
        if (!--best->count)
            *best = runs.items[--runs.count];
        if (!tree->branches.items[index].is_taken) {
            take(tree, index);
            count--;
        }
        if (tree->branches.items[index].children.count)
            vec_push(&runs, tree->branches.items[index].children);
    }
    vec_clear(&runs);
}

static void take_opened(Tree *tree, uint32_t index)
{
    size_t pages = index == 0;
    for (size_t i = 0; i < tree->rules->opened_count; i++)
        pages += tree->rules->opened[i] == tree->branches.items[index].node.id;
    if (!pages)
        return;
    Span children = tree->branches.items[index].children;
    size_t count = pages * TREE_EXCERPT_PAGE;
    for (uint32_t i = children.first; count && i < children.first + children.count; i++) {
        if (!tree->branches.items[i].is_taken) {
            take(tree, i);
            count--;
        }
    }
    if (index)
        take_heaviest(tree, children, TREE_EXCERPT_PAGE);
}

static bool is_wanted(const Tree *tree, Cursor cursor)
{
    const bool *wanted = tree->rules->is_wanted;
    for (NodeId place; wanted && next_frame(tree, &cursor, &place);) {
        if (wanted[place.index])
            return true;
    }
    return !wanted;
}

static Branch make_top(Tree *tree)
{
    const Profile *profile = tree->table->profile;
    Branch top = {.first_sample = NO_SAMPLE};
    for (uint32_t i = (uint32_t)profile->samples.count; i-- > 0;) {
        GraphSum sum = sum_of(tree, i);
        tree->cursors[i] = (Cursor){.locations = profile->samples.items[i].stack};
        if ((sum.value || sum.count) && is_wanted(tree, tree->cursors[i]))
            add_sample(tree, &top, i);
    }
    return top;
}

/* No recursion: a stack can be of any depth. */
static TreeExcerpt list_taken(const Tree *tree)
{
    TreeExcerpt excerpt = {0};
    VEC(uint32_t) pending = {0};
    vec_push(&pending, 0);
    while (pending.count) {
        const Branch *branch = &tree->branches.items[pending.items[--pending.count]];
        TreeNode node = branch->node;
        for (uint32_t i = branch->children.first + branch->children.count;
             i-- > branch->children.first;) {
            const Branch *child = &tree->branches.items[i];
            if (child->is_taken) {
                vec_push(&pending, i);
            } else {
                node.omitted_count++;
                graph_sum_add(&node.omitted, child->node.cum);
            }
        }
        vec_push(&excerpt, node);
    }
    vec_clear(&pending);
    return excerpt;
}

TreeExcerpt tree_excerpt_new(NodeTable *table, const TreeRules *rules)
{
    g_autofree Cursor *cursors = g_new(Cursor, table->profile->samples.count + 1);
    g_autofree uint32_t *child_of = g_new0(uint32_t, table->nodes.count + 1);
    Tree tree = {table, rules, cursors, .child_of = child_of};
    vec_push(&tree.branches, make_top(&tree));
    take(&tree, 0);
    take_heaviest(&tree, tree.branches.items[0].children, TREE_EXCERPT_FIRST_NODES);

    /* Only a branch's ancestors can take it, and they come before it. */
    for (uint32_t i = 0; i < tree.branches.count; i++) {
        if (tree.branches.items[i].is_taken)
            take_opened(&tree, i);
    }
    TreeExcerpt excerpt = list_taken(&tree);
    vec_clear(&tree.branches);
    return excerpt;
}
