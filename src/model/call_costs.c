#include "model/call_costs.h"

#include "model/entry_stacks.h"

/* A call with one of its callees, or with NULL for all of them. */
typedef struct {
    const Location *call;
    const char *callee;
} Edge;

typedef struct {
    Edge edge;
    Estimate value;
    const Sample *counted_in;
} Tally;

typedef struct {
    Interner edges;
    VEC(Tally) tallies; /* by edge */
    const Location *const *sites;
} Tallies;

static const char *outermost_name(const Profile *profile, const Location *location)
{
    Line line = profile->lines.items[location->lines.first + location->lines.count - 1];
    return profile_text(profile, profile->functions.items[line.function.index].name);
}

static void tally(Tallies *all, Edge edge, const Sample *sample, Estimate value)
{
    bool added;
    uint32_t index = interner_add(&all->edges, &edge, sizeof edge, &added);
    if (added)
        vec_push(&all->tallies, (Tally){.edge = edge});
    Tally *sum = &all->tallies.items[index];
    if (sum->counted_in != sample)
        estimate_add(&sum->value, value);
    sum->counted_in = sample;
}

static void add_sample(Tallies *all, const Profile *profile, const Sample *sample)
{
    Estimate value = profile_value(profile, sample);
    const LocationId *stack = profile->stacks.items + sample->stack.first;
    for (uint32_t i = 1; value.value && i < sample->stack.count; i++) {
        const Location *call = all->sites[stack[i].index];
        if (!call)
            continue;
        const char *callee = outermost_name(profile, &profile->locations.items[stack[i - 1].index]);
        tally(all, (Edge){call, NULL}, sample, value);
        tally(all, (Edge){call, callee}, sample, value);
    }
}

static int compare_callees(const void *left, const void *right)
{
    const Callee *a = left, *b = right;
    return a->value.value != b->value.value ? entry_compare_values(a->value, b->value)
                                            : strcmp(a->name, b->name);
}

static int compare_calls(const void *left, const void *right, void *context)
{
    const CallCost *a = left, *b = right;
    if (a->value.value != b->value.value)
        return entry_compare_values(a->value, b->value);
    if (a->location->address != b->location->address)
        return COMPARE(a->location->address, b->location->address);
    return strcmp(outermost_name(context, a->location), outermost_name(context, b->location));
}

/* Where there are addresses, a frame without one is a label. Profilers of scripts give none, and
 * their lines stand for calls. */
const Location **call_costs_find_sites(const Profile *profile, const bool *is_caller)
{
    bool has_addresses = false;
    vec_each (location, &profile->locations)
        has_addresses |= location->address != 0;
    const Location **sites = g_new0(const Location *, profile->locations.count + 1);
    for (size_t i = 0; i < profile->locations.count; i++) {
        const Location *location = &profile->locations.items[i];
        if (has_addresses && !location->address)
            continue;
        for (uint32_t j = 0; j < location->lines.count; j++) {
            if (is_caller[profile->lines.items[location->lines.first + j].function.index])
                sites[i] = location;
        }
    }
    return sites;
}

CallCosts call_costs_new(const Profile *profile, const bool *is_caller)
{
    g_autofree const Location **sites = call_costs_find_sites(profile, is_caller);
    return call_costs_of_sites(profile, sites);
}

CallCosts call_costs_of_sites(const Profile *profile, const Location *const *sites)
{
    Tallies all = {.sites = sites};
    vec_each (sample, &profile->samples)
        add_sample(&all, profile, sample);

    g_auto(Arena) scratch = {0};
    CallCost *by_location = arena_new(&scratch, CallCost, profile->locations.count);
    Estimate whole = {.value = profile_whole(profile).value};
    vec_each (sum, &all.tallies) {
        CallCost *call = &by_location[sum->edge.call - profile->locations.items];
        Estimate value = profile_part(profile, sum->value, whole);
        call->location = sum->edge.call;
        if (sum->edge.callee)
            vec_push(&call->callees, (Callee){sum->edge.callee, value});
        else
            call->value = value;
    }
    interner_clear(&all.edges);
    vec_clear(&all.tallies);

    CallCosts calls = {0};
    for (size_t i = 0; i < profile->locations.count; i++) {
        vec_sort(&by_location[i].callees, compare_callees);
        if (by_location[i].value.value)
            vec_push(&calls, by_location[i]);
        else
            vec_clear(&by_location[i].callees);
    }
    if (calls.count)
        qsort_r(calls.items, calls.count, sizeof *calls.items, compare_calls, (void *)profile);
    return calls;
}

void call_costs_clear(CallCosts *calls)
{
    vec_each (call, calls)
        vec_clear(&call->callees);
    vec_clear(calls);
}
