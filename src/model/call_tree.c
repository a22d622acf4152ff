/* Visiting a node moves each of its samples on by one frame, and partitions them by that frame, as
 * one step of a radix sort does. Each part is a child. Nothing is hashed, and the samples of a
 * subtree stay together in the cache. */
#include "model/call_tree.h"

/* Values of CallTreeSample.child and of `child_of_key` are indices of children plus one. */
enum {
    NO_CHILD = 0
};

enum {
    LOOKAHEAD = 12, /* samples */
};

#define SKIPPED UINT32_MAX /* as the id of a pending node */

CallTreeWalk *call_tree_walk_new(const NodeTable *table, const uint32_t *keys, bool mean)
{
    const Profile *profile = table->profile;
    CallTreeWalk *walk = g_new(CallTreeWalk, 1);
    *walk = (CallTreeWalk){
        .samples = g_new(CallTreeSample, profile->samples.count + 1),
        .table = table,
        .keys = keys,
        .mean = mean,
        .node_count = 1,
        .spare = g_new(CallTreeSample, profile->samples.count + 1),
        .child_of_key = g_new0(uint32_t, table->nodes.count + 1),
    };
    CallTreeNode top = {0};
    vec_each (sample, &profile->samples) {
        GraphSum sum = graph_sum_of(profile, sample, mean);
        if (!sum.value && !sum.count)
            continue;
        graph_sum_add(&top.cum, sum);
        walk->samples[top.samples.count++] = (CallTreeSample){
            .value = sum.value,
            .sample = (uint32_t)(sample - profile->samples.items),
            .next_location = sample->stack.first + sample->stack.count,
            .end_location = sample->stack.first,
        };
    }
    vec_push(&walk->pending, top);
    return walk;
}

void call_tree_walk_free(CallTreeWalk *walk)
{
    vec_clear(&walk->children);
    vec_clear(&walk->pending);
    g_free(walk->samples);
    g_free(walk->spare);
    g_free(walk->child_of_key);
    g_free(walk);
}

static GraphSum sum_of(const CallTreeWalk *walk, const CallTreeSample *sample)
{
    const Profile *profile = walk->table->profile;
    GraphSum sum = {.value = sample->value};
    if (walk->mean)
        sum.count = profile_divisor(profile, &profile->samples.items[sample->sample]);
    return sum;
}

static inline bool has_ended(const CallTreeSample *sample)
{
    return !sample->frames.count && sample->next_location == sample->end_location;
}

static inline NodeId step_to_callee(const NodeTable *table, CallTreeSample *sample)
{
    if (!sample->frames.count) {
        const LocationId *location = &table->profile->stacks.items[--sample->next_location];
        sample->frames = table->locations[location->index];
        if (sample->next_location - sample->end_location >= 2) {
            __builtin_prefetch(&table->locations[location[-2].index]);
            __builtin_prefetch(&table->frames.items[table->locations[location[-1].index].first]);
        }
    }
    return table->frames.items[sample->frames.first + --sample->frames.count];
}

static inline NodeId step_to_caller(const NodeTable *table, CallTreeSample *sample)
{
    if (!sample->frames.count) {
        LocationId location = table->profile->stacks.items[sample->next_location++];
        sample->frames = table->locations[location.index];
    }
    sample->frames.count--;
    return table->frames.items[sample->frames.first++];
}

static inline uint32_t step(const CallTreeWalk *walk, CallTreeSample *sample)
{
    NodeId place = walk->is_inverted ? step_to_caller(walk->table, sample)
                                     : step_to_callee(walk->table, sample);
    sample->next_place = place;
    return walk->keys ? walk->keys[place.index] : place.index;
}

bool call_tree_walk_read(const CallTreeWalk *walk, CallTreeSample *sample, uint32_t *key)
{
    if (has_ended(sample))
        return false;
    *key = step(walk, sample);
    return true;
}

/* Makes the pivot a sample's next frame. */
static bool seek(const CallTreeWalk *walk, CallTreeSample *sample, uint32_t pivot)
{
    for (uint32_t key; call_tree_walk_read(walk, sample, &key);) {
        if (key == pivot) {
            sample->frames.count++;
            return true;
        }
    }
    return false;
}

