#include "record/lua_source.h"

#include "base/vec.h"

#include <stdbool.h>
#include <sys/stat.h>

enum {
    MAX_FILE_BYTES = 16 << 20,
    MAX_LINE_BYTES = 1024,
};

struct LuaSource {
    char *text;
    VEC(const char *) lines;
};

LuaSource *lua_source_read(const char *path)
{
    struct stat status;
    char *text;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size ||
        status.st_size > MAX_FILE_BYTES || !g_file_get_contents(path, &text, NULL, NULL))
        return NULL;
    LuaSource *source = g_new0(LuaSource, 1);
    source->text = text;
    for (char *line = text; line;) {
        vec_push(&source->lines, line);
        line = strchr(line, '\n');
        if (line)
            *line++ = '\0';
    }
    return source;
}

void lua_source_free(LuaSource *source)
{
    if (!source)
        return;
    vec_clear(&source->lines);
    g_free(source->text);
    g_free(source);
}

static bool is_name_part(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

/* The line's only `function`, outside its strings and comments. */
static const char *find_keyword(const char *line)
{
    const char *found = NULL;
    for (const char *at = line; *at && !g_str_has_prefix(at, "--");) {
        const char *start = at++;
        if (*start == '"' || *start == '\'') {
            for (; *at && *at != *start; at++)
                at += *at == '\\' && at[1];
            at += *at != '\0';
        } else if (is_name_part(*start)) {
            while (is_name_part(*at))
                at++;
            if (at - start != (ptrdiff_t)strlen("function") || !g_str_has_prefix(start, "function"))
                continue;
            if (found)
                return NULL;
            found = start;
        }
    }
    return found;
}

static const char *before_spaces(const char *line, const char *end)
{
    while (end > line && g_ascii_isspace(end[-1]))
        end--;
    return end;
}

static char *name_ending_at(const char *line, const char *end)
{
    const char *start = end;
    while (start > line && is_name_part(start[-1]))
        start--;
    return g_strndup(start, (size_t)(end - start));
}

char *lua_source_name(const LuaSource *source, uint32_t line)
{
    const char *text = line - 1 < source->lines.count ? source->lines.items[line - 1] : "";
    const char *keyword =
        strnlen(text, MAX_LINE_BYTES) < MAX_LINE_BYTES ? find_keyword(text) : NULL;
    const char *parameters = keyword ? strchr(keyword, '(') : NULL;
    if (!parameters)
        return NULL;
    const char *end = before_spaces(text, parameters);
    if (end > keyword + strlen("function"))
        return name_ending_at(text, end);

    end = before_spaces(text, keyword);
    if (end == text || end[-1] != '=')
        return g_strdup("");
    return name_ending_at(text, before_spaces(text, end - 1));
}
