/* Source lines with their costs, in pprof's layout. */
#include "report/code.h"

#include "base/text.h"
#include "model/code_listing.h"
#include "report/code_json.h"
#include "report/code_parts.h"
#include "report/print.h"

static void write_json(const Profile *profile, const CodeListing *listing, const Scale *scale,
                       FILE *out)
{
    json_t *root = code_parts_json(profile, scale, &profile->notes);
    vec_each (routine, listing)
        code_json_put_routine(routine, scale, json_push_object(json_object_get(root, "routines")));
    json_write(root, out);
}

/* Tabs are the only control characters that source may keep. */
static void print_source_line(const CodeLine *line, const Scale *scale, FILE *out)
{
    g_autofree char *number = line->number ? g_strdup_printf("%u", line->number) : g_strdup("?");
    g_autofree char *text = g_strdup_printf(
        "%10s %10s %6s:%s", code_parts_cell(scale, line->cost.flat).text,
        code_parts_cell(scale, line->cost.cum).text, number, line->text ? line->text : "");
    for (char *rest = text, *piece; (piece = strsep(&rest, "\t"));) {
        g_autofree char *printable = text_printable(piece);
        fprintf(out, "%s%c", printable, rest ? '\t' : '\n');
    }
}

static void write_text(const Profile *profile, const CodeListing *listing, const Scale *scale,
                       FILE *out)
{
    print_line(out, "Total: %s", scale_text(scale, scale->whole).text);
    vec_each (routine, listing) {
        print_line(out, "ROUTINE ======================== %s%s%s", routine->name,
                   *routine->file ? " in " : "", routine->file);
        code_parts_print_cost(scale, &routine->cost, out);
        if (routine->source.remark)
            print_line(out, " %s", routine->source.remark);
        if (routine->source.problem)
            print_line(out, " warning: %s", routine->source.problem);
        vec_each (line, &routine->lines) {
            if (line->number || routine->lines.count > 1)
                print_source_line(line, scale, out);
        }
    }
    print_notes(out, &profile->notes);
}

bool report_list(const Profile *profile, const ReportOptions *options, FILE *out, GError **error)
{
    g_autoptr(CodeQuery) query = code_parts_query(profile, options, error);
    if (!query)
        return false;
    g_auto(CodeListing) listing = code_listing_new(query);
    Scale scale = scale_new(profile, options);
    (options->json ? write_json : write_text)(profile, &listing, &scale, out);
    return true;
}
