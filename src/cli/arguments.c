#include "cli/arguments.h"

#include "base/error.h"
#include "server/fetch.h"

typedef struct {
    char **next;
    Invocation *invocation;
    bool has_options_ended;
} Parser;

static bool set_verb(Invocation *invocation, const Verb *verb, GError **error)
{
    if (invocation->verb && invocation->verb != verb)
        return error_set_usage(error, "choose one of '%s' and '%s'", invocation->verb->name,
                               verb->name);
    invocation->verb = verb;
    return true;
}

bool arguments_refuse_pprof_feature(const char *name, GError **error)
{
    static const char *const UNSUPPORTED[][2] = {
        {"eog", "`sonde svg -o FILE` writes the file for it"},
        {"evince", "`sonde pdf -o FILE` writes the file for it"},
        {"gv", "`sonde ps -o FILE` writes the file for it"},
        {"kcachegrind", "`sonde callgrind -o FILE` writes the file for it"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(UNSUPPORTED); i++) {
        if (g_str_equal(name, UNSUPPORTED[i][0]))
            return error_set_usage(error, "pprof's -%s is not supported: %s", name,
                                   UNSUPPORTED[i][1]);
    }
    return true;
}

/* As pprof spells a report: -top, -list=REGEX or -list REGEX. */
static bool take_verb_flag(Parser *parser, const char *name, const char *value, GError **error)
{
    const Verb *verb = verbs_find(name);
    if (!verb)
        return arguments_refuse_pprof_feature(name, error) &&
               error_set_usage(error, "unknown option '%s%s'", *name && name[1] ? "--" : "-", name);
    if (verb->operands == OPERANDS_FUNCTION_SOURCE)
        parser->invocation->pattern = value || !*parser->next ? value : *parser->next++;
    else if (value && g_str_equal(value, "false"))
        return true;
    else if (value && !g_str_equal(value, "true"))
        return error_set_usage(error, "-%s takes no value", name);
    return set_verb(parser->invocation, verb, error);
}

static bool take_option(Parser *parser, const char *argument, GError **error)
{
    const char *start = argument + (argument[1] == '-' ? 2 : 1);
    const char *value = strchr(start, '=');
    g_autofree char *name = value ? g_strndup(start, (size_t)(value++ - start)) : g_strdup(start);

    const Option *option = options_find(name);
    if (!option)
        return take_verb_flag(parser, name, value, error);

    if (!value && !options_is_flag(option)) {
        if (!*parser->next)
            return error_set_usage(error, "%s needs a value", argument);
        value = *parser->next++;
    }
    vec_push(&parser->invocation->given, (GivenOption){option, value});
    return options_set(&parser->invocation->settings, option, value, error);
}

static void take_operand(Parser *parser, char *argument)
{
    Invocation *invocation = parser->invocation;
    if (!invocation->verb && !invocation->operands->len) {
        invocation->verb = verbs_find(argument);
        invocation->settings.help |= g_str_equal(argument, "help");
        if (invocation->verb || invocation->settings.help)
            return;
    }
    g_ptr_array_add(invocation->operands, argument);
    if (invocation->verb && invocation->verb->operands == OPERANDS_COMMAND)
        parser->has_options_ended = true;
}

static bool take_all(Parser *parser, GError **error)
{
    while (*parser->next) {
        char *argument = *parser->next++;
        if (parser->has_options_ended || argument[0] != '-' || !argument[1])
            take_operand(parser, argument);
        else if (g_str_equal(argument, "--"))
            parser->has_options_ended = true;
        else if (!take_option(parser, argument, error))
            return false;
    }
    return true;
}

static bool check_operands(const Invocation *invocation, GError **error)
{
    const Verb *verb = invocation->verb;
    if (verb->operands == OPERANDS_CONTROL && invocation->operands->len < 2)
        return error_set_usage(error, "%s needs a process id and a request", verb->name);
    if (verb->operands == OPERANDS_NONE && invocation->operands->len)
        return error_set_usage(error, "'%s' is one argument too many for %s",
                               fetch_shown_name(invocation->operands->pdata[0]), verb->name);
    return true;
}

/* A recording is of a command or of a running process. */
static bool check_target(const Invocation *invocation, GError **error)
{
    const Settings *settings = &invocation->settings;
    if (!settings->filter.pid)
        return invocation->operands->len ||
               error_set_usage(error, "%s needs a command to run, or -p PID",
                               invocation->verb->name);
    if (invocation->operands->len)
        return error_set_usage(error, "give a command to run or -p PID, but not both");

    vec_each (given, &invocation->given) {
        if (given->option->type == OPTION_HEAP_MODE && settings->heap_mode != HEAP_MODE_OFF)
            return error_set_usage(error, "the heap of a running process cannot be recorded: leave "
                                          "out --heap, or start it under `sonde record`");
    }
    return true;
}

static bool check(const Invocation *invocation, GError **error)
{
    const Settings *settings = &invocation->settings;
    if (!invocation->verb && invocation->operands->len)
        return error_set_usage(error, "'%s' is an unknown verb, and not a file",
                               (char *)invocation->operands->pdata[0]);
    if (settings->help || settings->version)
        return true;
    if (!invocation->verb)
        return error_set_usage(error, "give a verb, such as `record` or `top`");

    vec_each (given, &invocation->given) {
        if (!(given->option->group & (invocation->verb->options | OPTIONS_EVERYWHERE)) &&
            !g_str_equal(given->option->name, invocation->verb->name))
            return error_set_usage(error, "%s does not take --%s", invocation->verb->name,
                                   given->option->name);
    }
    return options_check(settings, error) && check_operands(invocation, error) &&
           (invocation->verb->operands != OPERANDS_COMMAND || check_target(invocation, error));
}

/* -http alone is pprof's way to its web page. -tree is an option of `entries`, and otherwise
 * pprof's report. A mere word that is no file is more likely a misspelt verb than a source. */
static const Verb *implied_verb(const Invocation *invocation)
{
    if (invocation->settings.serve.address)
        return &VERB_WEB;
    if (invocation->settings.report.as_tree)
        return verbs_find("tree");
    const char *first = invocation->operands->len ? invocation->operands->pdata[0] : NULL;
    bool is_source = first && (strpbrk(first, "/.:") || g_str_equal(first, "-") ||
                               g_file_test(first, G_FILE_TEST_EXISTS));
    return is_source && !invocation->settings.help ? &VERB_SHELL : NULL;
}

bool arguments_parse(char **arguments, Invocation *invocation, GError **error)
{
    *invocation = (Invocation){.settings = options_defaults(),
                               .operands = g_ptr_array_new_null_terminated(1, NULL, TRUE)};
    Parser parser = {.next = arguments, .invocation = invocation};
    bool is_valid = take_all(&parser, error);
    if (!invocation->verb)
        invocation->verb = implied_verb(invocation);
    return is_valid && check(invocation, error);
}

void invocation_clear(Invocation *invocation)
{
    g_clear_pointer(&invocation->operands, g_ptr_array_unref);
    options_clear(&invocation->settings);
    vec_clear(&invocation->given);
}
