#include "report/print.h"

#include "base/text.h"

void print_line(FILE *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *line = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *printable = text_printable(line);
    fprintf(out, "%s\n", g_strchomp(printable));
}

void print_notes(FILE *out, const Notes *notes)
{
    if (notes->count)
        fputc('\n', out);
    vec_each (note, notes)
        print_line(out, "warning: %s", *note);
}

UnitFormat print_format_for(const char *unit)
{
    if (g_str_equal(unit, "bytes"))
        return units_size;
    return g_str_equal(unit, "nanoseconds") ? units_time : units_count;
}

FigureText print_figure(UnitFormat format, Estimate estimate)
{
    FigureText out;
    int64_t error = estimate_error(estimate);
    g_snprintf(out.text, sizeof out.text, "%s%s%s", format(estimate.value).text, error ? " ±" : "",
               error ? format(error).text : "");
    return out;
}

FigureText print_error_column(UnitFormat format, Estimate estimate)
{
    FigureText out;
    int64_t error = estimate_error(estimate);
    g_snprintf(out.text, sizeof out.text, "%s%-*s", error ? "±" : " ", PRINT_ERROR_COLUMNS - 1,
               error ? format(error).text : "");
    return out;
}

FigureText print_plural(int64_t count, const char *noun)
{
    FigureText out;
    const char *ending = g_str_has_suffix(noun, "s") ? "es" : "s";
    g_snprintf(out.text, sizeof out.text, "%s %s%s", units_count(count).text, noun,
               count == 1 ? "" : ending);
    return out;
}

void print_omitted(FILE *out, size_t count, const char *noun)
{
    print_line(out, "(%s hidden; --nodecount=0 shows all)",
               print_plural((int64_t)count, noun).text);
}

void print_rest(FILE *out, size_t shown, size_t count)
{
    if (shown < count)
        print_line(out, "  (%zu more; --nodecount=0 shows all)", count - shown);
}

double print_percent(int64_t part, int64_t whole)
{
    return whole ? 100 * (double)part / (double)whole : 0;
}

char *print_shorten(const char *text, size_t columns)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    if ((size_t)g_utf8_strlen(valid, -1) <= columns)
        return g_steal_pointer(&valid);
    *g_utf8_offset_to_pointer(valid, (glong)columns - 1) = '\0';
    return g_strconcat(valid, "…", NULL);
}
