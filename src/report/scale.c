#include "report/scale.h"

#include "model/value_unit.h"

/* We can show values in KiB, but leave a profile's own "KiB" unconverted, as pprof does. */
static const ValueUnit *find_source(const char *text)
{
    const ValueUnit *unit = value_unit_find(text);
    return unit && !g_str_has_suffix(unit->symbol, "iB") ? unit : NULL;
}

/* The family's largest unit that is no more than `amount`, or else its default one. */
static const ValueUnit *unit_for(UnitFamily family, double amount)
{
    const ValueUnit *best = NULL, *fallback = VALUE_UNITS;
    for (const ValueUnit *unit = VALUE_UNITS; unit->symbol; unit++) {
        if (unit->family != family)
            continue;
        if (unit->is_default)
            fallback = unit;
        if (amount / unit->size >= 1 && (!best || unit->size > best->size))
            best = unit;
    }
    return best ? best : fallback;
}

static bool is_automatic(const char *unit)
{
    return g_str_equal(unit, "minimum") || g_str_equal(unit, "auto");
}

double scale_convert(int64_t value, const char *from, const char *to, const char **unit)
{
    const ValueUnit *source = find_source(from);
    if (!source) {
        bool goes_unsaid = is_automatic(to) || g_str_equal(to, "count") ||
                           g_str_equal(to, "sample") || g_str_equal(to, "unit");
        if (unit)
            *unit = goes_unsaid ? "" : to;
        return (double)value;
    }
    double amount = (double)value * source->size;
    const ValueUnit *target =
        is_automatic(to) ? unit_for(source->family, fabs(amount)) : value_unit_find(to);
    if (!target || target->family != source->family)
        target = unit_for(source->family, 0);
    if (unit)
        *unit = target->symbol;
    return amount / target->size;
}

ScaleText scale_label(int64_t value, const char *from, const char *to)
{
    ScaleText out = {"0"};
    if (!value)
        return out;
    const char *unit;
    double number = scale_convert(value, from, to, &unit);
    size_t length = (size_t)g_snprintf(out.text, sizeof out.text, "%.2f", number);
    if (g_str_has_suffix(out.text, ".00"))
        out.text[length -= 3] = '\0';
    if (g_str_equal(out.text, "0") || g_str_equal(out.text, "-0"))
        return (ScaleText){"0"};
    g_strlcpy(out.text + length, unit, sizeof out.text - length);
    return out;
}

ScaleText scale_percent(int64_t part, int64_t whole)
{
    if (!part || !whole)
        return (ScaleText){"    0%"};
    double percent = fabs((double)part / (double)whole) * 100;
    ScaleText out = {"  100%"};
    if (percent < 1)
        g_snprintf(out.text, sizeof out.text, "%5.2g%%", percent);
    else if (percent < 99.95 || percent > 100.05)
        g_snprintf(out.text, sizeof out.text, "%5.2f%%", percent);
    return out;
}

Scale scale_new(const Profile *profile, const ReportOptions *options)
{
    ProfileWhole whole = profile_whole(profile);
    return (Scale){
        .from = profile_text(profile, profile->types.items[profile->chosen].unit),
        .to = options->unit && *options->unit ? options->unit : "minimum",
        .ratio = options->divide_by > 0 ? 1 / options->divide_by : 1,
        .whole = graph_figure((GraphSum){whole.value, options->mean ? whole.count : 0, 0}),
    };
}

int64_t scale_divide(const Scale *scale, int64_t value)
{
    if (scale->ratio == 1)
        return value;
    double result = (double)value * scale->ratio;
    if (fabs(result) < 0x1p63)
        return (int64_t)result;
    return result < 0 ? INT64_MIN : INT64_MAX;
}

ScaleText scale_text(const Scale *scale, int64_t value)
{
    return scale_label(scale_divide(scale, value), scale->from, scale->to);
}

/* Of the nodes' flat figures, or cum where they have none. 0 if all are. */
static int64_t smallest_figure(const Graph *graph)
{
    uint64_t smallest = 0;
    vec_each (node, &graph->nodes) {
        uint64_t size = graph_magnitude(graph_figure(node->flat));
        if (!size)
            size = graph_magnitude(graph_figure(node->cum));
        if (size && (!smallest || size < smallest))
            smallest = size;
    }
    return (int64_t)MIN(smallest, INT64_MAX);
}

void scale_fit(Scale *scale, const Graph *graph, bool for_integers)
{
    if (!g_str_equal(scale->to, "minimum") || !graph->nodes.count)
        return;
    const ValueUnit *source = find_source(scale->from);
    if (!source) {
        scale->to = scale->from;
        return;
    }
    int64_t smallest = smallest_figure(graph);
    double low = (double)scale_divide(scale, smallest ? smallest : scale->whole);
    double high = (double)scale_divide(scale, scale->whole);
    const ValueUnit *unit = unit_for(source->family, fabs(low) * source->size);
    bool spans_units = unit != unit_for(source->family, fabs(high) * source->size);
    if (spans_units && 100 * low < high && !for_integers)
        unit = unit_for(source->family, 100 * fabs(low) * source->size);
    scale->to = unit->symbol;
}
