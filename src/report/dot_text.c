#include "report/dot_text.h"

#include "base/text.h"

#include <inttypes.h>

/* Graphviz reads at most 16 KiB in one string, and an edge's tooltip has two names. */
enum {
    MAX_ESCAPED_BYTES = 4000,
    MAX_LINE_CHARACTERS = 100,
    MAX_NAME_CHARACTERS = 200,
};

#define WORD G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

static bool starts_entity(const char *text)
{
    return text[0] == '&' && text[1 + strspn(text + 1, WORD "#")] == ';';
}

static void append_escaped(GString *out, const char *text, bool is_tooltip)
{
    g_autofree char *printable = text_printable(text);
    size_t limit = out->len + MAX_ESCAPED_BYTES;
    for (const char *at = printable; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (out->len >= limit) {
            g_string_append(out, "…");
            return;
        }
        if (c == '\\') {
            /* A tooltip is unescaped twice, and the second time expands \N and its like. */
            bool is_special = is_tooltip && at[1] && strchr("\\EGHLNT", at[1]);
            g_string_append(out, is_special ? "\\\\\\\\" : "\\\\");
        } else if (c == '"') {
            g_string_append(out, "\\\"");
        } else if (starts_entity(at)) {
            g_string_append(out, "&amp;");
        } else { /* XML has no way to write the last two code points of Unicode's first plane */
            g_string_append_unichar(out, c == 0xfffe || c == 0xffff ? 0xfffd : c);
        }
    }
}

void dot_text_append_label(GString *out, const char *text)
{
    append_escaped(out, text, false);
}

void dot_text_append_tooltip(GString *out, const char *text)
{
    append_escaped(out, text, true);
}

/* Valid UTF-8 of at most `limit` characters and an ellipsis. */
static char *cut(const char *text, long limit)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    if (g_utf8_strlen(valid, -1) <= limit)
        return g_steal_pointer(&valid);
    *g_utf8_offset_to_pointer(valid, limit) = '\0';
    return g_strconcat(valid, "…", NULL);
}

void dot_text_append_lines(GString *out, const char *text, const char *line_end)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    size_t limit = out->len + MAX_ESCAPED_BYTES;
    for (char **line = lines; *line; line++) {
        if (line != lines)
            g_string_append(out, line_end);
        if (out->len >= limit) {
            g_string_append(out, "…");
            return;
        }
        g_autofree char *start = cut(*line, MAX_LINE_CHARACTERS);
        dot_text_append_label(out, start);
    }
}

/* "example.com/mod/v2.Func" and "example.com/a/pkg.Func" give "mod.Func" and "pkg.Func". */
static char *shorten_go(const char *name)
{
    const char *end = name + strspn(name, WORD "-./");
    const char *slash = memrchr(name, '/', (size_t)(end - name));
    const char *dot = slash ? strchr(slash, '.') : NULL;
    if (!dot || *name == '/' || dot == slash + 1 || !dot[1])
        return NULL;
    bool is_version = slash[1] == 'v' && dot > slash + 2 &&
                      slash + 2 + strspn(slash + 2, G_CSET_DIGITS) == dot &&
                      strtol(slash + 2, NULL, 10) >= 2;
    if (!is_version)
        return g_strdup(slash + 1);
    const char *previous = memrchr(name, '/', (size_t)(slash - name));
    const char *package = previous ? previous + 1 : name;
    return g_strdup_printf("%.*s%s", (int)(slash - package), package, dot);
}

/* "java.util.List.add(int)" gives "List.add". */
static char *shorten_java(const char *name)
{
    const char *type = name;
    while (g_ascii_islower(*type) && type[strspn(type, WORD)] == '.')
        type += strspn(type, WORD) + 1;
    const char *dot = type + strspn(type, WORD "$");
    if (!g_ascii_isupper(*type) || *dot != '.')
        return NULL;
    const char *end = dot + 1;
    if (g_str_has_prefix(end, "<init>"))
        end += strlen("<init>");
    else if (g_ascii_islower(*end))
        end += strspn(end, WORD "$");
    else
        return NULL;
    return !*end || *end == '(' ? g_strndup(type, (size_t)(end - type)) : NULL;
}

/* "a::b::Class::method(int)" gives "Class::method". A class is known by its capital. */
static char *shorten_scoped(const char *name)
{
    const char *type = NULL;
    const char *method = NULL;
    for (const char *at = name; g_ascii_isalpha(*at) || *at == '_';) {
        const char *end = at + strspn(at, WORD);
        if (!g_str_has_prefix(end, "::"))
            break;
        if (at != name && g_ascii_isupper(at[strspn(at, "_")])) {
            type = at;
            method = end + 2;
        }
        at = end + 2;
    }
    if (!type)
        return NULL;
    method += *method == '~';
    const char *end = method + strspn(method, WORD);
    if (end == method)
        return NULL;
    /* What follows tells operators, templates and lambdas from their neighbours. */
    bool has_arguments = *end == '(' && !g_str_has_prefix(method, "operator(");
    return has_arguments && !strchr(end, '{') ? g_strndup(type, (size_t)(end - type))
                                              : g_strdup(type);
}

char *dot_text_shorten(const char *name)
{
    static const char ANONYMOUS[] = "(anonymous namespace)::";
    if (g_str_has_prefix(name, ANONYMOUS))
        name += strlen(ANONYMOUS);
    char *shorter = shorten_go(name);
    if (!shorter)
        shorter = shorten_java(name);
    if (!shorter)
        shorter = shorten_scoped(name);
    return shorter ? shorter : g_strdup(name);
}

/* Breaks a name at its "::" and ".", but not inside brackets, nor in "libc.so.6+0x1f0". */
static void append_function(GString *out, const char *name)
{
    g_autofree char *shorter = dot_text_shorten(name);
    g_autofree char *printable = text_printable(shorter);
    g_autofree char *text = cut(printable, MAX_NAME_CHARACTERS);
    bool is_offset = strstr(text, "+0x");
    g_autoptr(GString) lines = g_string_new(NULL);
    unsigned depth = 0;
    for (const char *at = text; *at; at++) {
        depth += *at == '(' || *at == '[' || *at == '<';
        depth -= depth && (*at == ')' || *at == ']' || *at == '>');
        size_t separator = g_str_has_prefix(at, "::") ? 2 : *at == '.';
        if (g_str_has_prefix(at, "...")) {
            g_string_append(lines, "…");
            at += 2;
        } else if (separator && !depth && !is_offset && at != text && at[separator]) {
            g_string_append_c(lines, '\n');
            at += separator - 1;
        } else {
            g_string_append_c(lines, *at);
        }
    }
    dot_text_append_lines(out, lines->str, "\\n");
    g_string_append(out, "\\n");
}

void dot_text_append_node(GString *out, const Node *node)
{
    if (node->address)
        g_string_append_printf(out, "%016" PRIx64 "\\n", node->address);
    if (*node->name)
        append_function(out, node->name);
    Node brief = *node;
    brief.file = text_basename(node->file);
    g_autofree char *place = node_place(&brief);
    if (*place) {
        dot_text_append_label(out, place);
        g_string_append(out, "\\n");
    }
}
