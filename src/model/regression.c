/* Two runs of one program differ by the luck of sampling and, where time is measured, by the speed
 * of the machine. The first is known from the number of samples. The second shows in the functions
 * that did not change, which are the many: how much slower they are is the drift, and their spread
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

static bool is_in_period_unit(const Profile *profile, size_t type)
{
    return profile->period > 0 && type < profile->types.count &&
           profile->types.items[type].unit.index == profile->period_type.unit.index;
}

/* What one hit of the sampler stands for. A file does not say, but its period or its counts do. */
static double weight_of_hit(const Profile *profile, const Sample *sample)
{
    if (is_in_period_unit(profile, profile->chosen))
        return (double)profile->period;
    size_t index = (size_t)(sample - profile->samples.items);
    const Estimate *values = &profile->values.items[index * profile->types.count];
    double value = fabs((double)values[profile->chosen].value);
    /* A heap's objects are sampled by their bytes, which come next. */
    if (is_in_period_unit(profile, profile->chosen + 1) && values[profile->chosen + 1].value > 0)
        return fmax(1, value * (double)profile->period / (double)values[profile->chosen + 1].value);
    int64_t count = profile_divisor(profile, sample);
    TextId counted = profile->types.items[0].name;
    bool counts_hits =
        is_named(profile, counted, "samples") || is_named(profile, counted, "contentions");
    return counts_hits && count > 0 ? value / (double)count : 1;
}

/* A trace knows its variances. But CPU time that it accounts without samples, as [system], is no
 * steadier from run to run for that. */
static void assume_sampling(Profile *profile)
{
    bool is_known = profile->is_recorded && !is_named(profile, profile->period_type.name, "cpu");
    profile->has_exact_total = false;
    for (size_t i = 0; !is_known && i < profile->samples.count; i++) {
        Estimate *value = &profile->values.items[i * profile->types.count + profile->chosen];
        value->variance =
            fmax(value->variance,
                 fabs((double)value->value) * weight_of_hit(profile, &profile->samples.items[i]));
    }
}

typedef struct {
    Interner *names;
    Pairs flat; /* both by the index of a name */
    Pairs cum;
} Comparison;

static void add_to(Pairs *pairs, uint32_t index, bool is_after, GraphSum sum)
{
    vec_extend_to(pairs, (size_t)index + 1);
    Pair *pair = &pairs->items[index];
    estimate_add(is_after ? &pair->after : &pair->before, (Estimate){sum.value, sum.variance});
}

static void add_side(Comparison *comparison, Profile *profile, const NodeRules *rules,
                     bool is_after)
{
    assume_sampling(profile);
    g_autoptr(NodeTable) table = node_table_new(profile, rules);
    g_autoptr(Graph) graph = graph_new(table, false, false);
    vec_each (node, &graph->nodes) {
        const char *name = node_name(table, node->id);
        if (g_str_equal(name, LABEL_UNSAMPLED) || g_str_equal(name, LABEL_LOST) ||
            g_str_equal(name, LABEL_CUT))
            continue;
        uint32_t index = interner_add_string(comparison->names, name, NULL);
        add_to(&comparison->flat, index, is_after, node->flat);
        add_to(&comparison->cum, index, is_after, node->cum);
    }
}

