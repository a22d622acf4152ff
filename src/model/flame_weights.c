#include "model/flame_weights.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct {
    Estimate sum;
    uint32_t first_sample;
} Stack;

static int64_t size_of(int64_t value)
{
    return (int64_t)MIN(graph_magnitude(value), INT64_MAX);
}

static void cancel_out(FlameWeights *weights, const CallTreeWalk *walk, bool drops_negative)
{
    uint32_t count = call_tree_walk_top(walk)->samples.count;
    g_autofree uint32_t *stack_of = g_new(uint32_t, count);
    g_auto(Interner) digests = {0};
    VEC(Stack) stacks = {0};
    VEC(uint32_t) keys = {0};
    vec_reserve(&keys, 1);
    vec_reserve(&stacks, 1);
    for (uint32_t i = 0; i < count; i++) {
        CallTreeSample sample = walk->samples[i];
        keys.count = 0;
        for (uint32_t key; call_tree_walk_read(walk, &sample, &key);)
            vec_push(&keys, key);
        XXH128_hash_t digest = XXH3_128bits(keys.items, keys.count * sizeof *keys.items);
        stack_of[i] = interner_add(&digests, &digest, sizeof digest, NULL);
        if (stack_of[i] == stacks.count)
            vec_push(&stacks, (Stack){.first_sample = sample.sample});
        estimate_add(&stacks.items[stack_of[i]].sum, (Estimate){.value = sample.value});
    }
    for (uint32_t i = 0; i < count; i++) {
        const Stack *stack = &stacks.items[stack_of[i]];
        uint32_t sample = walk->samples[i].sample;
        FlameWeight *weight = &weights->of_sample[sample];
        weight->is_dropped = drops_negative && stack->sum.value < 0;
        weight->width =
            sample == stack->first_sample && !weight->is_dropped ? size_of(stack->sum.value) : 0;
    }
    vec_clear(&stacks);
    vec_clear(&keys);
}

static bool has_label(const Profile *profile, uint32_t sample, uint32_t key)
{
    Span labels = profile->samples.items[sample].labels;
    for (uint32_t i = 0; i < labels.count; i++) {
        if (profile->labels.items[labels.first + i].key.index == key)
            return true;
    }
    return false;
}

FlameWeights flame_weights_new(const CallTreeWalk *walk, bool drops_negative)
{
    const Profile *profile = walk->table->profile;
    FlameWeights weights = {.of_sample = g_new0(FlameWeight, profile->samples.count + 1)};
    uint32_t base_key;
    weights.has_base =
        interner_find(&profile->texts, PROFILE_BASE_LABEL, strlen(PROFILE_BASE_LABEL), &base_key);
    for (uint32_t i = 0; i < call_tree_walk_top(walk)->samples.count; i++) {
        const CallTreeSample *sample = &walk->samples[i];
        FlameWeight *weight = &weights.of_sample[sample->sample];
        weight->width = size_of(sample->value);
        weights.is_diff |= sample->value < 0;
        if (weights.has_base && has_label(profile, sample->sample, base_key))
            weight->base = -MAX(sample->value, -INT64_MAX);
    }
    if (weights.is_diff)
        cancel_out(&weights, walk, drops_negative);
    return weights;
}

void flame_weights_clear(FlameWeights *weights)
{
    g_free(weights->of_sample);
}

void flame_weights_match(FlameWeights *weights, const CallTreeWalk *walk, const FlameNames *names)
{
    for (uint32_t i = 0; i < call_tree_walk_top(walk)->samples.count; i++) {
        CallTreeSample sample = walk->samples[i];
        for (uint32_t key, depth = 1; call_tree_walk_read(walk, &sample, &key); depth++) {
            if (names->list.items[key].matches)
                weights->of_sample[sample.sample].match_depth = depth;
        }
    }
}
