#include "record/wait_evidence.h"

#include "base/units.h"

#include <math.h>

enum {
    CLASSES_PER_DOUBLING = 4,
    MAX_CLASS_DISTANCE = 2 * CLASSES_PER_DOUBLING,
    MAX_STACKS = 256,
};

/* A program may be doing something else by then. */
static const int64_t MAX_AGE_NS = 10 * NS_PER_SECOND;

/* The sightings that have one length of wait, or one stack. */
typedef struct {
    int64_t key;
    VEC(Sighting) sightings;
} Group;

typedef VEC(Group) Groups;

struct WaitEvidence {
    Groups by_length;
    Groups by_stack;
};

static int64_t class_of(int64_t duration_ns)
{
    return (int64_t)(log2((double)MAX(duration_ns, 1)) * CLASSES_PER_DOUBLING);
}

static size_t place_of(const Groups *groups, int64_t key)
{
    return vec_partition_point(groups, group, group->key < key);
}

static void add(Groups *groups, int64_t key, const Sighting *sighting)
{
    size_t i = place_of(groups, key);
    vec_reserve(groups, 1);
    g_assert(groups->items);
    if (i == groups->count || groups->items[i].key != key) {
        memmove(&groups->items[i + 1], &groups->items[i], (groups->count++ - i) * sizeof(Group));
        groups->items[i] = (Group){.key = key};
    }
    vec_push(&groups->items[i].sightings, *sighting);
}

void wait_evidence_add(WaitEvidence **evidence, const Sighting *sighting, int64_t duration_ns)
{
    if (!*evidence)
        *evidence = g_new0(WaitEvidence, 1);
    add(&(*evidence)->by_length, class_of(duration_ns), sighting);
    if (sighting->cause != WAIT_UNKNOWN && (*evidence)->by_stack.count < MAX_STACKS)
        add(&(*evidence)->by_stack, sighting->user_stack.index, sighting);
}

static const Sighting *nearer(const Sighting *a, const Sighting *b, int64_t time_ns)
{
    if (!a || !b)
        return a ? a : b;
    return llabs(a->time_ns - time_ns) <= llabs(b->time_ns - time_ns) ? a : b;
}

static const Sighting *nearest_in(const Groups *groups, int64_t key, int64_t time_ns)
{
    size_t i = place_of(groups, key);
    if (i == groups->count || groups->items[i].key != key)
        return NULL;
    const Group *group = &groups->items[i];
    size_t after = vec_partition_point(&group->sightings, other, other->time_ns < time_ns);
    return nearer(after > 0 ? &group->sightings.items[after - 1] : NULL,
                  after < group->sightings.count ? &group->sightings.items[after] : NULL, time_ns);
}

const Sighting *wait_evidence_nearest(const WaitEvidence *evidence, int64_t time_ns,
                                      int64_t duration_ns)
{
    if (!evidence)
        return NULL;
    int64_t class = class_of(duration_ns);
    const Sighting *found = nearest_in(&evidence->by_length, class, time_ns);
    for (int distance = 1; !found && distance <= MAX_CLASS_DISTANCE; distance++)
        found = nearer(nearest_in(&evidence->by_length, class - distance, time_ns),
                       nearest_in(&evidence->by_length, class + distance, time_ns), time_ns);
    return found;
}

const Sighting *wait_evidence_cause(const WaitEvidence *evidence, StackId user_stack,
                                    int64_t time_ns)
{
    return evidence ? nearest_in(&evidence->by_stack, user_stack.index, time_ns) : NULL;
}

static void trim(Groups *groups, int64_t time_ns)
{
    size_t kept = 0;
    vec_each (group, groups) {
        if (vec_last(&group->sightings)->time_ns < time_ns - MAX_AGE_NS) {
            vec_clear(&group->sightings);
            continue;
        }
        size_t older = vec_partition_point(&group->sightings, other, other->time_ns < time_ns);
        size_t dropped = older ? older - 1 : 0;
        group->sightings.count -= dropped;
        memmove(group->sightings.items, group->sightings.items + dropped,
                group->sightings.count * sizeof(Sighting));
        groups->items[kept++] = *group;
    }
    groups->count = kept;
}

void wait_evidence_trim(WaitEvidence *evidence, int64_t time_ns)
{
    if (!evidence)
        return;
    trim(&evidence->by_length, time_ns);
    trim(&evidence->by_stack, time_ns);
}

void wait_evidence_free(WaitEvidence *evidence)
{
    wait_evidence_trim(evidence, INT64_MAX);
    vec_clear(&evidence->by_length);
    vec_clear(&evidence->by_stack);
    g_free(evidence);
}
