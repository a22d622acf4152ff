#include "report/summary_parts.h"

void summary_print_row(UnitFormat format, Estimate part, Estimate whole, const char *name,
                       FILE *out)
{
    g_autofree char *shortened = print_shorten(name, SUMMARY_NAME_COLUMNS);
    print_line(out, "  %5.1f%% %9s %s %s", print_percent(part.value, whole.value),
               format(part.value).text,
               estimate_error(whole) ? print_error_column(format, part).text : "", shortened);
}
