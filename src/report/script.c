/* A module cannot be loaded from a file: URL or by an SVG, so each becomes a function that returns
 * its exports. This understands only the forms of import and export that web/ uses. */
#include "report/script.h"

#include "base/assets.h"

#include <stdbool.h>
#include <string.h>

typedef struct {
    GRegex *import;
    GRegex *export;
    GRegex *needless; /* comments that have their lines to themselves, and indentation */
    GHashTable *written;
    FILE *out;
} Bundler;

typedef struct {
    Bundler *bundler;
    const char *folder;
    GString *exports;
} Linking;

static void write_module(Bundler *bundler, const char *path);

static gboolean replace_import(const GMatchInfo *match, GString *result, void *context)
{
    Linking *module = context;
    g_autofree char *names = g_match_info_fetch(match, 1);
    g_autofree char *relative = g_match_info_fetch(match, 2);
    g_autofree char *path = g_canonicalize_filename(relative, module->folder);
    write_module(module->bundler, path);
    g_string_append_printf(result, "const %s = modules[\"%s\"];", names, path);
    return FALSE;
}

static gboolean replace_export(const GMatchInfo *match, GString *result, void *context)
{
    Linking *module = context;
    g_autofree char *kind = g_match_info_fetch(match, 1);
    g_autofree char *name = g_match_info_fetch(match, 2);
    g_string_append_printf(result, "%s %s", kind, name);
    g_string_append_printf(module->exports, "%s,", name);
    return FALSE;
}

/* After those that it imports. `path` begins with a slash. */
static void write_module(Bundler *bundler, const char *path)
{
    if (!g_hash_table_add(bundler->written, g_strdup(path)))
        return;
    const Asset *asset = assets_find(path + 1);
    g_assert(asset);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GString) exports = g_string_new(NULL);
    Linking module = {bundler, folder, exports};
    g_autofree char *bare =
        g_regex_replace_literal(bundler->needless, asset->text, -1, 0, "", 0, NULL);
    g_autofree char *linked =
        g_regex_replace_eval(bundler->import, bare, -1, 0, 0, replace_import, &module, NULL);
    g_autofree char *body =
        g_regex_replace_eval(bundler->export, linked, -1, 0, 0, replace_export, &module, NULL);
    g_assert(!strstr(body, "]]>") && !strstr(body, "</") && !strstr(body, "<!--"));
    fprintf(bundler->out, "modules[\"%s\"] = (() => {\n%sreturn {%s};\n})();\n", path, body,
            exports->str);
}

/* In ASCII, because XML has no way to write U+FFFE or U+FFFF. */
static void write_data(json_t *data, FILE *out)
{
    char *text = json_dumps(data, JSON_COMPACT | JSON_ENSURE_ASCII);
    for (const char *at = text; *at; at++) {
        if (*at == '<' || *at == '>')
            fprintf(out, "\\x%x", (unsigned)*at);
        else
            fputc(*at, out);
    }
    free(text);
    json_decref(data);
}

void script_write(const char *module, json_t *data, FILE *out)
{
    GRegexCompileFlags flags = G_REGEX_MULTILINE | G_REGEX_DOTALL | G_REGEX_RAW;
    g_autoptr(GRegex) import = g_regex_new("^import ({[^}]*}) from \"([^\"]*)\";", flags, 0, NULL);
    g_autoptr(GRegex) export =
        g_regex_new("^export (const|class|function|async function) (\\w+)", flags, 0, NULL);
    g_autoptr(GRegex) needless = g_regex_new("^ *(//[^\n]*\n|/\\*.*?\\*/\n?|\n)?", flags, 0, NULL);
    g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *path = g_strconcat("/", module, NULL);

    fputs("\"use strict\";\nconst modules = {};\n", out);
    write_module(&(Bundler){import, export, needless, written, out}, path);
    fprintf(out, "modules[\"%s\"].start(", path);
    write_data(data, out);
    fputs(");\n", out);
}
