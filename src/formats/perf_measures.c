#include "formats/perf_measures.h"

#include "base/error.h"

enum {
    EVENT_LIMIT = 1024,
    VALUE_COUNT_LIMIT = 1 << 26, /* every stack has a value for every event */
};

void perf_measures_clear(PerfMeasures *events)
{
    interner_clear(&events->names);
    vec_clear(&events->has_periods);
    vec_clear(&events->of_sample);
}

void perf_measures_begin(StackBuilder *builder)
{
    builder_add_type(builder, "samples", "count");
    builder_add_type(builder, "events", "count");
}

bool perf_measures_add_sample(PerfMeasures *events, const PerfHeader *header, StackBuilder *builder,
                              GError **error)
{
    uint32_t event =
        interner_add(&events->names, header->event.at, slice_size(header->event), NULL);
    if (event >= EVENT_LIMIT)
        return error_set(error, "more than the limit of %d kinds of event", EVENT_LIMIT);
    vec_extend_to(&events->has_periods, (size_t)event + 1);
    events->has_periods.items[event] |= header->has_period;

    /* The label also keeps the samples of different events from being summed. */
    if (!slice_is_empty(header->event)) {
        Label label = {.key = profile_add_text(builder->profile, "event")};
        label.text = builder_text(builder, header->event);
        vec_push(&builder->labels, label);
    }
    if (!builder_add_sample(builder, (int64_t[]){1, header->has_period ? header->period : 1},
                            error))
        return false;
    if (builder->last_sample == events->of_sample.count)
        vec_push(&events->of_sample, event);
    if (events->of_sample.count * events->has_periods.count > VALUE_COUNT_LIMIT)
        return error_set(error, "stacks times kinds of event pass the limit of %d",
                         VALUE_COUNT_LIMIT);
    return true;
}

/* `cycles` for `cycles:uppp`. perf adds such modifiers unasked. */
static Slice plain_name(const PerfMeasures *events, uint32_t event)
{
    const char *name = interner_get(&events->names, event), *colon = strrchr(name, ':');
    if (colon && !colon[1 + strspn(colon + 1, "ukhpPGHSDIWeb")])
        return (Slice){name, colon};
    return slice_of(*name ? name : "events");
}

static bool is_clock(Slice name)
{
    const char *terms = slice_find(name, "/"); /* as in cpu-clock/period=1000/ */
    name.end = terms ? terms : name.end;
    return slice_is(name, "cpu-clock") || slice_is(name, "task-clock");
}

static ValueType type_of(const PerfMeasures *events, uint32_t event, StackBuilder *builder)
{
    Slice name = plain_name(events, event);
    bool is_time = is_clock(name) && events->has_periods.items[event];
    g_autofree char *plain = g_strndup(name.at, slice_size(name));
    bool is_ambiguous = false;
    for (uint32_t other = 0; other < events->has_periods.count; other++) {
        Slice other_name = plain_name(events, other);
        is_ambiguous |= other != event && slice_is(other_name, plain);
    }
    return builder_value_type(builder, is_ambiguous ? interner_get(&events->names, event) : plain,
                              is_time ? "nanoseconds" : "count");
}

/* The first event that measures time on a CPU, or else the first. */
static uint32_t default_event(const PerfMeasures *events)
{
    for (uint32_t event = 0; event < events->has_periods.count; event++) {
        Slice name = plain_name(events, event);
        if (is_clock(name) || slice_is(name, "cycles") || slice_is(name, "cpu-cycles") ||
            slice_find(name, "/cycles"))
            return event;
    }
    return 0;
}

void perf_measures_finish(const PerfMeasures *events, StackBuilder *builder)
{
    Profile *profile = builder->profile;
    uint32_t count = interner_count(&events->names);
    if (count == 1 && !events->has_periods.items[0] &&
        !*(const char *)interner_get(&events->names, 0))
        count = 0; /* nothing is known but the number of samples */

    profile->types.count = 1;
    for (uint32_t event = 0; event < count; event++)
        vec_push(&profile->types, type_of(events, event, builder));
    profile->chosen = count ? 1 + default_event(events) : 0;
    profile->period_type = profile->types.items[profile->chosen];

    g_autofree Estimate *pairs = profile->values.items;
    memset(&profile->values, 0, sizeof profile->values);
    vec_extend_to(&profile->values, profile->samples.count * profile->types.count);
    for (size_t i = 0; i < profile->samples.count; i++) {
        Estimate *values = profile->values.items + i * profile->types.count;
        values[0] = pairs[2 * i];
        if (count)
            values[1 + events->of_sample.items[i]] = pairs[2 * i + 1];
    }
}
