#include "model/code_costs.h"

static CodeRole role_at(uint32_t depth)
{
    return depth ? CODE_AS_CALLER : CODE_AS_LEAF;
}

uint8_t *code_costs_roles(const Profile *profile, bool mean)
{
    uint8_t *roles = g_new0(uint8_t, profile->locations.count + 1);
    vec_each (sample, &profile->samples) {
        GraphSum sum = graph_sum_of(profile, sample, mean);
        if (!sum.value && !sum.count)
            continue;
        for (uint32_t depth = 0; depth < sample->stack.count; depth++)
            roles[profile->stacks.items[sample->stack.first + depth].index] |=
                (uint8_t)role_at(depth);
    }
    return roles;
}

static int compare_charges(const void *left, const void *right)
{
    const CodeCharge *a = left, *b = right;
    int order = COMPARE(a->location.index, b->location.index);
    return order ? order : COMPARE(b->is_own, a->is_own);
}

void code_costs_sum(const Profile *profile, bool mean, CodeCharges *charges)
{
    /* A leaf's own charges come first, so that no other has marked their places as counted. */
    vec_sort(charges, compare_charges);
    g_auto(Arena) scratch = {0};
    Span *spans = arena_new(&scratch, Span, profile->locations.count + 1);
    for (size_t i = charges->count; i-- > 0;) {
        Span *span = &spans[charges->items[i].location.index];
        *span = (Span){(uint32_t)i, span->count + 1};
    }

    for (size_t number = 1; charges->count && number <= profile->samples.count; number++) {
        const Sample *sample = &profile->samples.items[number - 1];
        GraphSum sum = graph_sum_of(profile, sample, mean);
        for (uint32_t depth = 0; depth < sample->stack.count; depth++) {
            Span span = spans[profile->stacks.items[sample->stack.first + depth].index];
            for (uint32_t i = span.first; i < span.first + span.count; i++) {
                const CodeCharge *charge = &charges->items[i];
                if (!(charge->roles & role_at(depth)) || charge->cost->last_sample == number)
                    continue;
                charge->cost->last_sample = number;
                graph_sum_add(&charge->cost->cum, sum);
                if (depth == 0 && charge->is_own)
                    graph_sum_add(&charge->cost->flat, sum);
            }
        }
    }
    vec_clear(charges);
}
