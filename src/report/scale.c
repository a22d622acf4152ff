#include "report/scale.h"

typedef enum {
    FAMILY_SIZE,
    FAMILY_TIME,
    FAMILY_COMPUTE,
} Family;

typedef struct {
    const char *symbol;
    const char *spellings[3]; /* in lower case and singular */
    double size;
    Family family;
    bool is_default; /* stands in for a unit of another family */
} Unit;

/* Each family from its smallest. */
static const Unit UNITS[] = {
    {"B", {"b", "byte"}, 1, FAMILY_SIZE, true},
    {"kB", {"kb", "kbyte", "kilobyte"}, 0x1p10, FAMILY_SIZE, false},
    {"MB", {"mb", "mbyte", "megabyte"}, 0x1p20, FAMILY_SIZE, false},
    {"GB", {"gb", "gbyte", "gigabyte"}, 0x1p30, FAMILY_SIZE, false},
    {"TB", {"tb", "tbyte", "terabyte"}, 0x1p40, FAMILY_SIZE, false},
    {"PB", {"pb", "pbyte", "petabyte"}, 0x1p50, FAMILY_SIZE, false},
    {"KiB", {"kib"}, 0x1p10, FAMILY_SIZE, false},
    {"MiB", {"mib"}, 0x1p20, FAMILY_SIZE, false},
    {"GiB", {"gib"}, 0x1p30, FAMILY_SIZE, false},
    {"ns", {"ns", "nanosecond"}, 1, FAMILY_TIME, false},
    {"us", {"us", "μs", "microsecond"}, 1e3, FAMILY_TIME, false},
    {"ms", {"ms", "millisecond"}, 1e6, FAMILY_TIME, false},
    {"s", {"s", "sec", "second"}, 1e9, FAMILY_TIME, true},
    {"hrs", {"hr", "hour"}, 3600e9, FAMILY_TIME, false},
    {"n*GCU", {"nanogcu"}, 1e-9, FAMILY_COMPUTE, false},
    {"u*GCU", {"microgcu"}, 1e-6, FAMILY_COMPUTE, false},
    {"m*GCU", {"milligcu"}, 1e-3, FAMILY_COMPUTE, false},
    {"GCU", {"gcu"}, 1, FAMILY_COMPUTE, true},
    {"k*GCU", {"kilogcu"}, 1e3, FAMILY_COMPUTE, false},
    {"M*GCU", {"megagcu"}, 1e6, FAMILY_COMPUTE, false},
    {"G*GCU", {"gigagcu"}, 1e9, FAMILY_COMPUTE, false},
    {"T*GCU", {"teragcu"}, 1e12, FAMILY_COMPUTE, false},
    {"P*GCU", {"petagcu"}, 1e15, FAMILY_COMPUTE, false},
};

static const Unit *find_unit(const char *text)
{
    size_t length = strlen(text);
    bool may_be_plural = length > 2 && g_ascii_tolower(text[length - 1]) == 's';
    for (const Unit *unit = UNITS; unit < UNITS + G_N_ELEMENTS(UNITS); unit++) {
        for (size_t i = 0; i < G_N_ELEMENTS(unit->spellings) && unit->spellings[i]; i++) {
            const char *spelling = unit->spellings[i];
            if (*spelling != g_ascii_tolower(*text))
                continue;
            size_t size = strlen(spelling);
            bool fits = size == length || (may_be_plural && size == length - 1);
            if (fits && g_ascii_strncasecmp(text, spelling, size) == 0)
                return unit;
        }
    }
    return NULL;
}

/* The family's largest unit that is no more than `amount`, or else its default one. */
static const Unit *unit_for(Family family, double amount)
{
    const Unit *best = NULL, *fallback = UNITS;
    for (const Unit *unit = UNITS; unit < UNITS + G_N_ELEMENTS(UNITS); unit++) {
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
    const Unit *source = find_unit(from);
    if (!source) {
        bool goes_unsaid = is_automatic(to) || g_str_equal(to, "count") ||
                           g_str_equal(to, "sample") || g_str_equal(to, "unit");
        if (unit)
            *unit = goes_unsaid ? "" : to;
        return (double)value;
    }
    double amount = (double)value * source->size;
    const Unit *target = is_automatic(to) ? unit_for(source->family, fabs(amount)) : find_unit(to);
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
    const Unit *source = find_unit(scale->from);
    if (!source) {
        scale->to = scale->from;
        return;
    }
    int64_t smallest = smallest_figure(graph);
    double low = (double)scale_divide(scale, smallest ? smallest : scale->whole);
    double high = (double)scale_divide(scale, scale->whole);
    const Unit *unit = unit_for(source->family, fabs(low) * source->size);
    bool spans_units = unit != unit_for(source->family, fabs(high) * source->size);
    if (spans_units && 100 * low < high && !for_integers)
        unit = unit_for(source->family, 100 * fabs(low) * source->size);
    scale->to = unit->symbol;
}
