#include "base/text.h"

#include <stdbool.h>
#include <string.h>

/* XML has no way to write U+FFFE or U+FFFF. */
static bool steers_display(gunichar c)
{
    return g_unichar_iscntrl(c) || c == 0xfffe || c == 0xffff || (c >= 0x2028 && c <= 0x202e) ||
           (c >= 0x2066 && c <= 0x2069);
}

char *text_printable(const char *text)
{
    const char *plain_end = text;
    while (g_ascii_isprint(*plain_end))
        plain_end++;
    if (!*plain_end)
        return g_strdup(text);

    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_sized_new(strlen(valid));
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (steers_display(c))
            g_string_append_printf(out, c < 0x80 ? "\\x%02x" : "\\u%04x", c);
        else
            g_string_append_unichar(out, c);
    }
    return g_string_free(out, FALSE);
}

static void append_argument(GString *command, const char *argument)
{
    static const char PLAIN[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=.,/:@%";
    if (command->len)
        g_string_append_c(command, ' ');
    bool plain = *argument && !argument[strspn(argument, PLAIN)];
    g_autofree char *quoted = plain ? NULL : g_shell_quote(argument);
    g_string_append(command, plain ? argument : quoted);
}

char *text_join_command(char *const *arguments)
{
    GString *command = g_string_new(NULL);
    for (; *arguments; arguments++)
        append_argument(command, *arguments);
    return g_string_free(command, FALSE);
}

char *text_join_packed_command(const char *packed, size_t size)
{
    GString *command = g_string_new(NULL);
    for (size_t at = 0; at < size;) {
        g_autofree char *argument = g_strndup(packed + at, strnlen(packed + at, size - at));
        append_argument(command, argument);
        at += strlen(argument) + 1;
    }
    return g_string_free(command, FALSE);
}

const char *text_basename(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
