/* Two runs of one program differ by the luck of sampling and, where time is measured, by the speed
 * of the machine. The first is known from the number of samples. The second shows in the functions
 * that did not change, which are most: their median ratio is the drift, and their spread about it
 * is further noise. */
#include "model/regression.h"

#include "model/graph.h"
#include "trace/record.h"

/* The chance that luck alone fails a check is below this, however many functions there are. */
static const double FALSE_ALARM = 0.01;
/* More than this is never put down to the machine, even if every function shows it. */
static const double MOST_DRIFT = 1.35;
/* A function has a say in the drift if sampling leaves its ratio this certain. */
static const double WITNESS_ERROR = 0.25;

enum {
    LEAST_WITNESSES_OF_SPREAD = 5
};

typedef struct {
    Estimate before;
    Estimate after;
} Pair;

typedef VEC(Pair) Pairs;
typedef VEC(double) Numbers;

static bool is_named(const Profile *profile, TextId id, const char *name)
{
    return g_str_equal(profile_text(profile, id), name);
}

/* What one hit of the sampler stands for. A file does not say, but its period or its counts do. */
static double weight_of_hit(const Profile *profile, const Sample *sample)
{
    TextId unit = profile->types.items[profile->chosen].unit;
    if (profile->period > 0 && unit.index == profile->period_type.unit.index)
        return (double)profile->period;
    int64_t count = profile_divisor(profile, sample);
    if (count > 0 && is_named(profile, profile->types.items[0].name, "samples"))
        return fabs((double)profile_value(profile, sample).value) / (double)count;
    return 1;
}

static void assume_sampling(Profile *profile)
{
    profile->has_exact_total = false;
    for (size_t i = 0; !profile->is_recorded && i < profile->samples.count; i++) {
        Estimate *value = &profile->values.items[i * profile->types.count + profile->chosen];
        value->variance =
            fabs((double)value->value) * weight_of_hit(profile, &profile->samples.items[i]);
    }
}

static void add_side(Profile *profile, const RegressionRules *rules, bool is_after, Interner *names,
                     Pairs *pairs)
{
    assume_sampling(profile);
    g_autoptr(NodeTable) table = node_table_new(profile, &rules->nodes);
    g_autoptr(Graph) graph = graph_new(table, false, false);
    vec_each (node, &graph->nodes) {
        const char *name = node_name(table, node->id);
        GraphSum sum = rules->by_cum ? node->cum : node->flat;
        if (!sum.value || g_str_equal(name, LABEL_UNSAMPLED) || g_str_equal(name, LABEL_LOST))
            continue;
        uint32_t index = interner_add_string(names, name, NULL);
        vec_extend_to(pairs, (size_t)index + 1);
        Pair *pair = &pairs->items[index];
        estimate_add(is_after ? &pair->after : &pair->before, (Estimate){sum.value, sum.variance});
    }
}

static int by_value(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

/* The lower of two in the middle, so that of two functions the one that grew is not the measure. */
static double median(Numbers *numbers)
{
    vec_sort(numbers, by_value);
    return numbers->items[(numbers->count - 1) / 2];
}

typedef struct {
    double drift;
    double spread; /* a standard deviation, as a part of the value */
} Machine;

static Machine judge_machine(const Pairs *pairs)
{
    Numbers ratios = {0};
    vec_each (pair, pairs) {
        double before = (double)pair->before.value, after = (double)pair->after.value;
        if (before > 0 && after > 0 &&
            sqrt(pair->before.variance + pair->after.variance) < WITNESS_ERROR * before)
            vec_push(&ratios, log(after / before));
    }
    Machine machine = {.drift = 1};
    if (ratios.count > 1) {
        double middle = median(&ratios);
        machine.drift = CLAMP(exp(middle), 1, MOST_DRIFT);
        vec_each (ratio, &ratios)
            *ratio = fabs(*ratio - middle);
        if (ratios.count >= LEAST_WITNESSES_OF_SPREAD)
            machine.spread = 1.4826 * median(&ratios); /* from the median deviation, if normal */
    }
    vec_clear(&ratios);
    return machine;
}

static int by_growth(const void *left, const void *right)
{
    const Regression *a = left, *b = right;
    int order = COMPARE((double)b->new_value - (double)b->old_value,
                        (double)a->new_value - (double)a->old_value);
    return order ? order : strcmp(a->name, b->name);
}

Regressions regressions_find(Profile *before, Profile *after, const RegressionRules *rules)
{
    Regressions found = {.old_total = profile_total(before).value,
                         .new_total = profile_total(after).value};
    Pairs pairs = {0};
    add_side(before, rules, false, &found.names, &pairs);
    add_side(after, rules, true, &found.names, &pairs);
    found.compared_count = pairs.count;

    const char *unit = profile_text(after, after->types.items[after->chosen].unit);
    Machine machine = g_str_has_suffix(unit, "seconds") ? judge_machine(&pairs) : (Machine){1, 0};
    found.drift = machine.drift;

    double deviations = sqrt(2 * log((double)MAX(pairs.count, 1) / FALSE_ALARM));
    for (uint32_t i = 0; i < pairs.count; i++) {
        const Pair *pair = &pairs.items[i];
        double expected = (double)pair->before.value * machine.drift;
        double growth = (double)pair->after.value - expected;
        double of_sampling =
            sqrt(pair->before.variance * machine.drift * machine.drift + pair->after.variance);
        double noise = deviations * fmax(of_sampling, machine.spread * expected);
        if (growth > rules->max_growth * fabs(expected) && growth > noise &&
            growth > rules->least_fraction * fabs((double)found.old_total))
            vec_push(&found.items, (Regression){interner_get(&found.names, i), pair->before.value,
                                                pair->after.value, (int64_t)fmin(noise, 0x1p62)});
    }
    vec_sort(&found.items, by_growth);
    vec_clear(&pairs);
    return found;
}

void regressions_clear(Regressions *regressions)
{
    vec_clear(&regressions->items);
    interner_clear(&regressions->names);
}
