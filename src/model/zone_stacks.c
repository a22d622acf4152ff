#include "model/zone_stacks.h"

#include "base/units.h"

/* Every stack is spelled out in a profile, so without a limit zones that never end would cost the
 * square of their number. */
enum {
    DEPTH_LIMIT = 1024
};

typedef struct {
    const Recording *recording;
    const ThreadLabels *labels; /* may be NULL */
    ZoneStacks *stacks;
    Interner path_keys;
    Interner sum_keys;
    uint32_t *recent_paths;    /* by site: the path that ended in it last */
    VEC(uint32_t) recent_sums; /* by path: the index of its last sum, plus one */
    bool is_cut;
} Builder;

/* A visit's first mark is its path. */
static void enter_zone(void *context, ZoneVisit *visit)
{
    Builder *builder = context;
    builder->is_cut |= visit->is_selected && visit->depth >= DEPTH_LIMIT;
    TraceStack path = {.frame = builder->recording->zones->sites.items[visit->zone->site].frame};
    if (visit->depth) {
        const ZoneVisit *root = visit - visit->depth;
        path.callers.index = (uint32_t)root[MIN(visit->depth, DEPTH_LIMIT - 1) - 1].marks[0];
    }

    uint32_t *recent = &builder->recent_paths[visit->zone->site];
    if (!*recent || builder->stacks->paths.items[*recent - 1].callers.index != path.callers.index) {
        bool added;
        *recent = interner_add(&builder->path_keys, &path, sizeof path, &added) + 1;
        if (added)
            vec_push(&builder->stacks->paths, path);
    }
    visit->marks[0] = *recent;
}

static ZoneStackSum *find_sum(Builder *builder, ZoneStackSum wanted)
{
    vec_extend_to(&builder->recent_sums, (size_t)wanted.path.index + 1);
    uint32_t *recent = &builder->recent_sums.items[wanted.path.index];
    if (*recent) {
        ZoneStackSum *sum = &builder->stacks->sums.items[*recent - 1];
        if (sum->thread == wanted.thread && sum->labels.index == wanted.labels.index)
            return sum;
    }
    uint32_t key[] = {wanted.thread, wanted.path.index, wanted.labels.index};
    bool added;
    *recent = interner_add(&builder->sum_keys, key, sizeof key, &added) + 1;
    if (added)
        vec_push(&builder->stacks->sums, wanted);
    return &builder->stacks->sums.items[*recent - 1];
}

static void leave_zone(void *context, ZoneVisit *visit)
{
    Builder *builder = context;
    if (!visit->is_selected || (!visit->count && !visit->self_ns))
        return;
    ZoneStackSum wanted = {visit->thread, .path = {(uint32_t)visit->marks[0]}};
    if (builder->labels)
        wanted.labels = thread_labels_at(builder->labels, builder->recording, visit->thread,
                                         visit->zone->start_ns, NULL);
    ZoneStackSum *sum = find_sum(builder, wanted);
    sum->count += visit->count;
    if (__builtin_add_overflow(sum->self_ns, visit->self_ns, &sum->self_ns))
        sum->self_ns = INT64_MAX;
}

ZoneStacks zone_stacks_new(const Selection *selection, Notes *notes)
{
    const Recording *recording = selection->recording;
    ZoneStacks stacks = {0};
    if (!zone_table_has_zones(recording))
        return stacks;

    g_auto(Arena) scratch = {0};
    Builder builder = {recording, thread_labels_of(recording), .stacks = &stacks};
    builder.recent_paths = arena_new(&scratch, uint32_t, recording->zones->sites.count);
    zone_walk(selection, (ZoneVisitor){enter_zone, leave_zone, zone_walk_any_bundle}, &builder);
    if (builder.is_cut)
        notes_add(notes, "zones nest more than %s deep; the deeper ones are shown at that depth",
                  units_count(DEPTH_LIMIT).text);
    interner_clear(&builder.path_keys);
    interner_clear(&builder.sum_keys);
    vec_clear(&builder.recent_sums);
    return stacks;
}

void zone_stacks_clear(ZoneStacks *stacks)
{
    vec_clear(&stacks->paths);
    vec_clear(&stacks->sums);
}
