#include "formats/import_text.h"

#include "formats/gperftools_cpu.h"
#include "formats/text_format.h"

/* Folded stacks have no mark of their own, so they come last. */
static const TextFormat *const FORMATS[] = {
    &FORMAT_HEAP,    &FORMAT_JEMALLOC,    &FORMAT_CONTENTION, &FORMAT_GO_COUNT,
    &FORMAT_THREADZ, &FORMAT_PERF_SCRIPT, &FORMAT_FOLDED,
};

/* The field numbers and lengths of a protobuf are control characters, from its first few bytes. */
static bool is_text(Slice text)
{
    for (const char *at = text.at; at < text.end; at++) {
        if (g_ascii_iscntrl(*at) && !g_ascii_isspace(*at))
            return false;
    }
    return true;
}

static bool read_text(Slice text, ImportTextOptions options, StackBuilder *builder, GError **error)
{
    LineReader whole = lines_over(text), lines = whole;
    if (!lines_next(&lines) || !is_text((Slice){text.at, lines.line.end}))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(FORMATS); i++) {
        const TextFormat *format = FORMATS[i];
        if (!format->recognises(lines))
            continue;
        bool is_sound = lines_check(&whole, error);
        if (is_sound && format->read(&lines, options, builder, error))
            return true;
        g_prefix_error(error, "%s, line %zu: ", format->name, (is_sound ? lines : whole).number);
        break;
    }
    return false;
}

static bool read_any(Slice bytes, ImportTextOptions options, StackBuilder *builder, GError **error)
{
    if (gperftools_cpu_recognises(bytes))
        return gperftools_cpu_read(bytes, builder, error);
    if (!slice_starts_with(bytes, "\xff\xfe") && !slice_starts_with(bytes, "\xfe\xff"))
        return read_text(bytes, options, builder, error);

    /* PowerShell's `>` writes UTF-16. */
    gsize size;
    g_autofree char *text =
        g_convert(bytes.at, (gssize)slice_size(bytes), "UTF-8", "UTF-16", NULL, &size, NULL);
    return text && read_text((Slice){text, text + size}, options, builder, error);
}

Profile *import_text(const uint8_t *data, size_t size, ImportTextOptions options, GError **error)
{
    if (!size)
        return NULL;
    g_autoptr(Profile) profile = profile_new();
    g_auto(StackBuilder) builder = {.profile = profile};
    if (!read_any((Slice){(const char *)data, (const char *)data + size}, options, &builder, error))
        return NULL;
    return g_steal_pointer(&profile);
}
