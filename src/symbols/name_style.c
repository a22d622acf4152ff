#include "symbols/name_style.h"

#include "symbols/demangle.h"

#include <glib.h>
#include <string.h>

/* What follows the brackets that open at `text`, or NULL if they never close. */
static const char *skip_brackets(const char *text)
{
    char open = *text, close = open == '<' ? '>' : ')';
    for (int depth = 0; *text; text++) {
        depth += (*text == open) - (*text == close && text[-1] != '-');
        if (!depth)
            return text + 1;
    }
    return NULL;
}

/* The length of an operator's name at `text`, whose brackets enclose nothing; or 0. */
static size_t operator_length(const char *text)
{
    static const char *const SIGNS[] = {"<=>", "<<=", "<<", "<=", "<", "()"};
    if (!g_str_has_prefix(text, "operator"))
        return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(SIGNS); i++) {
        if (g_str_has_prefix(text + strlen("operator"), SIGNS[i]))
            return strlen("operator") + strlen(SIGNS[i]);
    }
    return 0;
}

/* Brackets that begin a part of the name are the name: `(anonymous namespace)`, `<T as Trait>`. */
static char *remove_lists(const char *name, const char *openers)
{
    GString *kept = g_string_new(NULL);
    for (const char *at = name; *at;) {
        size_t length = MAX(operator_length(at), 1);
        bool follows_name = at > name && !strchr(":{", at[-1]);
        const char *end = strchr(openers, *at) && follows_name ? skip_brackets(at) : at;
        if (!end)
            return g_string_free(g_string_append(kept, at), FALSE);
        if (end == at)
            g_string_append_len(kept, at, (gssize)length);
        else if (*at == '(' && g_str_has_prefix(end, " const"))
            end += strlen(" const");
        at = end == at ? at + length : end;
    }
    return g_strchomp(g_string_free(kept, FALSE));
}

char *name_style_apply(NameStyle style, const char *name, const char *system_name)
{
    if (style == NAME_MANGLED && *system_name)
        return g_strdup(system_name);
    bool is_mangled = demangle_is_mangled(system_name);
    if (style == NAME_IN_FULL && is_mangled)
        return demangle_in_full(system_name);

    g_autofree char *whole = is_mangled && (!name || style == NAME_WITH_TEMPLATES)
                                 ? demangle(system_name)
                                 : g_strdup(name ? name : system_name);
    /* Go, Java and script languages have brackets too, but no such scopes. */
    if (style > NAME_WITH_TEMPLATES || !strpbrk(whole, "<(") ||
        !(is_mangled || strstr(whole, "::")))
        return g_steal_pointer(&whole);
    return remove_lists(whole, style == NAME_PLAIN ? "<(" : "(");
}
