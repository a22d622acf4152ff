#include "report/check.h"

#include "report/json.h"
#include "report/print.h"
#include "report/scale.h"

static void write_json(const Profile *profile, const Regressions *regressions, double max_growth,
                       FILE *out)
{
    ValueType type = profile->types.items[profile->chosen];
    json_t *root = json_object();
    json_put(root, "passed", json_boolean(!regressions->items.count));
    json_put_text(root, "measure", profile_text(profile, type.name));
    json_put_text(root, "unit", profile_text(profile, type.unit));
    json_put(root, "max_growth", json_real(max_growth));
    json_put(root, "drift", json_real(regressions->drift));
    json_put_integer(root, "base_total", regressions->old_total);
    json_put_integer(root, "total", regressions->new_total);
    json_t *functions = json_put_array(root, "functions");
    vec_each (item, &regressions->items) {
        json_t *row = json_push_object(functions);
        json_put_text(row, "name", item->name);
        json_put_text(row, "by", item->is_cum ? "cum" : "flat");
        json_put_integer(row, "base", item->old_value);
        json_put_integer(row, "value", item->new_value);
        json_put_integer(row, "noise", item->noise);
    }
    json_put(root, "warnings", json_notes(&profile->notes));
    json_write(root, out);
}

static FigureText growth_text(int64_t old_value, int64_t new_value)
{
    FigureText growth = {"new"};
    if (old_value || !new_value)
        g_snprintf(growth.text, sizeof growth.text, "%+.1f%%",
                   old_value
                       ? 100 * ((double)new_value - (double)old_value) / fabs((double)old_value)
                       : 0);
    return growth;
}

static void write_text(const Profile *profile, const Regressions *regressions, double max_growth,
                       const ReportOptions *options, FILE *out)
{
    Scale scale = scale_new(profile, options);
    print_line(out, "Total %s: %s, then %s (%s)",
               profile_text(profile, profile->types.items[profile->chosen].name),
               scale_text(&scale, regressions->old_total).text,
               scale_text(&scale, regressions->new_total).text,
               growth_text(regressions->old_total, regressions->new_total).text);
    if (regressions->drift >= 1.01)
        print_line(
            out, "Most functions were %.0f%% slower or more; that much is put down to the machine.",
            100 * (regressions->drift - 1));

    if (regressions->items.count)
        print_line(out, "%10s %10s %9s %10s", "base", "new", "growth", "noise");
    vec_each (item, &regressions->items)
        print_line(out, "%10s %10s %9s %10s  %s%s", scale_text(&scale, item->old_value).text,
                   scale_text(&scale, item->new_value).text,
                   growth_text(item->old_value, item->new_value).text,
                   scale_text(&scale, item->noise).text, item->name,
                   item->is_cum ? " (with its callees)" : "");
    print_line(out, "%s: %zu of %s grew by more than %g%% and more than noise",
               regressions->items.count ? "Failed" : "Passed", regressions->items.count,
               print_plural((int64_t)regressions->compared_count, "function").text,
               100 * max_growth);
    print_notes(out, &profile->notes);
}

void report_check(const Profile *profile, const Regressions *regressions, double max_growth,
                  const ReportOptions *options, FILE *out)
{
    if (options->json)
        write_json(profile, regressions, max_growth, out);
    else
        write_text(profile, regressions, max_growth, options, out);
}
