#include "fixture.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static GPtrArray *strings;

static const char *keep(char *string)
{
    g_ptr_array_add(strings, string);
    return string;
}

int fixture_enter(void **state)
{
    strings = g_ptr_array_new_with_free_func(g_free);
    char *folder = g_dir_make_tmp("sonde-symbols-XXXXXX", NULL);
    *state = folder;
    if (!folder || chdir(folder) != 0)
        return -1;
    run("cp '%s'/* .", PROGRAMS);
    return 0;
}

int fixture_leave(void **state)
{
    g_autofree char *folder = *state;
    int status = chdir("/");
    run("rm -r '%s'", folder);
    g_ptr_array_unref(strings);
    return status;
}

const char *text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *result = keep(g_strdup_vprintf(format, arguments));
    va_end(arguments);
    return result;
}

const char *run(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    char *shell[] = {"/bin/sh", "-ec", command, NULL};
    char *output = NULL;
    g_autofree char *errors = NULL;
    int status = -1;
    g_spawn_sync(NULL, shell, NULL, G_SPAWN_DEFAULT, NULL, NULL, &output, &errors, &status, NULL);
    if (status != 0)
        fail_msg("%s\n%s", command, errors);
    return keep(g_strchomp(output));
}

Extent extent_of(const char *path, const char *symbol)
{
    const char *line =
        run("(nm -P %s || true; nm -PD %s || true) | grep -m1 '^%s[ @]' | cut -d' ' -f3,4 | grep .",
            path, path, symbol);
    char *rest;
    uint64_t start = strtoull(line, &rest, 16);
    return (Extent){start, strtoull(rest, NULL, 16)};
}

Symbolizer *open_symbolizer(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Binary) binary = binary_open(path, path, &(BuildId){0}, &error);
    if (!binary)
        fail_msg("%s", error->message);
    return symbolizer_new_with_debug_root(binary, "root");
}

typedef struct {
    Show show;
    char **descriptions;
} Batch;

static void receive(void *context, size_t index, const Symbol *symbol)
{
    Batch *batch = context;
    GString *out = g_string_new(NULL);
    for (size_t i = 0; i < symbol->line_count; i++) {
        const SymbolLine *line = &symbol->lines[i];
        g_string_append_printf(out, "%s%s", i ? " < " : "", line->function);
        if (batch->show == SHOW_ALL)
            g_string_append_printf(out, " (%s:%u)", line->system_name, line->function_line);
        if (batch->show != SHOW_NAMES && line->line)
            g_string_append_printf(out, " %s:%u", line->file, line->line);
    }
    if (batch->show == SHOW_ALL && symbol->line_count)
        g_string_append_printf(out, " @%" PRIx64, symbol->function_start);
    assert_null(batch->descriptions[index]);
    batch->descriptions[index] = g_string_free(out, FALSE);
}

const char *describe_extent(Symbolizer *symbolizer, Extent extent, Show show)
{
    g_autofree uint64_t *addresses = g_new(uint64_t, extent.size);
    for (size_t i = 0; i < extent.size; i++)
        addresses[i] = extent.start + i;
    g_auto(GStrv) descriptions = g_new0(char *, extent.size + 1);
    symbolizer_resolve(symbolizer, addresses, extent.size, receive, &(Batch){show, descriptions});
    assert_int_equal(g_strv_length(descriptions), extent.size);
    return keep(g_strjoinv("\n", descriptions));
}

const char *describe(Symbolizer *symbolizer, uint64_t address, Show show)
{
    return describe_extent(symbolizer, (Extent){address, 1}, show);
}

void assert_contains(const char *haystack, const char *needle)
{
    if (!haystack || !strstr(haystack, needle))
        fail_msg("no \"%s\" in:\n%s", needle, haystack ? haystack : "(null)");
}
