/* Text that goes into the settings is interned, because they outlive the line. */
#include "cli/shell.h"

#include "base/error.h"
#include "cli/arguments.h"
#include "cli/help.h"
#include "cli/run_report.h"
#include "cli/streams.h"
#include "report/print.h"

enum {
    TOP_ROWS = 10
};

static bool set_option(Settings *settings, const char *name, const char *value, GError **error)
{
    const Option *option = options_find(name);
    if (!shell_has_option(option))
        return error_set(error, "'%s' is not an option of the shell; `o` lists them", name);
    if (!value && !options_is_flag(option))
        return error_set(error, "%s needs a value: %s=%s", name, name, option->value_name);
    if (value && !*value && option->type == OPTION_TEXT) {
        *(const char **)((char *)settings + option->offset) = NULL;
        return true;
    }
    return options_set(settings, option, g_intern_string(value), error);
}

/* A wrong value changes nothing. */
static bool assign(Shell *shell, const char *name, const char *value, GError **error)
{
    Settings changed = shell->settings;
    if (!set_option(&changed, name, value, error))
        return false;
    if (changed.sample_index != shell->settings.sample_index) {
        g_autoptr(Profile) profile = sources_profile(shell->sources, &changed, false, error);
        if (!profile)
            return false;
        g_clear_pointer(&shell->functions, g_ptr_array_unref);
    }
    shell->settings = changed;
    return true;
}

/* For TYPE, total_TYPE and mean_TYPE, the type; otherwise NULL. */
static const char *type_named_by(const Shell *shell, const char *word)
{
    const char *const *types = (const char *const *)shell->sample_types;
    if (g_strv_contains(types, word))
        return word;
    bool has_prefix = g_str_has_prefix(word, "total_") || g_str_has_prefix(word, "mean_");
    return has_prefix && g_strv_contains(types, strchr(word, '_') + 1) ? strchr(word, '_') + 1
                                                                       : NULL;
}

static bool choose_type(Shell *shell, const char *word, GError **error)
{
    const char *type = type_named_by(shell, word);
    if (!assign(shell, "sample_index", type, error))
        return false;
    if (type != word)
        shell->settings.report.mean = *word == 'm';
    return true;
}

static void print_options(const Shell *shell)
{
    g_autofree char *types = g_strjoinv(" | ", shell->sample_types);
    for (const Option *option = OPTIONS; option->name; option++) {
        if (!shell_has_option(option) || option->type == OPTION_SHORTCUT)
            continue;
        g_autofree char *name = g_strdelimit(g_strdup(option->name), "-", '_');
        g_autofree char *value = options_format(&shell->settings, option);
        print_line(stdout, "  %-20s = %-12s //: %s", name, value,
                   option == options_find("sample-index") ? types : option->help);
    }
}

static bool print_help(const char *topic, GError **error)
{
    const Option *option = topic ? options_find(topic) : NULL;
    if (topic && shell_has_verb(verbs_find(topic)))
        print_line(stdout, "%s: %s", topic, verbs_find(topic)->purpose);
    else if (shell_has_option(option))
        print_line(stdout, "%s: %s", topic, option->help ? option->help : option->value_name);
    else if (topic)
        return error_set(error, "'%s' is neither a command nor an option", topic);
    if (topic)
        return true;

    puts("Reports:");
    for (const Verb *const *verb = VERBS; *verb; verb++) {
        if (shell_has_verb(*verb))
            help_write_purpose(*verb, stdout);
    }
    puts("\nAfter a report and its REGEX, if it needs one:\n"
         "  N  FOCUS  -IGNORE  -cum  --OPTION=VALUE  >FILE\n"
         "\nOther commands:\n"
         "  OPTION=VALUE   set an option; `o` lists them\n"
         "  TYPE           report on this sample type; also mean_TYPE and total_TYPE\n"
         "  :              clear focus, ignore, hide, tagfocus and tagignore\n"
         "  help NAME      describe a report or an option\n"
         "  quit");
    return true;
}

static void add_alternative(const char **pattern, const char *word)
{
    g_autofree char *joined = *pattern ? g_strconcat(*pattern, "|", word, NULL) : g_strdup(word);
    *pattern = g_intern_string(joined);
}

static bool is_number(const char *word)
{
    return *word && !word[strspn(word, "0123456789")];
}

