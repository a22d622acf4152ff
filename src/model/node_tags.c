#include "model/node_tags.h"

#include <inttypes.h>

/* The samples of a node that have the same text labels or, if `is_size`, those of them that also
 * have the same numeric label "bytes". */
typedef struct {
    const char *text; /* sorted lines of "key:value"; may be "" */
    bool is_size;
    int64_t size;
    const char *unit;
    GraphSum flat;
    GraphSum cum;
} NodeTag;

/* All that matters of a sample's labels. */
typedef struct {
    int64_t size;
    uint32_t text;
    uint32_t unit_number; /* the TextId of the size's unit plus one; 0 without a size */
} Kind;

#define NO_KIND UINT32_MAX

typedef struct {
    uint32_t node;
    uint32_t kind;
} ShareKey;

typedef struct {
    uint32_t node;
    NodeTag tag;
} Share;

typedef VEC(NodeTag) TagList;

struct NodeTags {
    const Profile *profile;
    bool mean;
    Interner texts;
    Interner kinds;
    uint32_t *kind_of; /* for each sample */
    Interner share_keys;
    VEC(Share) shares;

    TagList tags; /* by node and text, and each text before its sizes */
    Span *tags_of;
};

static int compare_lines(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static uint32_t add_kind(NodeTags *tags, Span labels, bool every_label)
{
    const Profile *profile = tags->profile;
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    Kind kind = {0};
    for (uint32_t i = 0; i < labels.count; i++) {
        const Label *label = &profile->labels.items[labels.first + i];
        const char *key = profile_text(profile, label->key);
        const char *text = profile_text(profile, label->text);
        if (!*text && g_str_equal(key, "bytes")) {
            kind.size = label->number;
            kind.unit_number = (label->unit.index ? label->unit : label->key).index + 1;
        } else if (!*text && every_label) {
            g_ptr_array_add(lines, g_strdup_printf("%s:%" PRId64 "%s", key, label->number,
                                                   profile_text(profile, label->unit)));
        } else if (*text && !g_str_equal(key, PROFILE_BASE_LABEL) &&
                   (every_label || !profile->is_recorded || !g_str_equal(key, "thread"))) {
            g_ptr_array_add(lines, g_strconcat(key, ":", text, NULL));
        }
    }
    if (!lines->len && !kind.unit_number)
        return NO_KIND;
    g_ptr_array_sort(lines, compare_lines);
    g_ptr_array_add(lines, NULL);
    g_autofree char *text = g_strjoinv("\n", (char **)lines->pdata);
    kind.text = interner_add_string(&tags->texts, text, NULL);
    return interner_add(&tags->kinds, &kind, sizeof kind, NULL);
}

NodeTags *node_tags_new(const Profile *profile, bool mean, bool every_label)
{
    if (!profile->labels.count)
        return NULL;
    NodeTags *tags = g_new0(NodeTags, 1);
    tags->profile = profile;
    tags->mean = mean;
    tags->kind_of = g_new(uint32_t, profile->samples.count);

    /* Most samples repeat another's labels, and are spared the work on text. */
    g_auto(Interner) label_sets = {0};
    VEC(uint32_t) kind_of_set = {0};
    VEC(int64_t) words = {0};
    vec_each (sample, &profile->samples) {
        words.count = 0;
        vec_push(&words, sample->labels.count);
        for (uint32_t i = 0; i < sample->labels.count; i++) {
            const Label *label = &profile->labels.items[sample->labels.first + i];
            int64_t fields[] = {label->key.index, label->text.index, label->number,
                                label->unit.index};
            vec_append(&words, fields, G_N_ELEMENTS(fields));
        }
        uint32_t set = interner_add(&label_sets, words.items, words.count * sizeof(int64_t), NULL);
        while (kind_of_set.count <= set)
            vec_push(&kind_of_set, add_kind(tags, sample->labels, every_label));
        tags->kind_of[sample - profile->samples.items] = kind_of_set.items[set];
    }
    vec_clear(&words);
    vec_clear(&kind_of_set);
    if (interner_count(&tags->kinds))
        return tags;
    node_tags_free(tags);
    return NULL;
}

void node_tags_free(NodeTags *tags)
{
    interner_clear(&tags->texts);
    interner_clear(&tags->kinds);
    interner_clear(&tags->share_keys);
    vec_clear(&tags->shares);
    vec_clear(&tags->tags);
    g_free(tags->kind_of);
    g_free(tags->tags_of);
    g_free(tags);
}

void node_tags_add(NodeTags *tags, uint32_t node, uint32_t sample, bool is_leaf)
{
    const Profile *profile = tags->profile;
    ShareKey key = {node, tags->kind_of[sample]};
    if (key.kind == NO_KIND)
        return;
    bool is_new;
    uint32_t index = interner_add(&tags->share_keys, &key, sizeof key, &is_new);
    if (is_new) {
        const Kind *kind = interner_get(&tags->kinds, key.kind);
        NodeTag tag = {interner_get(&tags->texts, kind->text), .size = kind->size};
        tag.is_size = kind->unit_number;
        tag.unit = tag.is_size ? profile_text(profile, (TextId){kind->unit_number - 1}) : "";
        vec_push(&tags->shares, (Share){node, tag});
    }
    NodeTag *tag = &tags->shares.items[index].tag;
    GraphSum sum = graph_sum_of(profile, &profile->samples.items[sample], tags->mean);
    graph_sum_add(&tag->cum, sum);
    if (is_leaf)
        graph_sum_add(&tag->flat, sum);
}

static int compare_shares(const void *left, const void *right)
{
    const Share *a = left, *b = right;
    if (a->node != b->node)
        return COMPARE(a->node, b->node);
    return a->tag.text != b->tag.text ? strcmp(a->tag.text, b->tag.text)
                                      : COMPARE(a->tag.size, b->tag.size);
}

static void keep_if_heavy(NodeTags *tags, uint32_t node, NodeTag tag, int64_t cutoff)
{
    if (MAX(graph_magnitude(tag.flat.value), graph_magnitude(tag.cum.value)) < (uint64_t)cutoff)
        return;
    if (!tags->tags_of[node].count++)
        tags->tags_of[node].first = (uint32_t)tags->tags.count;
    vec_push(&tags->tags, tag);
}

void node_tags_finish(NodeTags *tags, size_t node_count, int64_t cutoff)
{
    tags->tags_of = g_new0(Span, node_count + 1);
    vec_sort(&tags->shares, compare_shares);
    const Share *shares = tags->shares.items;
    for (size_t first = 0, end = 0; first < tags->shares.count; first = end) {
        uint32_t node = shares[first].node;
        NodeTag whole = {.text = shares[first].tag.text};
        for (; end < tags->shares.count && shares[end].node == node &&
               shares[end].tag.text == whole.text;
             end++) {
            graph_sum_add(&whole.flat, shares[end].tag.flat);
            graph_sum_add(&whole.cum, shares[end].tag.cum);
        }
        if (*whole.text)
            keep_if_heavy(tags, node, whole, cutoff);
        for (size_t i = first; i < end; i++) {
            if (shares[i].tag.is_size)
                keep_if_heavy(tags, node, shares[i].tag, cutoff);
        }
    }
    vec_clear(&tags->shares);
    interner_clear(&tags->share_keys);
}

size_t node_tags_count(const NodeTags *tags, uint32_t node)
{
    size_t count = 0;
    for (uint32_t i = 0; tags && i < tags->tags_of[node].count; i++)
        count += tags->tags.items[tags->tags_of[node].first + i].flat.value != 0;
    return MIN(count, NODELETS_PER_BOX);
}

static int compare_by_flat(const void *left, const void *right)
{
    const NodeTag *a = left, *b = right;
    int order = COMPARE(graph_magnitude(b->flat.value), graph_magnitude(a->flat.value));
    if (!order)
        order = strcmp(a->text, b->text);
    return order ? order : COMPARE(a->size, b->size);
}

static int compare_by_cum(const void *left, const void *right)
{
    const NodeTag *a = left, *b = right;
    int order = COMPARE(graph_magnitude(b->cum.value), graph_magnitude(a->cum.value));
    return order ? order : compare_by_flat(a, b);
}

/* A node's texts or, unless `sizes_of` is NULL, the sizes of that text; heaviest first. */
static TagList list_tags(const NodeTags *tags, uint32_t node, const char *sizes_of, bool by_cum)
{
    TagList list = {0};
    for (uint32_t i = 0; i < tags->tags_of[node].count; i++) {
        const NodeTag *tag = &tags->tags.items[tags->tags_of[node].first + i];
        if ((by_cum ? tag->cum : tag->flat).value &&
            (sizes_of ? tag->is_size && g_str_equal(tag->text, sizes_of) : !tag->is_size))
            vec_push(&list, *tag);
    }
    vec_sort(&list, by_cum ? compare_by_cum : compare_by_flat);
    return list;
}

static uint64_t distance(int64_t a, int64_t b)
{
    return (uint64_t)MAX(a, b) - (uint64_t)MIN(a, b);
}

static int compare_ranges(const void *left, const void *right)
{
    const Nodelet *a = left, *b = right;
    int order = COMPARE(graph_magnitude(b->figure), graph_magnitude(a->figure));
    return order ? order : COMPARE(a->low, b->low);
}

/* The heaviest sizes get a nodelet each, and every other joins the nearest of them. */
static void choose_sizes(const NodeTags *tags, uint32_t node, const char *text, bool by_cum,
                         Nodelets *nodelets)
{
    TagList sizes = list_tags(tags, node, text, by_cum);
    size_t count = MIN(sizes.count, NODELETS_PER_BOX);
    for (size_t seed = 0; seed < count; seed++) {
        NodeTag range = sizes.items[seed];
        Nodelet nodelet = {
            .low = range.size, .high = range.size, .unit = range.unit, .is_nested = *text};
        for (size_t i = count; i < sizes.count; i++) {
            const NodeTag *tag = &sizes.items[i];
            size_t nearest = 0;
            for (size_t j = 1; j < count; j++) {
                if (distance(tag->size, sizes.items[j].size) <
                    distance(tag->size, sizes.items[nearest].size))
                    nearest = j;
            }
            if (nearest != seed)
                continue;
            nodelet.low = MIN(nodelet.low, tag->size);
            nodelet.high = MAX(nodelet.high, tag->size);
            graph_sum_add(&range.flat, tag->flat);
            graph_sum_add(&range.cum, tag->cum);
        }
        nodelet.figure = graph_figure(by_cum ? range.cum : range.flat);
        nodelet.is_indirect = by_cum && range.cum.value != range.flat.value;
        vec_push(nodelets, nodelet);
    }
    if (count)
        qsort(nodelets->items + nodelets->count - count, count, sizeof(Nodelet), compare_ranges);
    vec_clear(&sizes);
}

void node_tags_choose(const NodeTags *tags, uint32_t node, bool by_cum, Nodelets *nodelets)
{
    nodelets->count = 0;
    if (!tags)
        return;
    TagList texts = list_tags(tags, node, NULL, by_cum);
    for (size_t i = 0; i < MIN(texts.count, NODELETS_PER_BOX); i++) {
        const NodeTag *tag = &texts.items[i];
        vec_push(nodelets,
                 (Nodelet){tag->text, .figure = graph_figure(by_cum ? tag->cum : tag->flat)});
        choose_sizes(tags, node, tag->text, by_cum, nodelets);
    }
    choose_sizes(tags, node, "", by_cum, nodelets);
    vec_clear(&texts);
}
