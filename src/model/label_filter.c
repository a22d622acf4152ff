#include "model/label_filter.h"

#include "model/pattern.h"
#include "model/profile_rewrite.h"

#include <errno.h>

const char *label_unit(const Profile *profile, const Label *label)
{
    if (label->unit.index)
        return profile_text(profile, label->unit);
    const char *key = profile_text(profile, label->key);
    return g_str_equal(key, "request") || g_str_equal(key, "alignment") ? "bytes" : key;
}

/* "[KEY=]RANGE" or "[KEY=]PATTERN,…". With a key any pattern must match its value; without one,
 * each must match some label, written as "key:value". */
typedef struct {
    const char *origin;
    const char *source;
    UnitConverter convert;
    char *key; /* NULL for any */
    const char *value;

    bool is_range;
    double least;
    double most;
    char *unit; /* "" if the range has none */

    VEC(Pattern *) patterns;
    Interner pairs;    /* of a key and a text */
    VEC(bool) answers; /* for each pair, one for each pattern */
    bool has_matched;
} Condition;

static void condition_clear(Condition *condition)
{
    g_free(condition->key);
    g_free(condition->unit);
    vec_each (pattern, &condition->patterns)
        pattern_free(*pattern);
    vec_clear(&condition->patterns);
    interner_clear(&condition->pairs);
    vec_clear(&condition->answers);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Condition, condition_clear)

/* Moves one end of the range to "NUMBER[UNIT]". The first end gives the range its unit. */
static bool parse_bound(Condition *condition, const char *text, double *bound)
{
    char *end;
    errno = 0;
    int64_t number = g_ascii_strtoll(text, &end, 10);
    if (errno || end == text || g_ascii_isspace(*text) ||
        end[strspn(end, G_CSET_a_2_z G_CSET_A_2_Z)])
        return false;
    g_autofree char *given = g_strdup(end);
    if (strlen(given) == 3 && g_ascii_strcasecmp(given + 1, "iB") == 0) /* KiB is kB here */
        memcpy(given + 1, "B", sizeof "B");

    const char *unit;
    *bound = condition->convert(number, given, condition->unit ?: given, &unit);
    if (!condition->unit)
        condition->unit = g_strdup(unit);
    return g_str_equal(unit, condition->unit);
}

/* "N", "N:", ":N" or "N:N". */
static bool parse_range(Condition *condition)
{
    g_autofree char *first = g_strdup(condition->value);
    char *colon = strchr(first, ':');
    const char *second = colon ? colon + 1 : first;
    if (colon)
        *colon = '\0';
    condition->least = -INFINITY;
    condition->most = INFINITY;
    return (*first || *second) && (!*first || parse_bound(condition, first, &condition->least)) &&
           (!*second || parse_bound(condition, second, &condition->most));
}

static bool parse_condition(Condition *condition, GError **error)
{
    const char *source = condition->source;
    if (!source)
        return true;
    const char *equals = strchr(source, '=');
    if (equals && equals > source)
        condition->key = g_strndup(source, (size_t)(equals - source));
    condition->value = equals ? equals + 1 : source;
    condition->is_range = parse_range(condition);
    if (condition->is_range)
        return true;

    g_autofree char *list = g_strdup(condition->value);
    for (char *rest = list; rest;) {
        Pattern *pattern = pattern_new(condition->origin, strsep(&rest, ","), error);
        if (!pattern)
            return false;
        vec_push(&condition->patterns, pattern);
    }
    return true;
}

static bool is_in_range(const Condition *condition, const Profile *profile, const Label *label)
{
    if (!label_is_numeric(label)) /* Go's labels are all text, even "3" */
        return condition->key && g_str_equal(profile_text(profile, label->text), condition->value);

    const char *from = label_unit(profile, label), *unit;
    condition->convert(label->number, from, "auto", &unit);
    double number = (double)label->number;
    bool is_comparable;
    if (!*condition->unit) {
        is_comparable = condition->key || !*unit;
    } else if (!*unit) {
        is_comparable = g_str_equal(from, condition->unit);
    } else {
        number = condition->convert(label->number, from, condition->unit, &unit);
        is_comparable = g_str_equal(unit, condition->unit);
    }
    return is_comparable && number >= condition->least && number <= condition->most;
}

