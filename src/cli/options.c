#include "cli/options.h"

#include "base/error.h"
#include "base/units.h"
#include "record/record.h"

#define AT(member) offsetof(Settings, member)

// clang-format off
const Option OPTIONS[] = {
    {"output", "o", OPTIONS_OUTPUT, OPTION_TEXT, AT(output), "FILE",
     "write to FILE", 0, 0},
    {"attach", "p", OPTIONS_RECORD, OPTION_NUMBER, AT(filter.pid), "PID",
     "record this running process, without its heap, instead of a COMMAND", 1, UINT32_MAX},
    {"duration", NULL, OPTIONS_RECORD, OPTION_TIME, AT(duration_ns), "TIME",
     "end the recording after this long", 1, INT64_MAX / 2},
    {"frequency", NULL, OPTIONS_RECORD, OPTION_NUMBER, AT(frequency_hz), "HZ",
     "CPU samples a second, 0 for none (default 999)", 0, RECORD_MAX_FREQUENCY_HZ},
    {"waits", NULL, OPTIONS_RECORD, OPTION_SWITCH, AT(records_waits), "on|off",
     "record where threads wait (default on)", 0, 0},
    {"heap", NULL, OPTIONS_RECORD, OPTION_HEAP_MODE, AT(heap_mode), "MODE",
     "sampled (default), exact or off", 0, 0},
    {"heap-interval", NULL, OPTIONS_RECORD, OPTION_SIZE, AT(heap_interval_bytes), "SIZE",
     "mean bytes between heap samples (default 512KiB)", 1, RECORD_MAX_HEAP_INTERVAL_BYTES},
    {"memory-interval", NULL, OPTIONS_RECORD, OPTION_TIME, AT(memory_interval_ns), "TIME",
     "time between memory readings, 0 for none (default 1s)", 0, INT64_MAX / 2},
    {"memory-limit", NULL, OPTIONS_RECORD, OPTION_SIZE, AT(memory_limit_bytes), "SIZE",
     "write a snapshot when the RSS of a process first passes this", 1, INT64_MAX},
    {"stats-interval", NULL, OPTIONS_RECORD, OPTION_INTERVAL, AT(stats_interval), "STEP",
     "print statistics after each such time (1s) or amount allocated (256MiB)", 0, 0},
    {"stats-opts", NULL, OPTIONS_RECORD | OPTIONS_STATS, OPTION_SECTIONS, AT(stats_options), "LIST",
     "any of memory,heap,cpu,threads (the default), top, gc and json", 0, 0},
    {"stats-output", NULL, OPTIONS_RECORD, OPTION_TEXT, AT(stats_output), "WHERE",
     "stderr (default), stdout, or a path, to which .PID is added", 0, 0},
    {"segment-size", NULL, OPTIONS_RECORD, OPTION_SIZE, AT(segment_bytes), "SIZE",
     "trace between checkpoints (default 64MiB)", 1, INT64_MAX},
    {"quiet", "q", OPTIONS_RECORD, OPTION_FLAG, AT(quiet), NULL,
     "print no summary at the end", 0, 0},
    {"sample-index", "measure", OPTIONS_MEASURE, OPTION_MEASURE, AT(measure), "NAME",
     "cpu (default), samples, wait, waits, wall, {alloc,inuse,peak}_{space,objects} or "
     "resident_space", 0, 0},
    {"hide-external", NULL, OPTIONS_MEASURE, OPTION_FLAG, AT(hides_external), NULL,
     "count system libraries and headers as part of their callers", 0, 0},
    {"mode", NULL, OPTIONS_ENTRIES, OPTION_ENTRY_MODE, AT(report.entry_mode), "MODE",
     "outermost (default), executing, executing-base or reached", 0, 0},
    {"tree", NULL, OPTIONS_ENTRIES, OPTION_FLAG, AT(report.as_tree), NULL,
     "show a tree that grows from the function to its callers", 0, 0},
    {"calls", NULL, OPTIONS_ENTRIES, OPTION_FLAG, AT(report.with_calls), NULL,
     "also show what the function's call instructions cost", 0, 0},
    {"cum", NULL, OPTIONS_ORDER, OPTION_FLAG, AT(report.by_cum), NULL,
     "sort by cumulative value", 0, 0},
    {"nodecount", "n", OPTIONS_ROWS, OPTION_NUMBER, AT(report.row_count), "N",
     "show N rows, 0 for all (default: a screenful; all in JSON)", 0, INT32_MAX},
    {"limit", NULL, OPTIONS_LOG, OPTION_NUMBER, AT(report.log_count), "N",
     "show N allocations, 0 for all (default 20; all in JSON)", 0, INT64_MAX},
    {"short-lived", NULL, OPTIONS_LOG, OPTION_TIME, AT(report.short_lived_ns), "TIME",
     "blocks freed sooner than this are short-lived (default 1ms)", 0, INT64_MAX},
    {"from", NULL, OPTIONS_FILTER | OPTIONS_RANGE, OPTION_TIME, AT(filter.from_ns), "TIME",
     "start at this time since the start of the recording", 0, INT64_MAX},
    {"to", NULL, OPTIONS_FILTER | OPTIONS_RANGE, OPTION_TIME, AT(filter.to_ns), "TIME",
     "stop before this time", 0, INT64_MAX},
    {"pid", NULL, OPTIONS_FILTER | OPTIONS_RECORD, OPTION_NUMBER, AT(filter.pid), "PID",
     "only this process; in record, the same as --attach", 1, UINT32_MAX},
    {"thread", NULL, OPTIONS_FILTER, OPTION_TEXT, AT(filter.thread), "ID|REGEX",
     "only this thread, or those whose names match", 0, 0},
    {"json", NULL, OPTIONS_JSON, OPTION_FLAG, AT(report.json), NULL,
     "write JSON, with bytes and nanoseconds as integers", 0, 0},
    {"help", "h", OPTIONS_EVERYWHERE, OPTION_FLAG, AT(help), NULL,
     "show this help", 0, 0},
    {"version", NULL, OPTIONS_EVERYWHERE, OPTION_FLAG, AT(version), NULL,
     "show the version", 0, 0},
    {0},
};
// clang-format on

