#include "cli/manual.h"

#include "cli/help.h"

typedef struct {
    const char *term;
    const char *meaning;
} Definition;

static const char DESCRIPTION[] =
    "One recording tells where the CPU time and the heap go, what threads wait for, what leaks,\n"
    "why RSS is what it is, and what the garbage collector costs. It needs no rebuild, no frame\n"
    "pointers and no root. `sonde record` writes a trace, and the other verbs report on it, or on\n"
    "the profiles of other tools.\n\n"
    "Options take one dash or two, and - or _ between words. Sizes and times take units, as in\n"
    "512KiB and 1.5s.";

static const Definition ENVIRONMENT[] = {
    {"SONDE_TOKEN", "the token that a server asks for, and that reports on its URL send"},
    {"SONDE_PUSH_TOKEN, SONDE_PUSH_USER, SONDE_PUSH_PASSWORD, SONDE_PUSH_TENANT",
     "the credentials and tenant for `--push`; with _FILE added, each names a file that holds it"},
    {"BROWSER", "what `sonde web` opens its page with (default xdg-open)"},
    {"PPROF_BINARY_PATH", "folders in which to look for the binaries of a profile"},
    {"PPROF_TOOLS", "where objdump is"},
    {0},
};

static const Definition STATUSES[] = {
    {"0", "success; but `sonde record` returns the status of the program that it ran"},
    {"1", "a failure"},
    {"2", "wrong usage"},
    {"126, 127", "the program to record cannot be run, or was not found"},
    {0},
};

/* Left alone, roff may print these as typographer's marks, which a shell would not take. */
static const char *escape_of(gunichar character)
{
    switch (character) {
    case '\\':
        return "\\e";
    case '-':
        return "\\-";
    case '\'':
        return "\\(aq";
    case '"':
        return "\\(dq";
    case '^':
        return "\\(ha";
    case '~':
        return "\\(ti";
    case 0x2026:
        return "...";
    default:
        return NULL;
    }
}

/* One line of text, with what is between backquotes in bold. `is_bold` carries over lines. */
static void put_marked(GString *page, const char *text, bool *is_bold)
{
    g_string_append(page, *text == '.' ? "\\&" : "");
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '`') {
            *is_bold = !*is_bold;
            g_string_append(page, *is_bold ? "\\fB" : "\\fR");
        } else if (escape_of(character)) {
            g_string_append(page, escape_of(character));
        } else if (character > 0x7f) {
            g_string_append_printf(page, "\\[u%04X]", character);
        } else {
            g_string_append_c(page, *at);
        }
    }
    g_string_append_c(page, '\n');
}

static void put_line(GString *page, const char *text)
{
    put_marked(page, text, &(bool){false});
}

/* Lines are filled into paragraphs, but for indented ones, which are tables or commands. */
static void put_text(GString *page, const char *text)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(text));
    g_auto(GStrv) lines = g_strsplit(trimmed, "\n", -1);
    bool is_verbatim = false, is_bold = false;
    for (char **line = lines; *line; line++) {
        if (is_verbatim != (**line == ' ')) {
            is_verbatim = !is_verbatim;
            g_string_append(page, is_verbatim ? ".nf\n" : ".fi\n");
        }
        if (**line)
            put_marked(page, *line, &is_bold);
        else
            g_string_append(page, ".PP\n");
    }
    g_string_append(page, is_verbatim ? ".fi\n" : "");
}

static void put_section(GString *page, const char *title, const char *text)
{
    g_string_append_printf(page, ".SH %s\n", title);
    put_text(page, text);
}

static void put_definition(GString *page, const char *term, const char *meaning)
{
    g_string_append(page, ".TP\n.B ");
    put_line(page, term);
    put_line(page, meaning);
}

static void put_definitions(GString *page, const char *title, const Definition *definitions)
{
    put_section(page, title, "");
    for (const Definition *definition = definitions; definition->term; definition++)
        put_definition(page, definition->term, definition->meaning);
}

/* Words are not hyphenated, because many are names of options. */
static GString *begin_page(const char *name, const char *purpose)
{
    GString *page = g_string_new(NULL);
    g_autofree char *title = g_ascii_strup(name, -1);
    g_string_append_printf(page, ".TH %s 1 \"\" \"Sonde %s\" \"Sonde Manual\"\n.nh\n.ad l\n", title,
                           SONDE_VERSION);
    g_autofree char *summary = g_strdup_printf("%s - %s", name, purpose);
    put_section(page, "NAME", summary);
    return page;
}

static bool save_page(const GString *page, const char *folder, const char *name, GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/%s.1", folder, name);
    return g_file_set_contents_full(path, page->str, -1, G_FILE_SET_CONTENTS_NONE, 0644, error);
}

static void put_option(GString *page, const Option *option)
{
    if (option->help) {
        g_autofree char *usage = help_option_usage(option);
        put_definition(page, usage, option->help);
    } else if (option->type == OPTION_SHORTCUT) {
        g_auto(GStrv) settings = g_strsplit(option->value_name, ",", -1);
        g_autofree char *joined = g_strjoinv(" --", settings);
        g_autofree char *meaning = g_strdup_printf("the same as `--%s`", joined);
        g_autofree char *usage = g_strconcat("--", option->name, NULL);
        put_definition(page, usage, meaning);
    }
}

static bool write_verb(const Verb *verb, const char *folder, GError **error)
{
    g_autofree char *name = g_strconcat("sonde-", verb->name, NULL);
    g_autofree char *usage = help_verb_usage(verb);
    g_autofree char *description = help_verb_description(verb);
    g_autoptr(GString) page = begin_page(name, verb->purpose);
    put_section(page, "SYNOPSIS", usage);
    put_section(page, "DESCRIPTION", description);
    put_section(page, "OPTIONS", "");
    for (const Option *option = OPTIONS; option->name; option++) {
        if (verbs_offers(verb, option))
            put_option(page, option);
    }
    put_section(page, "EXAMPLES", verb->examples);
    put_section(page, "SEE ALSO", "`sonde`(1)");
    return save_page(page, folder, name, error);
}

static bool write_overview(const char *folder, GError **error)
{
    g_autoptr(GString) page =
        begin_page("sonde", "show where a native program's time and memory go");
    g_string_append(page, ".SH SYNOPSIS\n");
    for (const char *const *usage = HELP_USAGES; *usage; usage++) {
        g_string_append(page, usage == HELP_USAGES ? "" : ".br\n");
        put_line(page, *usage);
    }
    put_section(page, "DESCRIPTION", DESCRIPTION);
    put_section(page, "VERBS", "Each has a page of its own, such as `sonde-record`(1).");
    for (const Verb *const *verb = VERBS; *verb; verb++)
        put_definition(page, (*verb)->name, (*verb)->purpose);
    put_section(page, "OPTIONS", "");
    for (const Option *option = OPTIONS; option->name; option++) {
        if (option->group & OPTIONS_EVERYWHERE)
            put_option(page, option);
    }
    put_definitions(page, "EXIT STATUS", STATUSES);
    put_definitions(page, "ENVIRONMENT", ENVIRONMENT);
    put_section(page, "EXAMPLES", HELP_EXAMPLES);
    put_section(page, "SEE ALSO",
                "`sonde`(3) for the instrumentation API.\n\n"
                "The guides are in share/doc/sonde, under the prefix that Sonde is installed in.");
    return save_page(page, folder, "sonde", error);
}

bool manual_write(const char *folder, GError **error)
{
    for (const Verb *const *verb = VERBS; *verb; verb++) {
        if (!write_verb(*verb, folder, error))
            return false;
    }
    return write_overview(folder, error);
}
