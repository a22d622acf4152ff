#include "cli/suggestion.h"

#include "base/text.h"
#include "base/units.h"
#include "cli/verbs.h"

#include <glob.h>
#include <inttypes.h>

static void append_time(GString *words, const char *option, int64_t time_ns)
{
    bool is_round = time_ns % NS_PER_MS == 0;
    g_string_append_printf(words, " %s=%" PRId64 "%s", option,
                           is_round ? time_ns / NS_PER_MS : time_ns, is_round ? "ms" : "ns");
}

static void append_quoted(GString *words, const char *prefix, const char *text)
{
    g_autofree char *quoted = text_join_command((char *const[]){(char *)text, NULL});
    g_string_append_printf(words, " %s%s", prefix, quoted);
}

char *suggestion_arguments(const Filter *filter, const char *source)
{
    GString *words = g_string_new(NULL);
    if (filter->from_ns)
        append_time(words, "--from", filter->from_ns);
    if (filter->to_ns != TIME_NEVER)
        append_time(words, "--to", filter->to_ns);
    if (filter->pid)
        g_string_append_printf(words, " --pid=%" PRId64, filter->pid);
    if (filter->thread)
        append_quoted(words, "--thread=", filter->thread);
    if (filter->zone)
        append_quoted(words, "--zone=", filter->zone);
    if (filter->pool)
        append_quoted(words, "--pool=", filter->pool);
    if (!g_str_equal(source, DEFAULT_TRACE_PATH))
        append_quoted(words, source[0] == '-' && source[1] ? "./" : "", source);
    return g_string_free(words, FALSE);
}

static size_t count_matches(const char *prefix, size_t length, const char *ending)
{
    g_autofree char *pattern = g_strdup_printf("%.*s%s", (int)length, prefix, ending);
    glob_t found = {0};
    size_t count = glob(pattern, GLOB_NOSORT, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

char *suggestion_arguments_for_files(const Filter *filter, char *const *names)
{
    enum {
        MOST_LISTED = 4
    };
    size_t count = 0, shared = strlen(names[0]);
    for (; names[count]; count++) {
        while (strncmp(names[count], names[0], shared) != 0)
            shared--;
    }
    const char *ending = g_str_has_suffix(names[0], ".sonde") ? "*.sonde" : "*";
    bool is_pattern =
        count > MOST_LISTED && shared && count_matches(names[0], shared, ending) == count;
    g_autofree char *first = g_strndup(names[0], is_pattern ? shared : strlen(names[0]));
    g_autofree char *start = suggestion_arguments(filter, first);
    GString *words = g_string_new(start);
    if (is_pattern)
        g_string_append(words, ending);
    for (size_t i = 1; !is_pattern && i < count; i++)
        append_quoted(words, names[i][0] == '-' ? "./" : "", names[i]);
    return g_string_free(words, FALSE);
}
