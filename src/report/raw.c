/* The profile's tables as they are. Locations and mappings are numbered from 1. */
#include "report/samples.h"

#include "report/labels.h"
#include "report/print.h"
#include "report/raw_json.h"
#include "report/scale.h"

#include <inttypes.h>

static void write_time(int64_t unix_ns, FILE *out)
{
    int64_t fraction_ns = (unix_ns % NS_PER_SECOND + NS_PER_SECOND) % NS_PER_SECOND;
    int64_t seconds = unix_ns / NS_PER_SECOND - (unix_ns % NS_PER_SECOND < 0);
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(seconds);
    g_autofree char *clock = g_date_time_format(time, "%F %T");
    g_autofree char *zone = g_date_time_format(time, "%z %Z");
    g_autoptr(GString) fraction = g_string_new(NULL);
    g_string_printf(fraction, ".%09" PRId64, fraction_ns);
    while (fraction->len && strchr(".0", fraction->str[fraction->len - 1]))
        g_string_truncate(fraction, fraction->len - 1);
    print_line(out, "Time: %s%s %s", clock, fraction->str, zone);
}

static void write_heading(const Profile *profile, FILE *out)
{
    vec_each (comment, &profile->comments)
        print_line(out, "Comment: %s", profile_text(profile, *comment));
    if (profile->doc_url.index)
        print_line(out, "Doc: %s", profile_text(profile, profile->doc_url));
    print_line(out, "PeriodType: %s %s", profile_text(profile, profile->period_type.name),
               profile_text(profile, profile->period_type.unit));
    print_line(out, "Period: %" PRId64, profile->period);
    if (profile->start_unix_ns)
        write_time(profile->start_unix_ns, out);
    if (profile->duration_ns)
        print_line(out, "Duration: %s", scale_label(profile->duration_ns, "ns", "auto").text);

    g_autoptr(GString) types = g_string_new(NULL);
    vec_each (type, &profile->types)
        g_string_append_printf(types, "%s/%s%s ", profile_text(profile, type->name),
                               profile_text(profile, type->unit),
                               type->name.index == profile->default_type.index ? "[dflt]" : "");
    fputs("Samples:\n", out);
    print_line(out, "%s", types->str);
}

/* Appends "key:[value value] " for the labels from `first` to `end`. */
static void append_group(const Profile *profile, const LabelList *labels, size_t first, size_t end,
                         GString *line)
{
    g_string_append_printf(line, "%s:[", profile_text(profile, labels->items[first]->key));
    for (size_t i = first; i < end; i++) {
        const Label *label = labels->items[i];
        if (label_is_numeric(label))
            g_string_append_printf(line, "%" PRId64 "%s%s", label->number,
                                   label->unit.index ? " " : "",
                                   profile_text(profile, label->unit));
        else
            g_string_append(line, profile_text(profile, label->text));
        g_string_append(line, i + 1 < end ? " " : "] ");
    }
}

/* A line of texts, and one of numbers. */
static void write_labels(const Profile *profile, const LabelList *labels, FILE *out)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t first = 0, end; first < labels->count; first = end) {
        end = labels_group_end(labels, first);
        append_group(profile, labels, first, end, line);
        if (end == labels->count ||
            label_is_numeric(labels->items[end]) != label_is_numeric(labels->items[first])) {
            print_line(out, "%16s%s", "", line->str);
            g_string_truncate(line, 0);
        }
    }
}

static void write_samples(const Profile *profile, FILE *out)
{
    LabelList labels = {0};
    const Estimate *value = profile->values.items;
    vec_each (sample, &profile->samples) {
        for (size_t i = 0; i < profile->types.count; i++)
            fprintf(out, " %10" PRId64, value++->value);
        fputs(": ", out);
        for (uint32_t i = 0; i < sample->stack.count; i++)
            fprintf(out, "%" PRIu32 " ", profile->stacks.items[sample->stack.first + i].index + 1);
        fputc('\n', out);
        labels_sort(profile, sample, 0, &labels);
        write_labels(profile, &labels, out);
    }
    vec_clear(&labels);
}

static void write_location(const Profile *profile, size_t index, FILE *out)
{
    const Location *location = &profile->locations.items[index];
    g_autoptr(GString) margin = g_string_new(NULL);
    g_string_printf(margin, "%6zu: 0x%" PRIx64, index + 1, location->address);
    if (location->mapping.index != MAPPING_NONE.index)
        g_string_append_printf(margin, " M=%" PRIu32, location->mapping.index + 1);
    if (location->is_folded)
        g_string_append(margin, " [F]");
    if (!location->lines.count)
        print_line(out, "%s", margin->str);

    for (uint32_t i = 0; i < location->lines.count; i++) {
        Line line = profile->lines.items[location->lines.first + i];
        const Function *function = &profile->functions.items[line.function.index];
        bool has_alias = function->system_name.index != function->name.index;
        print_line(
            out, "%12s %s %s:%" PRId32 ":%" PRId32 " s=%" PRId32 "%s%s%s", i ? "" : margin->str,
            profile_text(profile, function->name), profile_text(profile, function->file),
            line.number, line.column, function->start_line, has_alias ? "(" : "",
            has_alias ? profile_text(profile, function->system_name) : "", has_alias ? ")" : "");
    }
}

static void write_mapping(const Profile *profile, size_t index, FILE *out)
{
    const Mapping *mapping = &profile->mappings.items[index];
    print_line(out, "%zu: 0x%" PRIx64 "/0x%" PRIx64 "/0x%" PRIx64 " %s %s %s%s%s%s", index + 1,
               mapping->start, mapping->limit, mapping->file_offset,
               profile_text(profile, mapping->path), profile_text(profile, mapping->build_id),
               mapping->flags & MAPPING_HAS_FUNCTIONS ? "[FN]" : "",
               mapping->flags & MAPPING_HAS_FILES ? "[FL]" : "",
               mapping->flags & MAPPING_HAS_LINES ? "[LN]" : "",
               mapping->flags & MAPPING_HAS_INLINES ? "[IN]" : "");
}

void report_raw(const Profile *profile, const ReportOptions *options, FILE *out)
{
    if (options->json) {
        raw_json_write(profile, out);
        return;
    }
    write_heading(profile, out);
    write_samples(profile, out);
    fputs("Locations\n", out);
    for (size_t i = 0; i < profile->locations.count; i++)
        write_location(profile, i, out);
    fputs("Mappings\n", out);
    for (size_t i = 0; i < profile->mappings.count; i++)
        write_mapping(profile, i, out);
}
