#include "model/pattern.h"

#include "base/error.h"

#define STEP_LIMIT "(*LIMIT_MATCH=2000000)"

/* The step limit bounds one match. These bound the sum of many that stay just under it. */
enum {
    ALLOWANCE_US = 3 * G_USEC_PER_SEC,
    ALLOWANCE_PER_MATCH_US = 100,
    MOST_CHARGED_US = 100000, /* so that being stopped in a match does not use it all up */
};

typedef enum {
    ANSWER_UNKNOWN,
    ANSWER_NO,
    ANSWER_YES,
} Answer;

struct Pattern {
    const char *origin;
    char *source;
    GRegex *regex;
    bool ignores_parameters;
    bool has_matched;
    bool has_given_up;
    int64_t allowance_us;
    VEC(uint8_t) answers; /* an Answer for each text */
};

/* Go takes the hyphen in [\w-.] for itself, where PCRE sees a bad range. */
static char *respell(const char *source)
{
    GString *text = g_string_new(NULL);
    bool is_quoted = false;
    for (const char *at = source; *at; at++) {
        g_string_append_c(text, *at);
        if (*at != '\\' || !at[1] || (is_quoted && at[1] != 'E'))
            continue;
        g_string_append_c(text, *++at);
        is_quoted = *at == 'Q';
        if (strchr("dDsSwW", *at) && at[1] == '-')
            g_string_append_c(text, '\\');
    }
    return g_string_free(text, FALSE);
}

static GRegex *compile(const char *source, GError **error)
{
    return g_regex_new(source, G_REGEX_DOLLAR_ENDONLY | G_REGEX_NEWLINE_LF, 0, error);
}

Pattern *pattern_new(const char *origin, const char *source, GError **error)
{
    g_autofree char *valid = g_utf8_make_valid(source, -1);
    g_autofree char *spelled = respell(valid);
    g_autofree char *limited = g_strconcat(STEP_LIMIT, spelled, NULL);

    /* First without the limit, which a message would quote. */
    g_autoptr(GError) cause = NULL;
    g_autoptr(GRegex) plain = compile(spelled, &cause);
    GRegex *regex = plain ? compile(limited, &cause) : NULL;
    if (!regex) {
        error_set_usage(error, "%s: %s", origin, cause->message);
        return NULL;
    }
    Pattern pattern = {origin, g_steal_pointer(&valid), regex, .allowance_us = ALLOWANCE_US};
    return g_memdup2(&pattern, sizeof pattern);
}

void pattern_free(Pattern *pattern)
{
    g_free(pattern->source);
    g_regex_unref(pattern->regex);
    vec_clear(&pattern->answers);
    g_free(pattern);
}

bool pattern_from_option(const char *origin, const char *source, Pattern **pattern, GError **error)
{
    *pattern = NULL;
    return !source || !*source || (*pattern = pattern_new(origin, source, error));
}

void pattern_ignore_parameters(Pattern *pattern)
{
    pattern->ignores_parameters = true;
}

static size_t length_without_parameters(const char *name)
{
    static const char *const PARTS_OF_NAMES[] = {"(anonymous namespace)", "operator()"};
    const char *at = name;
    while (*at) {
        size_t skipped = 0;
        for (size_t i = 0; i < G_N_ELEMENTS(PARTS_OF_NAMES); i++) {
            if (*at == *PARTS_OF_NAMES[i] && g_str_has_prefix(at, PARTS_OF_NAMES[i]))
                skipped = strlen(PARTS_OF_NAMES[i]);
        }
        if (!skipped && *at == '(')
            break;
        at += MAX(skipped, 1);
    }
    return (size_t)(at - name);
}

bool pattern_matches(Pattern *pattern, const char *text)
{
    if (pattern->has_given_up)
        return false;
    g_autofree char *repaired =
        g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    text = repaired ?: text;
    if (pattern->ignores_parameters && *text == '.') /* an entry point on PowerPC */
        text++;
    size_t length = pattern->ignores_parameters ? length_without_parameters(text) : strlen(text);

    g_autoptr(GError) cause = NULL;
    int64_t start_us = g_get_monotonic_time();
    bool matches = g_regex_match_full(pattern->regex, text, (gssize)length, 0, 0, NULL, &cause);
    int64_t spent_us = g_get_monotonic_time() - start_us;
    pattern->allowance_us += ALLOWANCE_PER_MATCH_US - MIN(spent_us, MOST_CHARGED_US);
    pattern->has_given_up = cause || pattern->allowance_us < 0;
    pattern->has_matched |= matches;
    return matches;
}

bool pattern_matches_text(Pattern *pattern, const Profile *profile, TextId text)
{
    vec_extend_to(&pattern->answers, (size_t)text.index + 1);
    uint8_t *answer = &pattern->answers.items[text.index];
    if (*answer == ANSWER_UNKNOWN)
        *answer = pattern_matches(pattern, profile_text(profile, text)) ? ANSWER_YES : ANSWER_NO;
    return *answer == ANSWER_YES;
}

bool pattern_check(const Pattern *pattern, GError **error)
{
    if (pattern && pattern->has_given_up)
        return error_set_usage(error, "%s: '%.200s' backtracks too much to be matched",
                               pattern->origin, pattern->source);
    return true;
}

bool pattern_conclude(const Pattern *pattern, const char *noun, Notes *notes, GError **error)
{
    if (!pattern_check(pattern, error))
        return false;
    if (pattern && !pattern->has_matched)
        notes_add(notes, "%s: no %s matches '%s'", pattern->origin, noun, pattern->source);
    return true;
}