static int by_value(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static bool is_witness(const Pair *pair)
{
    return pair->before.value > 0 && pair->after.value > 0 &&
           sqrt(pair->before.variance + pair->after.variance) <
               WITNESS_ERROR * (double)pair->before.value;
}

/* One hot path and its callers cannot vouch for each other. */
static bool has_separate_witnesses(const Pairs *cum)
{
    double least = INFINITY, most = 0;
    vec_each (pair, cum) {
        if (is_witness(pair)) {
            least = fmin(least, (double)pair->before.value);
            most = fmax(most, (double)pair->before.value);
        }
    }
    return least < 0.9 * most;
}

/* The logarithms of the witnesses' ratios, in order. A chain of callers with one figure is one. */
static Numbers ratios_of(const Pairs *pairs)
{
    Numbers ratios = {0};
    g_auto(Interner) seen = {0};
    vec_each (pair, pairs) {
        int64_t values[] = {pair->before.value, pair->after.value};
        bool is_new = is_witness(pair);
        if (is_new)
            interner_add(&seen, values, sizeof values, &is_new);
        if (is_new)
            vec_push(&ratios, log((double)values[1] / (double)values[0]));
    }
    vec_sort(&ratios, by_value);
    return ratios;
}

/* A function that grew takes its callers with it, so we go by the lower quartile. */
static double find_drift(const Pairs *cum)
{
    Numbers ratios = ratios_of(cum);
    double drift =
        has_separate_witnesses(cum) && ratios.count ? exp(ratios.items[(ratios.count - 1) / 4]) : 1;
    vec_clear(&ratios);
    return CLAMP(drift, 1, MOST_DRIFT);
}

/* A standard deviation, as a part of the value, from the median distance to the median. */
static double find_spread(const Pairs *flat)
{
    Numbers ratios = ratios_of(flat);
    double spread = 0;
    if (ratios.count >= LEAST_WITNESSES_OF_SPREAD) {
        double middle = ratios.items[ratios.count / 2];
        vec_each (ratio, &ratios)
            *ratio = fabs(*ratio - middle);
        vec_sort(&ratios, by_value);
        spread = 1.4826 * ratios.items[(ratios.count - 1) / 2];
    }
    vec_clear(&ratios);
    return spread;
}

typedef struct {
    const RegressionRules *rules;
    double drift;
    double spread;
    double deviations;
    double least_growth;
} Bar;

static bool passes(const Bar *bar, const Pair *pair, Regression *regression)
{
    double expected = (double)pair->before.value * bar->drift;
    double growth = (double)pair->after.value - expected;
    double of_sampling =
        sqrt(pair->before.variance * bar->drift * bar->drift + pair->after.variance);
    double noise = bar->deviations * fmax(of_sampling, bar->spread * expected);
    regression->old_value = pair->before.value;
    regression->new_value = pair->after.value;
    regression->noise = (int64_t)fmin(noise, 0x1p62);
    return growth > bar->rules->max_growth * fabs(expected) && growth > noise &&
           growth > bar->least_growth;
}

/* `main` grows with anything. A caller is worth naming if its share of the whole has grown too. */
static bool gains_share(const Regressions *found, const Regression *regression)
{
    return (double)regression->new_value * (double)found->old_total >
           1.02 * (double)regression->old_value * (double)found->new_total;
}

static void collect(const Comparison *comparison, const Bar *bar, bool every_caller,
                    Regressions *found)
{
    for (uint32_t i = 0; i < comparison->flat.count; i++) {
        Regression regression = {.name = interner_get(comparison->names, i)};
        regression.is_cum = every_caller || !passes(bar, &comparison->flat.items[i], &regression);
        if (!regression.is_cum || (passes(bar, &comparison->cum.items[i], &regression) &&
                                   (every_caller || gains_share(found, &regression))))
            vec_push(&found->items, regression);
    }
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
    Comparison comparison = {.names = &found.names};
    add_side(&comparison, before, &rules->nodes, false);
    add_side(&comparison, after, &rules->nodes, true);
    found.compared_count = comparison.flat.count;

    const char *unit = profile_text(after, after->types.items[after->chosen].unit);
    bool is_time = g_str_has_suffix(unit, "seconds");
    found.drift = is_time ? find_drift(&comparison.cum) : 1;
    Bar bar = {rules, found.drift, is_time ? find_spread(&comparison.flat) : 0,
               sqrt(2 * log((double)MAX(found.compared_count, 1) / FALSE_ALARM)),
               rules->least_fraction * fabs((double)found.old_total)};
    collect(&comparison, &bar, rules->by_cum, &found);
    if (!found.items.count)
        collect(&comparison, &bar, true, &found);

    vec_sort(&found.items, by_growth);
    vec_clear(&comparison.flat);
    vec_clear(&comparison.cum);
    return found;
}

void regressions_clear(Regressions *regressions)
{
    vec_clear(&regressions->items);
    interner_clear(&regressions->names);
}
