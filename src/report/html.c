#include "report/html.h"

#include "base/text.h"

#include <string.h>

void html_write_text(FILE *out, const char *text)
{
    g_autofree char *copy = g_strdup(text);
    for (char *rest = copy, *piece; (piece = strsep(&rest, "\t"));) {
        g_autofree char *printable = text_printable(piece);
        g_autofree char *escaped = g_markup_escape_text(printable, -1);
        fputs(escaped, out);
        if (rest)
            fputc('\t', out);
    }
}

void html_write(FILE *out, const char *markup, ...)
{
    va_list texts;
    va_start(texts, markup);
    for (const char *hole; (hole = strchr(markup, '$')); markup = hole + 1) {
        fwrite(markup, 1, (size_t)(hole - markup), out);
        html_write_text(out, va_arg(texts, const char *));
    }
    va_end(texts);
    fputs(markup, out);
}
