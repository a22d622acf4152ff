/* The functions that cost most, in pprof's columns. */
#include "report/report.h"

#include "base/text.h"
#include "model/function_totals.h"
#include "report/json.h"
#include "report/print.h"

enum {
    SCREENFUL = 30
};

typedef struct {
    const char *measure;
    const char *unit;
    Estimate total;
    FunctionTotals functions;
    size_t shown;
    const Notes *notes;
} Top;

static void write_json(const Top *top, FILE *out)
{
    json_t *root = json_object();
    json_put_text(root, "measure", top->measure);
    json_put_text(root, "unit", top->unit);
    json_put_estimate(root, "total", top->total);
    json_t *functions = json_put_array(root, "functions");
    for (size_t i = 0; i < top->shown; i++) {
        const FunctionTotal *function = &top->functions.items[i];
        json_t *row = json_push_object(functions);
        json_put_text(row, "name", function->name);
        json_put_text(row, "file", function->file);
        json_put_text(row, "module", function->module);
        json_put_estimate(row, "flat", function->flat);
        json_put_estimate(row, "cum", function->cum);
    }
    json_put(root, "warnings", json_notes(top->notes));
    json_write(root, out);
}

/* The names that several of the shown rows have, which need their module to be told apart. */
static GHashTable *find_namesakes(const Top *top)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTable *namesakes = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < top->shown; i++) {
        char *name = (char *)top->functions.items[i].name;
        if (!g_hash_table_add(seen, name))
            g_hash_table_add(namesakes, name);
    }
    return namesakes;
}

static void write_text(const Top *top, FILE *out)
{
    UnitFormat format = print_format_for(top->unit);
    int64_t total = top->total.value;
    bool has_errors = estimate_error(top->total) > 0;
    int gap = has_errors ? PRINT_ERROR_COLUMNS + 1 : 0;
    g_autoptr(GHashTable) namesakes = find_namesakes(top);

    print_line(out, "Total %s: %s", top->measure, print_figure(format, top->total).text);
    print_line(out, "%10s%*s %7s %7s %10s%*s %7s", "flat", gap, "", "flat%", "sum%", "cum", gap, "",
               "cum%");
    Estimate sum = {0};
    for (size_t i = 0; i < top->shown; i++) {
        const FunctionTotal *row = &top->functions.items[i];
        estimate_add(&sum, row->flat);
        g_autofree char *module = g_hash_table_contains(namesakes, row->name)
                                      ? g_strdup_printf(" (%s)", text_basename(row->module))
                                      : g_strdup("");
        print_line(out, "%10s%s%s %6.2f%% %6.2f%% %10s%s%s %6.2f%%  %s%s",
                   format(row->flat.value).text, has_errors ? " " : "",
                   has_errors ? print_error_column(format, row->flat).text : "",
                   print_percent(row->flat.value, total), print_percent(sum.value, total),
                   format(row->cum.value).text, has_errors ? " " : "",
                   has_errors ? print_error_column(format, row->cum).text : "",
                   print_percent(row->cum.value, total), row->name, module);
    }
    if (top->shown < top->functions.count)
        print_omitted(out, top->functions.count - top->shown, "more function");
    print_notes(out, top->notes);
}

void report_top(const Profile *profile, const ReportOptions *options, FILE *out)
{
    ValueType type = profile->types.items[profile->chosen];
    Top top = {
        .measure = profile_text(profile, type.name),
        .unit = profile_text(profile, type.unit),
        .total = profile_total(profile),
        .functions = function_totals_new(profile, options->by_cum),
        .notes = &profile->notes,
    };
    top.shown = report_limit(options, options->row_count, SCREENFUL, top.functions.count);
    (options->json ? write_json : write_text)(&top, out);
    function_totals_clear(&top.functions);
}
