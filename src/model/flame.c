/* The walk never enters a box that is too small, so the cost follows what is drawn. To keep the
 * best boxes in one pass, it raises its bar whenever it holds twice as many as it may. A box ranks
 * below its parent, so what is above any bar is a tree. */
#include "model/flame.h"

#include "model/flame_path.h"
#include "model/flame_weights.h"

enum {
    /* Boxes far below it rank low, so that one endless recursion cannot crowd out all else. */
    USUAL_DEPTH = 256,
};

typedef struct {
    FlameBox box;
    uint32_t id; /* the walk's, as is the next */
    uint32_t parent;
} Entry;

typedef struct {
    const FlameRules *rules;
    const FlameNames *names;
    CallTreeWalk *walk;
    FlameWeights weights;
    VEC(uint32_t) zoom; /* keys */
    double least_width;
    double bar;
    VEC(Entry) entries; /* in the order of the walk, so the zoom's path comes first */
    VEC(uint32_t) ancestors;
} Builder;

static void add(int64_t *sum, int64_t term)
{
    if (__builtin_add_overflow(*sum, term, sum))
        *sum = term > 0 ? INT64_MAX : INT64_MIN;
}

static const FlameWeight *weight_at(const Builder *builder, uint32_t position)
{
    return &builder->weights.of_sample[builder->walk->samples[position].sample];
}

static GraphSum sum_at(const Builder *builder, uint32_t position)
{
    const CallTreeWalk *walk = builder->walk;
    const Profile *profile = walk->table->profile;
    const CallTreeSample *sample = &walk->samples[position];
    if (!walk->mean)
        return (GraphSum){.value = sample->value};
    return graph_sum_of(profile, &profile->samples.items[sample->sample], true);
}

static int64_t width_of(const Builder *builder, const CallTreeNode *node)
{
    if (!builder->weights.is_diff)
        return node->cum.value;
    int64_t width = 0;
    for (uint32_t i = 0; i < node->samples.count; i++)
        add(&width, weight_at(builder, node->samples.first + i)->width);
    return width;
}

static FlameBox measure(const Builder *builder, const CallTreeNode *node)
{
    FlameBox box = {.key = node->key, .depth = node->depth};
    if (!builder->weights.is_diff && !builder->rules->search) {
        box.cum = node->cum;
        box.flat = node->flat;
        box.width = node->cum.value;
        box.flat_width = node->flat.value;
        return box;
    }
    for (uint32_t i = 0; i < node->samples.count; i++) {
        const FlameWeight *weight = weight_at(builder, node->samples.first + i);
        if (weight->is_dropped)
            continue;
        graph_sum_add(&box.cum, sum_at(builder, node->samples.first + i));
        add(&box.width, weight->width);
        add(&box.base, weight->base);
        if (weight->match_depth > node->depth)
            add(&box.matched_width, weight->width);
        if (i < node->flat_samples) {
            box.flat = box.cum;
            box.flat_width = box.width;
        }
    }
    return box;
}

/* Returns whether the whole path exists. */
static bool find_zoom(Builder *builder, const char *text)
{
    const CallTreeWalk *walk = builder->walk;
    g_auto(FlamePath) path = flame_path_parse(text, builder->names);
    CallTreeSample best = {0};
    size_t longest = 0;
    uint32_t count = call_tree_walk_top(walk)->samples.count;
    for (uint32_t i = 0; i < count && longest < flame_path_length(&path); i++) {
        if (!weight_at(builder, i)->width)
            continue;
        size_t length = flame_path_follow(&path, builder->names, walk, walk->samples[i]);
        if (length > longest) {
            longest = length;
            best = walk->samples[i];
        }
    }
    for (uint32_t key; builder->zoom.count < longest && call_tree_walk_read(walk, &best, &key);)
        vec_push(&builder->zoom, key);
    return longest == flame_path_length(&path);
}

static GraphSum sum_matches(const Builder *builder)
{
    GraphSum sum = {0};
    for (uint32_t i = 0; i < call_tree_walk_top(builder->walk)->samples.count; i++) {
        if (weight_at(builder, i)->match_depth && !weight_at(builder, i)->is_dropped)
            graph_sum_add(&sum, sum_at(builder, i));
    }
    return sum;
}

static double rank_of(const Builder *builder, int64_t width, uint32_t depth)
{
    double distance = (double)(USUAL_DEPTH + depth - builder->zoom.count);
    return (double)width / (distance * distance);
}

static int compare_descending(const void *a, const void *b)
{
    return COMPARE(*(const double *)b, *(const double *)a);
}

static size_t count_under_zoom(const Builder *builder)
{
    return builder->entries.count - MIN(builder->entries.count, builder->zoom.count + 1);
}

