#include "cli/help.h"

void help_write_purpose(const Verb *verb, FILE *out)
{
    fprintf(out, "  %-9s %s\n", verb->name, verb->purpose);
}

static void write_overview(FILE *out)
{
    fputs("Sonde shows where a native program's time and memory go.\n\n"
          "Usage: sonde record [OPTIONS] [--] COMMAND…\n"
          "       sonde record [OPTIONS] -p PID\n"
          "       sonde VERB [REGEX] [OPTIONS] [SOURCE…]\n"
          "       sonde [-VERB] [OPTIONS] [BINARY] SOURCE…    as pprof; with no verb, its shell\n\n"
          "Verbs:\n",
          out);
    for (const Verb *const *verb = VERBS; *verb; verb++)
        help_write_purpose(*verb, out);
    fputs("\nExamples:\n"
          "  sonde record -- ./program\n"
          "  sonde top\n"
          "  sonde top --sample_index=alloc_space\n\n"
          "`sonde VERB --help` lists the options of a verb.\n",
          out);
}

static void write_option(const Option *option, FILE *out)
{
    g_autoptr(GString) usage = g_string_new(NULL);
    if (option->alias && !option->alias[1])
        g_string_append_printf(usage, "-%s, ", option->alias);
    g_string_append_printf(usage, "--%s", option->name);
    if (option->value_name)
        g_string_append_printf(usage, " %s", option->value_name);
    fprintf(out, "  %-21s %s\n", usage->str, option->help);
}

static void write_verb(const Verb *verb, FILE *out)
{
    static const char *const OPERANDS[] = {
        [OPERANDS_NONE] = "",
        [OPERANDS_COMMAND] = " [--] COMMAND…",
        [OPERANDS_SOURCE] = " [SOURCE]",
        [OPERANDS_PATTERN_SOURCE] = " [REGEX] [SOURCE]",
        [OPERANDS_FUNCTION_SOURCE] = " REGEX [SOURCE]",
        [OPERANDS_CONTROL] = " PID REQUEST",
    };
    fprintf(out, "Usage: sonde %s [OPTIONS]%s\n\n%c%s.\n%s\n", verb->name, OPERANDS[verb->operands],
            g_ascii_toupper(verb->purpose[0]), verb->purpose + 1, verb->details);
    if (verb->options & OPTIONS_SOURCES)
        fputs("SOURCE is a trace or a profile: a file, a URL or - (default " DEFAULT_TRACE_PATH
              ").\nSeveral are merged, and the program's binary may come first.\n",
              out);
    else if (strstr(OPERANDS[verb->operands], "SOURCE"))
        fputs("SOURCE is a trace, or - for standard input (default " DEFAULT_TRACE_PATH ").\n",
              out);

    fputs("\nOptions:\n", out);
    for (const Option *option = OPTIONS; option->name; option++) {
        if (option->group & verb->options && option->help)
            write_option(option, out);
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
