/* Reads the value of an option of each type. */
#include "cli/options.h"

#include "base/error.h"
#include "base/units.h"

/* The spellings are those of Go's flags, and of pprof's shell. */
static bool parse_flag(const char *text, bool *flag, GError **error)
{
    static const char *const YES[] = {"true", "t", "yes", "y", "1", NULL};
    static const char *const NO[] = {"false", "f", "no", "n", "0", NULL};
    g_autofree char *word = g_ascii_strdown(text ? text : "true", -1);
    if (!g_strv_contains(YES, word) && !g_strv_contains(NO, word))
        return error_set_usage(error, "'%s' is neither true nor false", text);
    *flag = g_strv_contains(YES, word);
    return true;
}

static bool parse_real(const char *text, const char *suffix, double *number, GError **error)
{
    char *end;
    double value = g_ascii_strtod(text, &end);
    if (end == text || (*end && !g_str_equal(end, suffix)) || !isfinite(value) || value < 0)
        return error_set_usage(error, "'%s' is not a number of at least 0", text);
    *number = value;
    return true;
}

static const char *const GRANULARITIES[] = {
    [GRANULARITY_FUNCTIONS] = "functions", [GRANULARITY_FILE_FUNCTIONS] = "filefunctions",
    [GRANULARITY_FILES] = "files",         [GRANULARITY_LINES] = "lines",
    [GRANULARITY_ADDRESSES] = "addresses",
};

static bool parse_granularity(const char *text, Granularity *granularity, GError **error)
{
    for (Granularity known = 0; known < G_N_ELEMENTS(GRANULARITIES); known++) {
        if (g_str_equal(text, GRANULARITIES[known])) {
            *granularity = known;
            return true;
        }
    }
    return error_set_usage(error, "'%s' is not functions, filefunctions, files, lines or addresses",
                           text);
}

static bool parse_sort(const char *text, bool *by_cum, GError **error)
{
    if (!g_str_equal(text, "cum") && !g_str_equal(text, "flat"))
        return error_set_usage(error, "'%s' is neither flat nor cum", text);
    *by_cum = g_str_equal(text, "cum");
    return true;
}

GArray *options_expand(const Option *shortcut)
{
    GArray *meanings = g_array_new(FALSE, FALSE, sizeof(GivenOption));
    g_auto(GStrv) words = g_strsplit_set(shortcut->value_name, ",=", -1);
    for (char **word = words; *word; word += 2)
        g_array_append_vals(meanings,
                            &(GivenOption){options_find(word[0]), g_intern_string(word[1])}, 1);
    return meanings;
}

static bool set_shortcut(Settings *settings, const Option *option, const char *text, GError **error)
{
    bool is_on = false;
    if (!parse_flag(text, &is_on, error))
        return false;
    g_autoptr(GArray) meanings = options_expand(option);
    for (guint i = 0; is_on && i < meanings->len; i++) {
        GivenOption meaning = g_array_index(meanings, GivenOption, i);
        options_set(settings, meaning.option, meaning.value, NULL);
    }
    return true;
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

static bool parse(Settings *settings, const Option *option, const char *text, GError **error)
{
    void *field = (char *)settings + option->offset;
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
    case OPTION_PATTERN:
        *(const char **)field = *text ? text : NULL;
        return true;
    case OPTION_LIST:
        if (*text)
            vec_push((TextList *)field, text);
        return true;
    case OPTION_REAL:
        return parse_real(text, "", field, error) &&
               (field != &settings->report.divide_by || *(double *)field > 0 ||
                error_set_usage(error, "it cannot be 0"));
    case OPTION_PERCENT:
        if (!parse_real(text, "%", field, error))
            return false;
        *(double *)field /= 100;
        return true;
    case OPTION_SHORTCUT:
        return set_shortcut(settings, option, text, error);
    case OPTION_GRANULARITY:
        return parse_granularity(text, field, error);
    case OPTION_SORT:
        return parse_sort(text, field, error);
    case OPTION_HEAP_MODE:
        return parse_heap_mode(text, field, error);
    case OPTION_ENTRY_MODE:
        return entry_mode_parse(text, field, error);
    case OPTION_LEVEL:
        return message_level_parse(text, field, error);
    case OPTION_MESSAGE_SOURCE:
        return message_source_parse(text, field, error);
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
    if (parse(settings, option, value, error))
        return true;
    g_prefix_error(error, "--%s: ", option->name);
    return false;
}

bool options_check(const Settings *settings, GError **error)
{
    if (settings->filter.from_ns > settings->filter.to_ns)
        return error_set_usage(error, "--from is later than --to");
    if (settings->source.bases.count && settings->source.diff_bases.count)
        return error_set_usage(error, "--base and --diff-base cannot both be given");
    if (settings->source.tls_key && !settings->source.tls_cert)
        return error_set_usage(error, "--tls-key needs --tls-cert");
    return true;
}

char *options_format(const Settings *settings, const Option *option)
{
    const void *field = (const char *)settings + option->offset;
    switch (option->type) {
    case OPTION_FLAG:
        return g_strdup(*(const bool *)field ? "true" : "false");
    case OPTION_TEXT:
    case OPTION_PATTERN:
        return g_strdup(*(const char *const *)field ? *(const char *const *)field : "");
    case OPTION_NUMBER:
        return g_strdup_printf("%" G_GINT64_FORMAT, *(const int64_t *)field);
    case OPTION_TIME:
        if (*(const int64_t *)field == TIME_NEVER || *(const int64_t *)field < 0)
            return g_strdup("");
        return g_strdup(units_time(*(const int64_t *)field).text);
    case OPTION_REAL:
        return *(const double *)field < 0 ? g_strdup("")
                                          : g_strdup_printf("%g", *(const double *)field);
    case OPTION_GRANULARITY:
        return g_strdup(GRANULARITIES[*(const Granularity *)field]);
    case OPTION_SORT:
        return g_strdup(*(const bool *)field ? "cum" : "flat");
    case OPTION_ENTRY_MODE:
        return g_strdup(entry_mode_name(*(const EntryMode *)field));
    default:
        g_assert_not_reached();
    }
}
