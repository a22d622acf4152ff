#include "report/code_parts.h"

#include "report/print.h"

CodeQuery *code_parts_query(const Profile *profile, const ReportOptions *options, GError **error)
{
    CodeRules rules = {options->pattern, options->mean, options->source_path, options->trim_path,
                       options->confines_source};
    return code_query_new(profile, &rules, error);
}

ScaleText code_parts_cell(const Scale *scale, GraphSum sum)
{
    int64_t figure = graph_figure(sum);
    return figure ? scale_text(scale, figure) : (ScaleText){"."};
}

void code_parts_print_cost(const Scale *scale, const CodeCost *cost, FILE *out)
{
    int64_t cum = graph_figure(cost->cum);
    print_line(out, "%10s %10s (flat, cum) %s of Total",
               scale_text(scale, graph_figure(cost->flat)).text, scale_text(scale, cum).text,
               scale_percent(cum, scale->whole).text);
}

json_t *code_parts_json(const Profile *profile, const Scale *scale, const Notes *notes)
{
    json_t *root = json_object();
    json_put_text(root, "measure",
                  profile_text(profile, profile->types.items[profile->chosen].name));
    json_put_text(root, "unit", scale->from);
    json_put_integer(root, "whole", scale_divide(scale, scale->whole));
    json_put_array(root, "routines");
    json_put(root, "warnings", json_notes(notes));
    return root;
}

void code_parts_put_cost(json_t *object, const Scale *scale, const CodeCost *cost)
{
    json_put_integer(object, "flat", scale_divide(scale, graph_figure(cost->flat)));
    json_put_integer(object, "cum", scale_divide(scale, graph_figure(cost->cum)));
}