Settings options_defaults(void)
{
    return (Settings){
        .frequency_hz = RECORD_DEFAULT_FREQUENCY_HZ,
        .heap_mode = HEAP_MODE_SAMPLED,
        .heap_interval_bytes = RECORD_DEFAULT_HEAP_INTERVAL_BYTES,
        .segment_bytes = RECORD_DEFAULT_SEGMENT_BYTES,
        .records_waits = true,
        .memory_interval_ns = NS_PER_SECOND,
        .measure = MEASURE_CPU,
        .filter = FILTER_ALL,
        .report = {.row_count = REPORT_DEFAULT_COUNT,
                   .log_count = REPORT_DEFAULT_COUNT,
                   .short_lived_ns = NS_PER_MS,
                   .arguments = ""},
    };
}

const Option *options_find(const char *name)
{
    g_autofree char *spelled = g_strdelimit(g_strdup(name), "_", '-');
    for (const Option *option = OPTIONS; option->name; option++) {
        if (g_str_equal(spelled, option->name) || g_strcmp0(spelled, option->alias) == 0)
            return option;
    }
    return NULL;
}

static bool parse_flag(const char *text, bool *flag, GError **error)
{
    *flag = !text || g_str_equal(text, "true") || g_str_equal(text, "1");
    return *flag || g_str_equal(text, "false") || g_str_equal(text, "0") ||
           error_set_usage(error, "'%s' is neither true nor false", text);
}

static bool parse_switch(const char *text, bool *is_on, GError **error)
{
    *is_on = g_str_equal(text, "on");
    return *is_on || g_str_equal(text, "off") ||
           error_set_usage(error, "'%s' is neither on nor off", text);
}

static bool parse_heap_mode(const char *text, HeapMode *mode, GError **error)
{
    if (g_str_equal(text, "sampled"))
        *mode = HEAP_MODE_SAMPLED;
    else if (g_str_equal(text, "exact"))
        *mode = HEAP_MODE_EXACT;
    else if (g_str_equal(text, "off"))
        *mode = HEAP_MODE_OFF;
    else
        return error_set_usage(error, "'%s' is not sampled, exact or off", text);
    return true;
}

static bool parse_number(const char *text, int64_t *number, GError **error)
{
    return g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, number, NULL) ||
           error_set_usage(error, "'%s' is not a whole number", text);
}

static bool check_range(const Option *option, int64_t value, GError **error)
{
    UnitsText (*format)(int64_t) = option->type == OPTION_SIZE   ? units_size
                                   : option->type == OPTION_TIME ? units_time
                                                                 : units_count;
    if (value < option->least)
        return error_set_usage(error, "it must be at least %s", format(option->least).text);
    if (value > option->most)
        return error_set_usage(error, "it must be at most %s", format(option->most).text);
    return true;
}

static bool parse(const Option *option, const char *text, void *field, GError **error)
{
    switch (option->type) {
    case OPTION_FLAG:
        return parse_flag(text, field, error);
    case OPTION_SWITCH:
        return parse_switch(text, field, error);
    case OPTION_TEXT:
        *(const char **)field = text;
        return *text || error_set_usage(error, "it cannot be empty");
    case OPTION_NUMBER:
        return parse_number(text, field, error) && check_range(option, *(int64_t *)field, error);
    case OPTION_SIZE:
        return units_parse_size(text, field, error) &&
               check_range(option, *(int64_t *)field, error);
    case OPTION_TIME:
        return units_parse_time(text, field, error) &&
               check_range(option, *(int64_t *)field, error);
    case OPTION_MEASURE:
        return measure_parse(text, field, error);
    case OPTION_HEAP_MODE:
        return parse_heap_mode(text, field, error);
    case OPTION_ENTRY_MODE:
        return entry_mode_parse(text, field, error);
    case OPTION_INTERVAL:
        return stats_interval_parse(text, field, error);
    case OPTION_SECTIONS:
        *(const char **)field = text;
        return sections_parse(text, &(Sections){0}, error);
    }
    g_assert_not_reached();
}

bool options_set(Settings *settings, const Option *option, const char *value, GError **error)
{
    if (parse(option, value, (char *)settings + option->offset, error))
        return true;
    g_prefix_error(error, "--%s: ", option->name);
    return false;
}
