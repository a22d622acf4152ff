#include "formats/line_reader.h"

#include "base/error.h"
#include "base/text.h"

enum {
    QUOTE_LIMIT_BYTES = 60
};

LineReader lines_over(Slice text)
{
    if (slice_starts_with(text, "\xef\xbb\xbf"))
        text.at += 3;
    char terminator = memchr(text.at, '\n', slice_size(text)) ? '\n' : '\r';
    return (LineReader){.line = {text.at, text.at}, .rest = text, .terminator = terminator};
}

static Slice take_line(LineReader *lines)
{
    const char *end = memchr(lines->rest.at, lines->terminator, slice_size(lines->rest));
    Slice line = {lines->rest.at, end ? end : lines->rest.end};
    lines->rest.at = end ? end + 1 : line.end;
    lines->number++;
    return line;
}

bool lines_next_or_comment(LineReader *lines)
{
    lines->follows_blank = false;
    while (!slice_is_empty(lines->rest)) {
        lines->line = slice_trim_end(take_line(lines));
        if (!slice_is_empty(lines->line))
            return true;
        lines->follows_blank = true;
    }
    lines->line = lines->rest;
    return false;
}

bool lines_next(LineReader *lines)
{
    bool follows_blank = false;
    while (lines_next_or_comment(lines)) {
        follows_blank |= lines->follows_blank;
        if (!slice_starts_with(slice_trim_start(lines->line), "#")) {
            lines->follows_blank = follows_blank;
            return true;
        }
    }
    return false;
}

bool lines_check(LineReader *lines, GError **error)
{
    const char *zero = memchr(lines->rest.at, 0, slice_size(lines->rest));
    while (!slice_is_empty(lines->rest)) {
        Slice line = take_line(lines);
        if (zero && zero < line.end)
            return error_set(error, "a zero byte in the text");
        if (slice_size(line) > LINE_LIMIT_BYTES)
            return error_set(error, "longer than the limit of %d MiB", LINE_LIMIT_BYTES >> 20);
    }
    return true;
}

bool lines_expected(const char *expected, Slice found, GError **error)
{
    found = slice_trim(found);
    if (slice_is_empty(found))
        return error_set(error, "expected %s, found nothing", expected);
    g_autofree char *start = g_strndup(found.at, MIN(slice_size(found), QUOTE_LIMIT_BYTES));
    g_autofree char *quote = text_printable(start);
    return error_set(error, "expected %s, found '%s%s'", expected, quote,
                     slice_size(found) > QUOTE_LIMIT_BYTES ? "…" : "");
}
