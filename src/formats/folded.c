/* A path is sorted and summed as numbers, and becomes text only as it is written. Its parts are
 * `name;` for a caller and `name` for the leaf. No caller's part is the start of another part, so
 * paths are in byte order when the ranks of their parts are. */
#include "formats/folded.h"

#include "base/text.h"

#include <inttypes.h>

enum {
    FLUSH_BYTES = 1 << 16
};

typedef struct {
    const char *text;
    size_t size;
    uint32_t index; /* before sorting */
} Part;

typedef struct {
    const uint32_t *ranks; /* root first; big-endian, for memcmp */
    size_t count;
    int64_t value;
} Path;

typedef struct {
    NodeTable *nodes;
    Interner texts;
    VEC(Part) parts;
    VEC(uint32_t) node_ranks; /* for each node, as a caller and as a leaf */
    VEC(uint32_t) ranks;
    VEC(Path) paths;
} Folding;

/* The format has no escapes. Rust's array types and Java's names contain its separator, and a line
 * that starts with # is a comment. */
static char *caller_part(const char *name)
{
    g_autofree char *text = g_strdelimit(text_printable(name), ";", ':');
    return *text == '#' ? g_strconcat("\\x23", text + 1, ";", NULL) : g_strconcat(text, ";", NULL);
}

static int compare_parts(const void *a, const void *b)
{
    return strcmp(((const Part *)a)->text, ((const Part *)b)->text);
}

static void add_part(Folding *folding, const char *text, size_t size)
{
    bool added;
    uint32_t index = interner_add(&folding->texts, text, size, &added);
    if (added)
        vec_push(&folding->parts, (Part){interner_get(&folding->texts, index), size, index});
    vec_push(&folding->node_ranks, index);
}

static void rank_parts(Folding *folding)
{
    for (uint32_t i = 0; i < folding->nodes->nodes.count; i++) {
        g_autofree char *text = caller_part(node_name(folding->nodes, (NodeId){i}));
        add_part(folding, text, strlen(text));
        add_part(folding, text, strlen(text) - 1);
    }
    vec_sort(&folding->parts, compare_parts);
    uint32_t *ranks = g_new0(uint32_t, folding->parts.count + 1);
    for (uint32_t rank = 0; rank < folding->parts.count; rank++)
        ranks[folding->parts.items[rank].index] = GUINT32_TO_BE(rank);
    vec_each (index, &folding->node_ranks)
        *index = ranks[*index];
    g_free(ranks);
}

static void add_path(Folding *folding, const Sample *sample, int64_t value)
{
    const NodeTable *nodes = folding->nodes;
    const LocationId *stack = nodes->profile->stacks.items + sample->stack.first;
    size_t first = folding->ranks.count;
    for (uint32_t i = sample->stack.count; i-- > 0;) {
        Span frames = nodes->locations[stack[i].index];
        for (uint32_t j = frames.count; j-- > 0;) {
            size_t node = nodes->frames.items[frames.first + j].index;
            vec_push(&folding->ranks, folding->node_ranks.items[2 * node + (!i && !j)]);
        }
    }
    vec_push(&folding->paths, (Path){.count = folding->ranks.count - first, .value = value});
}

static int compare_paths(const void *a, const void *b)
{
    const Path *x = a, *y = b;
    size_t common = MIN(x->count, y->count);
    int order = common ? memcmp(x->ranks, y->ranks, common * sizeof *x->ranks) : 0;
    return order ? order : COMPARE(x->count, y->count);
}

static void sort_paths(Folding *folding)
{
    size_t first = 0;
    vec_each (path, &folding->paths) {
        path->ranks = path->count ? folding->ranks.items + first : NULL;
        first += path->count;
    }
    vec_sort(&folding->paths, compare_paths);
}

static void write_line(const Folding *folding, const Path *path, int64_t value, GString *line,
                       FILE *out)
{
    g_string_truncate(line, 0);
    for (size_t i = 0; i < path->count; i++) {
        const Part *part = &folding->parts.items[GUINT32_FROM_BE(path->ranks[i])];
        g_string_append_len(line, part->text, (gssize)part->size);
    }
    fwrite(line->str, 1, line->len, out);
    fprintf(out, " %" PRId64 "\n", value);
}

static void write_paths(const Folding *folding, FILE *out)
{
    g_autoptr(GString) line = g_string_new(NULL);
    Estimate sum = {0};
    vec_each (path, &folding->paths) {
        estimate_add(&sum, (Estimate){.value = path->value});
        if (path != vec_last(&folding->paths) && compare_paths(path, path + 1) == 0)
            continue;
        if (sum.value)
            write_line(folding, path, sum.value, line, out);
        sum.value = 0;
    }
}

void folded_write(const Profile *profile, const NodeRules *rules, FILE *out)
{
    g_autoptr(NodeTable) nodes = node_table_new(profile, rules);
    Folding folding = {.nodes = nodes};
    rank_parts(&folding);
    vec_each (sample, &profile->samples) {
        int64_t value = profile_value(profile, sample).value;
        if (value)
            add_path(&folding, sample, value);
    }
    sort_paths(&folding);
    write_paths(&folding, out);

    interner_clear(&folding.texts);
    vec_clear(&folding.parts);
    vec_clear(&folding.node_ranks);
    vec_clear(&folding.ranks);
    vec_clear(&folding.paths);
}