static bool matches_label(Condition *condition, size_t pattern, const Profile *profile,
                          const Label *label)
{
    if (condition->key && !g_str_equal(profile_text(profile, label->key), condition->key))
        return false;
    if (condition->is_range)
        return is_in_range(condition, profile, label);
    if (label_is_numeric(label))
        return false;
    if (condition->key)
        return pattern_matches_text(condition->patterns.items[pattern], profile, label->text);

    bool added;
    TextId pair[] = {label->key, label->text};
    size_t index = interner_add(&condition->pairs, pair, sizeof pair, &added);
    if (added) {
        g_autofree char *text = g_strconcat(profile_text(profile, label->key), ":",
                                            profile_text(profile, label->text), NULL);
        vec_each (each, &condition->patterns)
            vec_push(&condition->answers, pattern_matches(*each, text));
    }
    return condition->answers.items[index * condition->patterns.count + pattern];
}

static bool holds(Condition *condition, const Profile *profile, Span labels)
{
    size_t tests = MAX(condition->patterns.count, 1), passed = 0;
    for (size_t test = 0; test < tests; test++) {
        bool passes = false;
        for (uint32_t i = 0; i < labels.count && !passes; i++)
            passes =
                matches_label(condition, test, profile, &profile->labels.items[labels.first + i]);
        passed += passes;
    }
    bool result = condition->key ? passed > 0 : passed == tests;
    condition->has_matched |= result;
    return result;
}

static bool conclude(const Condition *condition, Notes *notes, GError **error)
{
    vec_each (pattern, &condition->patterns) {
        if (!pattern_check(*pattern, error))
            return false;
    }
    if (condition->source && !condition->has_matched)
        notes_add(notes, "%s: no sample's labels match '%s'%s", condition->origin,
                  condition->source, condition->is_range ? ", taken as a range of numbers" : "");
    return true;
}

typedef struct {
    Condition *focus;
    Condition *ignore;
} Conditions;

static bool is_wanted(Profile *profile, Sample *sample, void *context)
{
    const Conditions *both = context;
    bool is_focused = !both->focus->source || holds(both->focus, profile, sample->labels);
    bool is_ignored = both->ignore->source && holds(both->ignore, profile, sample->labels);
    return is_focused && !is_ignored;
}

static const char *unless_empty(const char *text)
{
    return text && *text ? text : NULL;
}

static bool filter_samples(const StackFilter *filter, UnitConverter convert, Profile *profile,
                           GError **error)
{
    g_auto(Condition) focus = {"--tagfocus", unless_empty(filter->tag_focus), .convert = convert};
    g_auto(Condition)
        ignore = {"--tagignore", unless_empty(filter->tag_ignore), .convert = convert};
    if (!parse_condition(&focus, error) || !parse_condition(&ignore, error))
        return false;
    if (focus.source || ignore.source)
        profile_keep_samples(profile, is_wanted, &(Conditions){&focus, &ignore});
    return conclude(&focus, &profile->notes, error) && conclude(&ignore, &profile->notes, error);
}

static bool filter_keys(const StackFilter *filter, Profile *profile, GError **error)
{
    g_autoptr(Pattern) show = NULL, hide = NULL;
    if (!pattern_from_option("--tagshow", filter->tag_show, &show, error) ||
        !pattern_from_option("--taghide", filter->tag_hide, &hide, error))
        return false;
    if (!show && !hide)
        return true;

    g_autofree Label *old = g_steal_pointer(&profile->labels.items);
    vec_clear(&profile->labels);
    vec_each (sample, &profile->samples) {
        uint32_t first = (uint32_t)profile->labels.count;
        for (uint32_t i = 0; i < sample->labels.count; i++) {
            Label label = old[sample->labels.first + i];
            bool is_shown = !show || pattern_matches_text(show, profile, label.key);
            bool is_hidden = hide && pattern_matches_text(hide, profile, label.key);
            if (is_shown && !is_hidden)
                vec_push(&profile->labels, label);
        }
        sample->labels = (Span){first, (uint32_t)profile->labels.count - first};
    }
    return pattern_conclude(show, "label's key", &profile->notes, error) &&
           pattern_conclude(hide, "label's key", &profile->notes, error);
}

bool label_filter_apply(const StackFilter *filter, UnitConverter convert, Profile *profile,
                        GError **error)
{
    return filter_samples(filter, convert, profile, error) && filter_keys(filter, profile, error);
}
