#include "report/legend.h"

#include "report/print.h"

#include <time.h>

enum {
    FILTER_COLUMNS = 81,
};

G_GNUC_PRINTF(2, 3) static void add_line(GPtrArray *lines, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_ptr_array_add(lines, g_strdup_vprintf(format, args));
    va_end(args);
}

static void add_program(GPtrArray *lines, const Profile *profile)
{
    if (!profile->mappings.count)
        return;
    const Mapping *program = &profile->mappings.items[0];
    if (program->path.index) {
        g_autofree char *name = g_path_get_basename(profile_text(profile, program->path));
        add_line(lines, "File: %s", name);
    }
    if (program->build_id.index)
        add_line(lines, "Build ID: %s", profile_text(profile, program->build_id));
}

static void add_time(GPtrArray *lines, int64_t unix_ns)
{
    time_t seconds = unix_ns / NS_PER_SECOND;
    struct tm local;
    char text[64];
    if (unix_ns && localtime_r(&seconds, &local) && strftime(text, sizeof text, "%F %T %Z", &local))
        add_line(lines, "Time: %s", text);
}

static void add_duration(GPtrArray *lines, int64_t duration_ns, const Scale *scale)
{
    if (!duration_ns)
        return;
    const char *unit;
    double whole_ns = scale_convert(scale->whole, scale->from, "nanoseconds", &unit);
    g_autofree char *share =
        g_str_equal(unit, "ns") && whole_ns != 0 && fabs(whole_ns) < 0x1p63
            ? g_strdup_printf(" (%s)", scale_percent((int64_t)whole_ns, duration_ns).text)
            : g_strdup("");
    add_line(lines, "Duration: %s, Total samples = %s%s",
             scale_label(duration_ns, "ns", "auto").text, scale_text(scale, scale->whole).text,
             share);
}

GPtrArray *legend_of_profile(const Profile *profile, const ReportOptions *options,
                             const Scale *scale)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    add_program(lines, profile);
    vec_each (comment, &profile->comments) {
        const char *text = profile_text(profile, *comment);
        if (*text != '#')
            add_line(lines, "%s", text);
    }
    const char *type = profile_text(profile, profile->types.items[profile->chosen].name);
    if (*type || options->mean)
        add_line(lines, "Type: %s%s", options->mean ? "mean_" : "", type);
    if (profile->doc_url.index)
        add_line(lines, "Doc: %s", profile_text(profile, profile->doc_url));
    add_time(lines, profile->start_unix_ns);
    add_duration(lines, profile->duration_ns, scale);
    return lines;
}

void legend_add_filters(GPtrArray *lines, const StackFilter *filter)
{
    if (!filter)
        return;
    const char *filters[][2] = {
        {"focus", filter->focus},         {"ignore", filter->ignore},
        {"hide", filter->hide},           {"show", filter->show},
        {"show_from", filter->show_from}, {"prune_from", filter->prune_from},
        {"tagfocus", filter->tag_focus},  {"tagignore", filter->tag_ignore},
        {"tagshow", filter->tag_show},    {"taghide", filter->tag_hide},
    };
    unsigned before = lines->len;
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
        if (!filters[i][1] || !*filters[i][1])
            continue;
        if (lines->len == before)
            add_line(lines, "Active filters:");
        g_autofree char *whole = g_strconcat(filters[i][0], "=", filters[i][1], NULL);
        g_autofree char *shortened = print_shorten(whole, FILTER_COLUMNS);
        add_line(lines, "   %s", shortened);
    }
}

static void add_dropped(GPtrArray *lines, size_t count, const char *noun, const char *figure,
                        ScaleText cutoff)
{
    if (count)
        add_line(lines, "Dropped %zu %s%s (%s <= %s)", count, noun, count > 1 ? "s" : "", figure,
                 cutoff.text);
}

GPtrArray *legend_of_graph(const Graph *graph, const ReportOptions *options, const Scale *scale,
                           bool is_picture)
{
    GPtrArray *lines = is_picture || !options->compact_labels
                           ? legend_of_profile(graph->table->profile, options, scale)
                           : g_ptr_array_new_with_free_func(g_free);
    legend_add_filters(lines, options->filter);

    GraphSum shown = {0};
    vec_each (node, &graph->nodes)
        graph_sum_add(&shown, (GraphSum){.value = graph_figure(node->flat)});
    ScaleText share = scale_percent(shown.value, scale->whole);
    add_line(lines, "Showing nodes accounting for %s, %s of %s total",
             scale_text(scale, shown.value).text, g_strchug(share.text),
             scale_text(scale, scale->whole).text);

    const GraphTrim *trim = &graph->trim;
    add_dropped(lines, trim->light_nodes, "node", "cum", scale_text(scale, trim->node_cutoff));
    if (is_picture)
        add_dropped(lines, trim->light_edges, "edge", "freq", scale_text(scale, trim->edge_cutoff));
    if (trim->surplus_nodes)
        add_line(lines, "Showing top %zu nodes out of %zu", graph->nodes.count,
                 graph->nodes.count + trim->surplus_nodes);
    return lines;
}

void legend_print(const GPtrArray *lines, FILE *out)
{
    for (unsigned i = 0; i < lines->len; i++)
        print_line(out, "%s", (const char *)lines->pdata[i]);
}