/* Keeps the next frame, and makes its callers follow it. */
static void turn_round(const CallTreeWalk *walk, CallTreeSample *sample, bool is_at_pivot)
{
    const Profile *profile = walk->table->profile;
    Span stack = profile->samples.items[sample->sample].stack;
    sample->end_location = stack.first + stack.count;
    if (!is_at_pivot) {
        sample->next_location = stack.first;
        return;
    }
    Span run = walk->table->locations[profile->stacks.items[sample->next_location++].index];
    uint32_t callees = sample->frames.count - 1;
    sample->frames = (Span){run.first + callees, run.count - callees};
}

void call_tree_walk_reroute(CallTreeWalk *walk, bool is_inverted, uint32_t pivot)
{
    const Profile *profile = walk->table->profile;
    bool has_pivot = pivot != CALL_TREE_NO_PIVOT;
    CallTreeNode top = {0};
    for (uint32_t i = 0; i < call_tree_walk_top(walk)->samples.count; i++) {
        CallTreeSample sample = walk->samples[i];
        if (has_pivot && !seek(walk, &sample, pivot))
            continue;
        if (is_inverted)
            turn_round(walk, &sample, has_pivot);
        graph_sum_add(&top.cum,
                      graph_sum_of(profile, &profile->samples.items[sample.sample], walk->mean));
        walk->samples[top.samples.count++] = sample;
    }
    walk->pending.items[0] = top;
    walk->is_inverted = is_inverted;
}

/* Moves a sample into the child that its next frame names, or ends it in the node. */
static void advance(CallTreeWalk *walk, CallTreeSample *sample)
{
    CallTreeNode *node = &walk->node;
    sample->place = sample->next_place;
    bool is_call = !sample->frames.count;
    if (has_ended(sample)) {
        sample->child = NO_CHILD;
        node->flat_samples++;
        graph_sum_add(&node->flat, sum_of(walk, sample));
        return;
    }
    uint32_t key = step(walk, sample);
    if (walk->child_of_key[key] == NO_CHILD) {
        vec_push(&walk->children, (CallTreeNode){.id = walk->node_count++,
                                                 .key = key,
                                                 .depth = node->depth + 1,
                                                 .call_depth = node->call_depth});
        walk->child_of_key[key] = (uint32_t)walk->children.count;
    }
    sample->child = walk->child_of_key[key];
    CallTreeNode *child = &walk->children.items[sample->child - 1];
    child->samples.count++;
    graph_sum_add(&child->cum, sum_of(walk, sample));
    if (is_call)
        child->call_depth = child->depth;
}

static void partition(CallTreeWalk *walk)
{
    Span all = walk->node.samples;
    uint32_t next_flat = all.first;
    uint32_t end = all.first + walk->node.flat_samples;
    vec_each (child, &walk->children) {
        child->samples.first = end;
        end += child->samples.count;
    }
    if (walk->children.count + (walk->node.flat_samples > 0) < 2)
        return;

    memcpy(walk->spare, walk->samples + all.first, all.count * sizeof *walk->spare);
    vec_each (child, &walk->children)
        child->samples.count = 0;
    for (const CallTreeSample *sample = walk->spare; sample < walk->spare + all.count; sample++) {
        if (sample->child == NO_CHILD) {
            walk->samples[next_flat++] = *sample;
        } else {
            Span *run = &walk->children.items[sample->child - 1].samples;
            walk->samples[run->first + run->count++] = *sample;
        }
    }
}

void call_tree_walk_skip(CallTreeWalk *walk, const CallTreeNode *child)
{
    size_t index = (size_t)(child - walk->children.items);
    walk->pending.items[walk->pending.count - 1 - index].id = SKIPPED;
}

bool call_tree_walk_next(CallTreeWalk *walk)
{
    while (walk->pending.count && vec_last(&walk->pending)->id == SKIPPED)
        walk->pending.count--;
    if (!walk->pending.count)
        return false;
    walk->node = walk->pending.items[--walk->pending.count];
    walk->children.count = 0;

    Span run = walk->node.samples;
    for (uint32_t i = 0; i < run.count; i++) {
        const CallTreeSample *ahead = &walk->samples[run.first + MIN(i + LOOKAHEAD, run.count - 1)];
        if (ahead->next_location > ahead->end_location)
            __builtin_prefetch(&walk->table->profile->stacks.items[ahead->next_location - 1]);
        advance(walk, &walk->samples[run.first + i]);
    }
    partition(walk);

    for (size_t i = walk->children.count; i-- > 0;) {
        walk->child_of_key[walk->children.items[i].key] = NO_CHILD;
        vec_push(&walk->pending, walk->children.items[i]);
    }
    return true;
}
