/* Every sample, with its labels and its stack. */
#include "report/samples.h"

#include "base/text.h"
#include "model/profile_rewrite.h"
#include "report/graph_options.h"
#include "report/labels.h"
#include "report/legend.h"
#include "report/print.h"

#define RULE "-----------+-------------------------------------------------------\n"

enum {
    MARGIN_COLUMNS = 10
};

typedef struct {
    NodeId node;
    bool is_inlined;
} Step;

typedef struct {
    const Profile *profile;
    const ReportOptions *options;
    Scale scale;
    NodeTable *nodes;
    GPtrArray *names; /* by node: escaped, or NULL until it is needed */

    /* Of the current sample. */
    VEC(Step) frames;
    LabelList labels;
} Traces;

static void find_frames(Traces *traces, const Sample *sample)
{
    traces->frames.count = 0;
    for (uint32_t i = 0; i < sample->stack.count; i++) {
        LocationId location = traces->profile->stacks.items[sample->stack.first + i];
        Span run = traces->nodes->locations[location.index];
        for (uint32_t j = 0; j < run.count; j++)
            vec_push(&traces->frames,
                     (Step){traces->nodes->frames.items[run.first + j], j + 1 < run.count});
    }
}

static int64_t value_of(const Traces *traces, const Sample *sample)
{
    int64_t value = MAX(profile_value(traces->profile, sample).value, -INT64_MAX);
    int64_t count = traces->options->mean ? profile_divisor(traces->profile, sample) : 0;
    return count ? value / count : value;
}

static void write_margin(const char *text, FILE *out)
{
    g_autofree char *printable = text_printable(text);
    int gap = MARGIN_COLUMNS - (int)MIN(g_utf8_strlen(printable, -1), MARGIN_COLUMNS);
    fprintf(out, "%*s%s", gap, "", printable);
}

static void write_labels(Traces *traces, const Sample *sample, FILE *out)
{
    const LabelList *labels = &traces->labels;
    labels_sort(traces->profile, sample, MARGIN_COLUMNS, &traces->labels);
    for (size_t i = 0; i < labels->count;) {
        write_margin(profile_text(traces->profile, labels->items[i]->key), out);
        fputs(": ", out);
        for (size_t end = labels_group_end(labels, i); i < end; i++) {
            g_autofree char *value = labels_spell(traces->profile, labels->items[i], NULL);
            g_autofree char *printable = text_printable(value);
            fprintf(out, " %s", printable);
        }
        fputc('\n', out);
    }
}

static void write_sample(Traces *traces, const Sample *sample, FILE *out)
{
    fputs(RULE, out);
    write_labels(traces, sample, out);
    write_margin(scale_text(&traces->scale, value_of(traces, sample)).text, out);
    find_frames(traces, sample);
    if (!traces->frames.count)
        fputs("   " LABEL_NO_STACK "\n", out);
    vec_each (frame, &traces->frames) {
        void **name = &traces->names->pdata[frame->node.index];
        if (!*name)
            *name = text_printable(node_name(traces->nodes, frame->node));
        fputs(frame == traces->frames.items ? "   " : "             ", out);
        fputs(*name, out);
        fputs(frame->is_inlined ? " (inline)\n" : "\n", out);
    }
}

static void write_text(Traces *traces, FILE *out)
{
    g_autoptr(GPtrArray) legend =
        legend_of_profile(traces->profile, traces->options, &traces->scale);
    legend_print(legend, out);
    vec_each (sample, &traces->profile->samples)
        write_sample(traces, sample, out);
    fputs(RULE, out);
    print_notes(out, &traces->profile->notes);
}

static void write_json(Traces *traces, FILE *out)
{
    const Profile *profile = traces->profile;
    ValueType type = profile->types.items[profile->chosen];
    json_auto_t *root = json_object();
    json_put_text(root, "measure", profile_text(profile, type.name));
    json_put_text(root, "unit", profile_text(profile, type.unit));
    json_put(root, "warnings", json_notes(&profile->notes));
    json_write_open(root, "samples", out);
    vec_each (sample, &profile->samples) {
        json_auto_t *row = json_object();
        json_put_integer(row, "value", scale_divide(&traces->scale, value_of(traces, sample)));
        json_put(row, "labels", labels_json(profile, sample));
        json_t *stack = json_put_array(row, "stack");
        find_frames(traces, sample);
        for (size_t i = traces->frames.count; i-- > 0;)
            json_array_append_new(
                stack, json_text(node_name(traces->nodes, traces->frames.items[i].node)));
        fputs(sample == profile->samples.items ? "\n    " : ",\n    ", out);
        json_dumpf(row, out, 0);
    }
    json_write_close(out);
}

void report_traces(const Profile *profile, const ReportOptions *options, FILE *out)
{
    NodeRules rules = graph_options_rules(options);
    g_autoptr(NodeTable) nodes = node_table_new(profile, &rules);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(names, (int)nodes->nodes.count);
    Traces traces = {profile, options, scale_new(profile, options), nodes, .names = names};
    (options->json ? write_json : write_text)(&traces, out);
    vec_clear(&traces.frames);
    vec_clear(&traces.labels);
}