/* Leaves at most as many boxes as the rules allow. */
static void raise_bar(Builder *builder)
{
    size_t count = count_under_zoom(builder), most = builder->rules->most_boxes;
    if (!most || count <= most)
        return;
    Entry *entries = builder->entries.items + builder->zoom.count + 1;
    g_autofree double *ranks = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        ranks[i] = rank_of(builder, entries[i].box.width, entries[i].box.depth);
    qsort(ranks, count, sizeof *ranks, compare_descending);
    builder->bar = ranks[most];

    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (rank_of(builder, entries[i].box.width, entries[i].box.depth) > builder->bar)
            entries[kept++] = entries[i];
    }
    builder->entries.count -= count - kept;
}

static bool is_wanted(const Builder *builder, const CallTreeNode *node)
{
    if (node->depth <= builder->zoom.count)
        return !node->depth || node->key == builder->zoom.items[node->depth - 1];
    int64_t width = width_of(builder, node);
    return (double)width >= builder->least_width &&
           rank_of(builder, width, node->depth) > builder->bar;
}

static void visit(Builder *builder)
{
    CallTreeWalk *walk = builder->walk;
    const CallTreeNode *node = &walk->node;
    /* The bar may have risen since its parent was visited. */
    if (is_wanted(builder, node)) {
        builder->ancestors.count = node->depth;
        Entry entry = {measure(builder, node), node->id,
                       node->depth ? *vec_last(&builder->ancestors) : 0};
        vec_push(&builder->ancestors, node->id);
        vec_push(&builder->entries, entry);
        if (node->depth == builder->zoom.count)
            builder->least_width = (double)entry.box.width * builder->rules->least_share;
    }
    if (count_under_zoom(builder) > 2 * builder->rules->most_boxes)
        raise_bar(builder);
    vec_each (child, &walk->children) {
        if (!is_wanted(builder, child))
            call_tree_walk_skip(walk, child);
    }
}

static int compare_entries(const void *left, const void *right, void *context)
{
    const Entry *a = left, *b = right;
    const FlameName *names = ((const FlameNames *)context)->list.items;
    return COMPARE(a->parent, b->parent) ?: strcmp(names[a->box.key].text, names[b->box.key].text);
}

static void put_in_order(Builder *builder, Flame *flame)
{
    const Entry *entries = builder->entries.items;
    g_assert(entries); /* the first box is always there */
    g_qsort_with_data(entries + 1, (int)builder->entries.count - 1, sizeof *entries,
                      compare_entries, (void *)builder->names);
    VEC(size_t) pending = {0};
    vec_push(&pending, 0);
    while (pending.count) {
        const Entry *entry = &entries[pending.items[--pending.count]];
        vec_push(&flame->boxes, entry->box);
        size_t end = vec_partition_point(&builder->entries, other, other->parent <= entry->id);
        for (size_t i = end - 1; i > 0 && entries[i].parent == entry->id; i--)
            vec_push(&pending, i);
    }
    vec_clear(&pending);
}

Flame *flame_new(FlameNames *names, const FlameRules *rules, GError **error)
{
    if (rules->search && !flame_names_search(names, rules->search, error))
        return NULL;
    uint32_t pivot = CALL_TREE_NO_PIVOT;
    if (rules->pivot && !flame_names_find(names, rules->pivot, &pivot))
        pivot = (uint32_t)names->list.count; /* which no frame has */

    g_autoptr(CallTreeWalk) walk = call_tree_walk_new(names->table, names->keys, rules->mean);
    Builder builder = {rules, names, walk,
                       .weights = flame_weights_new(walk, rules->drops_negative)};
    if (rules->is_inverted || rules->pivot)
        call_tree_walk_reroute(walk, rules->is_inverted, pivot);

    Flame *flame = g_new0(Flame, 1);
    flame->names = names;
    flame->has_base = builder.weights.has_base;
    flame->is_diff = builder.weights.is_diff || names->table->profile->is_difference;
    notes_add_all(&flame->notes, &names->table->profile->notes);
    if (rules->pivot && !call_tree_walk_top(walk)->samples.count)
        notes_add(&flame->notes, "no stack has a frame named '%s'", rules->pivot);
    else if (rules->zoom && !find_zoom(&builder, rules->zoom))
        notes_add(&flame->notes, "no stack has the whole path of the zoom, so it stops short");
    flame->zoomed = (uint32_t)builder.zoom.count;
    if (rules->search) {
        flame_weights_match(&builder.weights, walk, names);
        flame->matched = sum_matches(&builder);
    }
    while (call_tree_walk_next(walk))
        visit(&builder);
    raise_bar(&builder);
    put_in_order(&builder, flame);

    flame_weights_clear(&builder.weights);
    vec_clear(&builder.zoom);
    vec_clear(&builder.entries);
    vec_clear(&builder.ancestors);
    return flame;
}

void flame_free(Flame *flame)
{
    vec_clear(&flame->boxes);
    notes_clear(&flame->notes);
    g_free(flame);
}
