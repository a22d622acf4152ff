#include "live/sections.h"

#include "base/error.h"
#include "base/units.h"

/* Each record costs a reading of every process and a chunk of the trace. */
#define MIN_INTERVAL_NS (10 * NS_PER_MS)
#define MIN_INTERVAL_BYTES (64 * KIB)

/* In the order of their bits. */
static const char *const WORDS[] = {"memory", "heap", "cpu", "threads", "top", "gc", "json", NULL};

static Sections find_word(const char *word)
{
    for (unsigned i = 0; WORDS[i]; i++) {
        if (g_ascii_strcasecmp(word, WORDS[i]) == 0)
            return 1u << i;
    }
    return 0;
}

bool sections_parse(const char *list, Sections *sections, GError **error)
{
    g_auto(GStrv) words = g_strsplit(list, ",", -1);
    const char *unknown = NULL;
    *sections = 0;
    for (char **word = words; *word; word++) {
        Sections found = find_word(g_strstrip(*word));
        *sections |= found;
        if (!found && **word && !unknown)
            unknown = *word;
    }
    if (!(*sections & ~(Sections)SECTIONS_AS_JSON))
        *sections |= SECTION_MEMORY | SECTION_HEAP | SECTION_CPU | SECTION_THREADS;
    if (!unknown)
        return true;
    g_autofree char *known = g_strjoinv(", ", (char **)WORDS);
    return error_set_usage(error, "'%s' is not one of %s", unknown, known);
}

bool stats_interval_parse(const char *text, StatsInterval *interval, GError **error)
{
    *interval = (StatsInterval){0};
    if (!g_str_has_suffix(text, "M") && units_parse_time(text, &interval->time_ns, NULL)) {
        bool is_bare = !text[strspn(text, "0123456789. ")];
        if (is_bare && interval->time_ns >= MIN_INTERVAL_BYTES * NS_PER_SECOND)
            return error_set_usage(error, "'%s' could be seconds or bytes: add s or B", text);
        return interval->time_ns >= MIN_INTERVAL_NS ||
               error_set_usage(error, "a time must be at least %s",
                               units_time(MIN_INTERVAL_NS).text);
    }
    if (!units_parse_size(text, &interval->allocated_bytes, NULL))
        return error_set_usage(error,
                               "'%s' is neither a time, such as 500ms, 1s or 2m, nor an amount "
                               "allocated, such as 256MiB",
                               text);
    return interval->allocated_bytes >= MIN_INTERVAL_BYTES ||
           error_set_usage(error, "an amount must be at least %s",
                           units_size(MIN_INTERVAL_BYTES).text);
}
