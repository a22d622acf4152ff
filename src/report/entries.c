/* The call paths that lead to the functions that match a pattern, and the calls that those make. */
#include "report/report.h"

#include "model/caller_tree.h"
#include "model/pattern.h"
#include "model/profile_rewrite.h"
#include "report/calls.h"

#include <inttypes.h>

enum {
    SCREENFUL = 10,
    TREE_INDENT = 2,
};

typedef struct {
    const ReportOptions *options;
    const char *measure;
    const char *unit;
    Estimate whole;
    bool has_errors;
    EntryStacks found;
    int64_t magnitude; /* what percentages are of: the paths' values, without their signs */
    size_t shown;
    CallerTree tree;
    CallList calls;
    bool knows_errors;
    Notes notes;
} Entries;

static json_t *path_json(const EntryStep *target)
{
    json_t *names = json_array();
    for (size_t i = 0; i < target->length; i++)
        json_array_append_new(names, json_null());
    for (const EntryStep *step = target; step; step = step->caller)
        json_array_set_new(names, step->length - 1, json_text(step->name));
    return names;
}

/* Written as it is walked, because Jansson would recurse as deep as the stacks are. */
static void write_tree_json(const CallerTree *tree, FILE *out)
{
    for (size_t i = 0; i < tree->count; i++) {
        const CallerNode *node = &tree->items[i];
        json_auto_t *name = json_text(node->name);
        fputs("\n    {\"name\": ", out);
        json_dumpf(name, out, JSON_ENCODE_ANY);
        fprintf(out, ", \"value\": %" PRId64 ", \"callers\": [", node->value.value);

        bool is_last = i + 1 == tree->count;
        size_t next_depth = is_last ? 0 : node[1].depth;
        for (size_t depth = next_depth; depth <= node->depth; depth++)
            fputs("]}", out);
        if (!is_last && next_depth <= node->depth)
            fputc(',', out);
    }
}

static void write_json(const Entries *entries, FILE *out)
{
    json_t *root = json_object();
    json_put_text(root, "measure", entries->measure);
    json_put_text(root, "unit", entries->unit);
    json_put_text(root, "mode", entry_mode_name(entries->options->entry_mode));
    json_put_figure(root, "total", entries->found.total, entries->knows_errors);
    json_put_integer(root, "magnitude", entries->magnitude);
    json_put_integer(root, "stack_count", (int64_t)entries->found.stacks.count);
    json_t *stacks = json_put_array(root, "stacks");
    for (size_t i = 0; i < entries->shown; i++) {
        const EntryStack *stack = &entries->found.stacks.items[i];
        json_t *row = json_push_object(stacks);
        json_put_figure(row, "value", stack->value, entries->knows_errors);
        json_put(row, "stack", path_json(stack->target));
    }
    json_put(root, "calls", calls_json(&entries->calls));
    json_put(root, "warnings", json_notes(&entries->notes));
    if (!entries->options->as_tree) {
        json_write(root, out);
        return;
    }
    json_write_open(root, "tree", out);
    json_decref(root);
    write_tree_json(&entries->tree, out);
    json_write_close(out);
}

/* As in `top`, text has errors only where the whole has one. */
static FigureText figure(const Entries *entries, Estimate value)
{
    if (!entries->has_errors)
        value.variance = 0;
    return print_figure(print_format_for(entries->unit), value);
}

/* Innermost first, with one line for a function that calls itself. */
static void write_path(const EntryStep *step, FILE *out)
{
    while (step) {
        const char *name = step->name;
        size_t repeats = 0;
        for (; step && step->name == name; step = step->caller)
            repeats++;
        if (repeats > 1)
            print_line(out, "    %s (%zu deep)", name, repeats);
        else
            print_line(out, "    %s", name);
    }
}

static void write_list(const Entries *entries, FILE *out)
{
    for (size_t i = 0; i < entries->shown; i++) {
        const EntryStack *stack = &entries->found.stacks.items[i];
        fputc('\n', out);
        print_line(out, "%s (%.2f%%)", figure(entries, stack->value).text,
                   print_percent(stack->value.value, entries->magnitude));
        write_path(stack->target, out);
    }
}

static void write_tree(const Entries *entries, FILE *out)
{
    UnitFormat format = print_format_for(entries->unit);
    vec_each (node, &entries->tree) {
        if (!node->depth)
            fputc('\n', out);
        print_line(out, "%10s %6.2f%%  %*s%s", format(node->value.value).text,
                   print_percent(node->value.value, entries->magnitude),
                   (int)(node->depth * TREE_INDENT), "", node->name);
    }
}

