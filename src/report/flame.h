/* Flame graphs, as JSON and as SVG. */
#pragma once

#include "model/flame.h"
#include "report/json.h"
#include "report/report.h"

bool report_flame(const Profile *profile, const ReportOptions *options, FILE *out, GError **error);

/* `most_boxes` applies unless --nodecount is given. */
FlameRules flame_rules_of(const ReportOptions *options, size_t most_boxes);

static inline bool flame_has_fixed_unit(const ReportOptions *options)
{
    return options->unit && !g_str_equal(options->unit, "auto") &&
           !g_str_equal(options->unit, "minimum");
}

json_t *flame_json(const Flame *flame, const ReportOptions *options);

/* The same for a script in a file: without the columns that it can infer, and with --unit. */
json_t *flame_json_for_script(const Flame *flame, const ReportOptions *options);

void flame_write_svg(const Flame *flame, const ReportOptions *options, FILE *out);
