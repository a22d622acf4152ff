#include "cli/help.h"

enum {
    OPTION_COLUMNS = 23
};

const char *const HELP_USAGES[] = {
    "sonde record [OPTIONS] [--] COMMAND…",
    "sonde record [OPTIONS] -p PID",
    "sonde VERB [REGEX] [OPTIONS] [SOURCE…]",
    "sonde [-VERB] [OPTIONS] [BINARY] SOURCE…    as pprof; with no verb, its shell",
    NULL,
};

const char HELP_EXAMPLES[] =
    "  sonde record -- ./program    # then a summary, with the worst first\n"
    "  sonde top                    # hot spots\n"
    "  sonde leaks\n"
    "  sonde waits                  # locks and their holders\n"
    "  sonde memory                 # why RSS is what it is\n"
    "  sonde web                    # all of it in a browser\n";

static const char *const OPERANDS[] = {
    [OPERANDS_NONE] = "",
    [OPERANDS_COMMAND] = " [--] COMMAND…",
    [OPERANDS_SOURCE] = " [SOURCE]",
    [OPERANDS_PATTERN_SOURCE] = " [REGEX] [SOURCE]",
    [OPERANDS_FUNCTION_SOURCE] = " REGEX [SOURCE]",
    [OPERANDS_CONTROL] = " PID REQUEST",
};

char *help_verb_usage(const Verb *verb)
{
    return g_strdup_printf("sonde %s [OPTIONS]%s", verb->name, OPERANDS[verb->operands]);
}

char *help_verb_description(const Verb *verb)
{
    const char *sources = "";
    if (verb->options & OPTIONS_SOURCES)
        sources = "SOURCE is a trace or a profile: a file, a URL or - (default " DEFAULT_TRACE_PATH
                  ").\nSeveral are merged, and the program's binary may come first.\n";
    else if (strstr(OPERANDS[verb->operands], "SOURCE"))
        sources = "SOURCE is a trace: a file, a URL or - (default " DEFAULT_TRACE_PATH
                  ").\nThe files of one rotated recording count as one.\n";
    return g_strdup_printf("%c%s.\n%s\n%s", g_ascii_toupper(verb->purpose[0]), verb->purpose + 1,
                           verb->details, sources);
}

char *help_option_usage(const Option *option)
{
    GString *usage = g_string_new(NULL);
    if (option->alias && !option->alias[1])
        g_string_append_printf(usage, "-%s, ", option->alias);
    g_string_append_printf(usage, "--%s", option->name);
    if (option->value_name)
        g_string_append_printf(usage, " %s", option->value_name);
    return g_string_free(usage, FALSE);
}

void help_write_purpose(const Verb *verb, FILE *out)
{
    fprintf(out, "  %-9s %s\n", verb->name, verb->purpose);
}

static void write_overview(FILE *out)
{
    fputs("Sonde shows where a native program's time and memory go.\n\n", out);
    for (const char *const *usage = HELP_USAGES; *usage; usage++)
        fprintf(out, "%-6s %s\n", usage == HELP_USAGES ? "Usage:" : "", *usage);
    fputs("\nVerbs:\n", out);
    for (const Verb *const *verb = VERBS; *verb; verb++)
        help_write_purpose(*verb, out);
    fprintf(out, "\nExamples:\n%s\n`sonde VERB --help` lists the options of a verb.\n",
            HELP_EXAMPLES);
}

static void write_verb(const Verb *verb, FILE *out)
{
    g_autofree char *usage = help_verb_usage(verb);
    g_autofree char *description = help_verb_description(verb);
    fprintf(out, "Usage: %s\n\n%s\nOptions:\n", usage, description);
    for (const Option *option = OPTIONS; option->name; option++) {
        if (verbs_offers(verb, option) && option->help) {
            g_autofree char *spelling = help_option_usage(option);
            int padding = MAX(OPTION_COLUMNS - (int)g_utf8_strlen(spelling, -1), 0);
            fprintf(out, "  %s%*s  %s\n", spelling, padding, "", option->help);
        }
    }
    fprintf(out, "\nExamples:\n%s", verb->examples);
}

void help_write(const Verb *verb, FILE *out)
{
    if (verb)
        write_verb(verb, out);
    else
        write_overview(out);
}