static void write_text(const Entries *entries, FILE *out)
{
    const ReportOptions *options = entries->options;
    const EntryStacks *found = &entries->found;
    bool is_unit_shown =
        print_format_for(entries->unit) != units_count || g_str_equal(entries->unit, "count");
    print_line(out, "Total %s%s%s in '%s' (%s): %s of %s, by %s", entries->measure,
               is_unit_shown ? "" : " ", is_unit_shown ? "" : entries->unit,
               g_regex_get_pattern(options->pattern), entry_mode_name(options->entry_mode),
               figure(entries, found->total).text, figure(entries, entries->whole).text,
               print_plural((int64_t)found->stacks.count, "path").text);
    (options->as_tree ? write_tree : write_list)(entries, out);
    if (entries->shown < found->stacks.count)
        print_omitted(out, found->stacks.count - entries->shown, "more path");
    if (options->with_calls) {
        fputs("\nCall instructions, and their callees:\n", out);
        calls_write_text(&entries->calls, print_format_for(entries->unit), out);
    }
    print_notes(out, &entries->notes);
}

static void mark_matches(const Profile *profile, Pattern *pattern, bool *matches)
{
    g_auto(Arena) scratch = {0};
    bool *is_used = profile_used_locations(&scratch, profile);
    for (size_t i = 0; i < profile->locations.count; i++) {
        Span lines = profile->locations.items[i].lines;
        for (uint32_t j = 0; is_used[i] && j < lines.count; j++) {
            uint32_t function = profile->lines.items[lines.first + j].function.index;
            matches[function] =
                pattern_matches_text(pattern, profile, profile->functions.items[function].name);
        }
    }
}

/* By function. Notes it if there is no match. */
static bool *match_functions(const Profile *profile, Entries *entries)
{
    const char *source = g_regex_get_pattern(entries->options->pattern);
    bool *matches = g_new0(bool, profile->functions.count + 1);
    g_autoptr(GError) error = NULL;
    g_autoptr(Pattern) pattern = pattern_new("REGEX", source, &error);
    if (pattern)
        mark_matches(profile, pattern, matches);
    if (!pattern || !pattern_check(pattern, &error))
        notes_add(&entries->notes, "paths may be missing: %s", error->message);
    else if (!memchr(matches, true, profile->functions.count))
        notes_add(&entries->notes, "no function in the selected %s stacks matches '%s'",
                  entries->measure, source);
    return matches;
}

/* That from before the filters. Its error is known only if they have left every sample. */
static Estimate find_whole(const Profile *profile)
{
    Estimate total = profile_total(profile);
    int64_t whole = profile_whole(profile).value;
    return total.value == whole ? total : (Estimate){.value = whole};
}

static int64_t sum_magnitudes(const EntryStacks *found)
{
    Estimate sum = {0};
    vec_each (stack, &found->stacks)
        estimate_add(&sum, (Estimate){.value = ABS(MAX(stack->value.value, -INT64_MAX))});
    return sum.value;
}

void report_entries(const Profile *profile, const ReportOptions *options, FILE *out)
{
    ValueType type = profile->types.items[profile->chosen];
    Entries entries = {
        .options = options,
        .measure = profile_text(profile, type.name),
        .unit = profile_text(profile, type.unit),
        .whole = find_whole(profile),
        .knows_errors = profile->is_recorded,
        .has_errors = estimate_error(profile_total(profile)) != 0,
    };
    g_autofree bool *is_target = match_functions(profile, &entries);
    notes_add_all(&entries.notes, &profile->notes);

    entries.found = entry_stacks_new(profile, is_target, options->entry_mode);
    entries.magnitude = sum_magnitudes(&entries.found);
    entries.shown =
        report_limit(options, options->row_count, SCREENFUL, entries.found.stacks.count);
    if (options->as_tree)
        entries.tree = caller_tree_new(&entries.found, entries.shown);

    g_auto(CallCosts) costs = {0};
    if (options->json || options->with_calls)
        costs = call_costs_new(profile, is_target);
    entries.calls = (CallList){profile, &costs, is_target,
                               report_limit(options, options->row_count, SCREENFUL, costs.count)};

    (options->json ? write_json : write_text)(&entries, out);
    caller_tree_clear(&entries.tree);
    entry_stacks_clear(&entries.found);
    notes_clear(&entries.notes);
}