static bool take_arguments(const Verb *verb, char **words, Settings *settings, GError **error)
{
    const char *focus = NULL, *ignore = NULL;
    for (char *word; (word = *words++);) {
        char *sign = strchr(word, '=');
        bool is_taken = true;
        if (is_number(word)) {
            is_taken = set_option(settings, "nodecount", word, error);
        } else if (*word == '>') {
            if (!(settings->output = word[1] ? word + 1 : *words++))
                return error_set(error, "> needs a file");
        } else if (g_str_has_prefix(word, "--") || g_str_equal(word, "-cum")) {
            if (sign)
                *sign++ = '\0';
            is_taken = set_option(settings, word + strspn(word, "-"), sign, error);
        } else {
            add_alternative(*word == '-' ? &ignore : &focus, word + (*word == '-'));
        }
        if (!is_taken)
            return false;
    }
    if ((focus || ignore) && !(verb->options & OPTIONS_STACK_FILTER))
        return error_set(error, "%s takes no filter", verb->name);

    StackFilter *filter = &settings->stack_filter;
    bool on_tags = g_str_equal(verb->name, "tags");
    if (focus)
        *(on_tags ? &filter->tag_focus : &filter->focus) = focus;
    if (ignore)
        *(on_tags ? &filter->tag_ignore : &filter->ignore) = ignore;
    return true;
}

/* What is not for reading on a terminal goes to the first free profileNNN.EXTENSION. */
static char *default_output(const Verb *verb)
{
    static const char *const EXTENSIONS[][2] = {
        {"proto", "pb.gz"},  {"topproto", "pb.gz"}, {"trimproto", "pb.gz"},
        {"weblist", "html"}, {"svg", "svg"},        {"flame", "svg"},
        {"chrome", "json"},  {"ps", "ps"},          {"callgrind", "callgrind.out"}};
    const char *extension = verb->is_binary ? verb->name : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(EXTENSIONS); i++) {
        if (g_str_equal(verb->name, EXTENSIONS[i][0]))
            extension = EXTENSIONS[i][1];
    }
    for (unsigned number = 1; extension; number++) {
        char *path = g_strdup_printf("profile%03u.%s", number, extension);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            return path;
        g_free(path);
    }
    return NULL;
}

/* A count may be joined to the verb, as in top20. */
static bool report(Shell *shell, char **words, GError **error)
{
    const char *digits = words[0] + strcspn(words[0], "0123456789");
    g_autofree char *name = g_strndup(words[0], (size_t)(digits - words[0]));
    const Verb *verb = verbs_find(name);
    if (verb && !shell_has_verb(verb))
        return error_set(error, "`sonde %s` is a command of its own%s", name,
                         verb == &VERB_WEB ? "; here, `svg` and `flame` write pictures" : "");
    if (!verb || (*digits && !is_number(digits)))
        return arguments_refuse_pprof_feature(name, error) &&
               error_set(error, "unknown command '%s'; `help` lists them", words[0]);

    Settings settings = shell->settings;
    ReportRequest request = {verb, &settings, .names = shell->names};
    char **rest = words + 1;
    if (*rest && (verb->operands == OPERANDS_FUNCTION_SOURCE ||
                  (verb->operands == OPERANDS_PATTERN_SOURCE && !strchr("->", **rest))))
        request.pattern = *rest++;
    if (verb == &VERB_TOP && settings.report.row_count == REPORT_DEFAULT_COUNT)
        settings.report.row_count = TOP_ROWS;
    if ((*digits && !set_option(&settings, "nodecount", digits, error)) ||
        !take_arguments(verb, rest, &settings, error))
        return false;

    g_autofree char *path = settings.output ? NULL : default_output(verb);
    settings.output = path ? path : settings.output;
    if (!run_report_on(shell->sources, &request, error))
        return false;
    if (settings.output)
        print_line(stderr, "Wrote %s", settings.output);
    return true;
}

static GStrv split_words(const char *line)
{
    return g_regex_split_simple("\\s+", line, G_REGEX_RAW, 0);
}

bool shell_command_run(Shell *shell, char *line, bool *is_over, GError **error)
{
    static const char *const ENDS[] = {"quit", "exit", "q", NULL};
    char *comment = strstr(line, "//:");
    if (comment)
        *comment = '\0';
    line = g_strstrip(line + (g_str_has_prefix(line, "\xef\xbb\xbf") ? 3 : 0));
    if (!*line || *line == '#' || (*is_over = g_strv_contains(ENDS, line)))
        return true;

    g_auto(GStrv) sides = g_strsplit(line, "=", 2);
    if (sides[1] && !strpbrk(g_strchomp(sides[0]), " \t"))
        return assign(shell, sides[0], g_strchug(sides[1]), error);

    g_auto(GStrv) words = split_words(line);
    StackFilter *filter = &shell->settings.stack_filter;
    if (g_str_equal(line, ":")) {
        filter->focus = filter->ignore = filter->hide = NULL;
        filter->tag_focus = filter->tag_ignore = NULL;
        return true;
    }
    if (g_str_equal(line, "o") || g_str_equal(line, "options")) {
        print_options(shell);
        return true;
    }
    if (g_str_equal(words[0], "help"))
        return print_help(words[1], error);

    bool is_verb = shell_has_verb(verbs_find(words[0]));
    if (!is_verb && type_named_by(shell, line))
        return choose_type(shell, line, error);
    if (is_verb || !options_find(words[0]))
        return report(shell, words, error);
    return words[1] ? error_set(error, "to set an option, write %s=%s", words[0], words[1])
                    : assign(shell, line, NULL, error);
}
