#include "cli/complete.h"

#include "cli/verbs.h"
#include "record/control_client.h"

/* What the finished words have said. */
typedef struct {
    const Verb *verb;
    const Option *awaiting_value;
    bool has_options_ended;
    size_t operand_count;
    size_t first_operand; /* its index, or that of the word being typed */
    const char *last_operand;
} Context;

static void offer(const char *typed, const char *lead, const char *name, const char *description,
                  GString *candidates)
{
    g_autofree char *candidate = g_strconcat(lead, name, NULL);
    if (g_str_has_prefix(candidate, typed))
        g_string_append_printf(candidates, "%s%s%s\n", candidate, *description ? "\t" : "",
                               description);
}

/* In -name, --name or either with =value. For g_free. */
static char *name_in(const char *word)
{
    const char *name = word + (word[1] == '-' ? 2 : 1);
    return g_strndup(name, strcspn(name, "="));
}

static void take_option(Context *context, const char *word)
{
    g_autofree char *name = name_in(word);
    const Option *option = options_find(name);
    bool has_value = strchr(word, '=');
    if (option && !options_is_flag(option) && !has_value) {
        context->awaiting_value = option;
    } else if (!option && !context->verb) {
        context->verb = verbs_find(name);
        /* As in -list=REGEX. */
        if (has_value && context->verb && context->verb->operands == OPERANDS_FUNCTION_SOURCE)
            context->operand_count++;
    }
}

static Context read_context(char **words, size_t count)
{
    Context context = {.first_operand = count};
    for (size_t i = 0; i < count; i++) {
        const char *word = words[i];
        if (context.awaiting_value) {
            context.awaiting_value = NULL;
        } else if (!context.has_options_ended && g_str_equal(word, "--")) {
            context.has_options_ended = true;
        } else if (!context.has_options_ended && word[0] == '-' && word[1]) {
            take_option(&context, word);
        } else if (!context.verb && !context.operand_count &&
                   (verbs_find(word) || g_str_equal(word, "help"))) {
            context.verb = verbs_find(word);
        } else {
            context.operand_count++;
            context.first_operand = MIN(context.first_operand, i);
            context.last_operand = word;
            context.has_options_ended |= context.verb && context.verb->operands == OPERANDS_COMMAND;
        }
    }
    return context;
}

static bool accepts(const Option *option, const char *value)
{
    Settings settings = options_defaults();
    bool is_valid = options_set(&settings, option, value, NULL);
    options_clear(&settings);
    return is_valid;
}

/* The text that has an option's choices among its words, for g_free. Where the parser takes
 * anything, only a help that begins as "a (default), b or c" is trusted. */
static char *text_with_choices(const Option *option)
{
    if (strchr(option->value_name, '|'))
        return g_strdup(option->value_name);
    const char *help = option->help ?: "";
    if (!accepts(option, "?"))
        return g_strdup(help);
    bool is_list = g_regex_match_simple("^(\\w+( \\(default\\))?,? )+or \\w+(:|$)", help, 0, 0) &&
                   strstr(help, "default");
    return g_strndup(help, is_list ? strcspn(help, ":") : 0);
}

static void offer_choices(const Option *option, const char *typed, GString *candidates)
{
    const char *comma = option->type == OPTION_SECTIONS ? strrchr(typed, ',') : NULL;
    g_autofree char *lead = g_strndup(typed, comma ? (size_t)(comma + 1 - typed) : 0);
    g_autofree char *text = text_with_choices(option);
    g_auto(GStrv) words = g_strsplit_set(text, " ,:;|`", -1);
    for (char **word = words; *word; word++) {
        if (g_ascii_islower(**word) && !g_str_equal(*word, "or") && accepts(option, *word))
            offer(typed, lead, *word, "", candidates);
    }
}

static const char *complete_value(const Option *option, const char *typed, GString *candidates)
{
    if (!option || options_is_flag(option))
        return "nothing";
    const char *name = option->value_name;
    if (g_str_equal(name, "WHERE")) {
        offer(typed, "", "stderr", "", candidates);
        offer(typed, "", "stdout", "", candidates);
        return "files";
    }
    if (g_str_equal(name, "FILE") || g_str_equal(name, "SOURCE"))
        return "files";
    if (g_str_has_prefix(name, "DIR"))
        return "folders";
    if (g_str_equal(name, "PID"))
        return "pids";

    if (option == options_find("sample-index")) {
        for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
            offer(typed, "", measure_info(measure)->name, "", candidates);
    } else {
        offer_choices(option, typed, candidates);
    }
    return "nothing";
}

static void offer_verbs(const char *typed, const char *lead, GString *candidates)
{
    for (const Verb *const *verb = VERBS; *verb; verb++)
        offer(typed, lead, (*verb)->name, (*verb)->purpose, candidates);
}

/* They are spelled as the user has begun to: with one dash or two, and with - or _ inside. */
static void offer_options(const Verb *verb, const char *typed, GString *candidates)
{
    const char *dashes = typed[1] && typed[1] != '-' ? "-" : "--";
    for (const Option *option = OPTIONS; option->name; option++) {
        g_autofree char *name = g_strdup(option->name);
        if (strchr(typed, '_'))
            g_strdelimit(name, "-", '_');
        if (option->group & OPTIONS_EVERYWHERE || verbs_offers(verb ? verb : &VERB_SHELL, option))
            offer(typed, dashes, name, option->help ?: option->value_name, candidates);
    }
    if (!verb && !dashes[1])
        offer_verbs(typed, dashes, candidates);
}

static const char *complete_request(const Context *context, const char *typed, GString *candidates)
{
    if (!context->operand_count)
        return "pids";
    for (size_t i = CONTROL_STATS; context->operand_count == 1 && i < CONTROL_ACTION_COUNT; i++)
        offer(typed, "", CTL_REQUESTS[i], "", candidates);
    return g_strcmp0(context->last_operand, "snapshot") == 0 ? "files" : "nothing";
}

static const char *complete_operand(const Context *context, const char *typed, GString *candidates)
{
    if (!context->verb) {
        if (!context->operand_count)
            offer_verbs(typed, "", candidates);
        return candidates->len ? "nothing" : "files";
    }
    switch (context->verb->operands) {
    case OPERANDS_NONE:
        return "nothing";
    case OPERANDS_COMMAND:
        return "command";
    case OPERANDS_CONTROL:
        return complete_request(context, typed, candidates);
    case OPERANDS_FUNCTION_SOURCE:
        return context->operand_count ? "files" : "nothing";
    default:
        return "files";
    }
}

static const char *complete(const Context *context, const char *typed, GString *candidates)
{
    if (context->awaiting_value)
        return complete_value(context->awaiting_value, typed, candidates);
    if (context->has_options_ended || typed[0] != '-')
        return complete_operand(context, typed, candidates);

    const char *sign = strchr(typed, '=');
    if (sign) {
        g_autofree char *name = name_in(typed);
        return complete_value(options_find(name), sign + 1, candidates);
    }
    offer_options(context->verb, typed, candidates);
    return "nothing";
}

void complete_write(char **words, FILE *out)
{
    size_t finished_count = *words ? g_strv_length(words) - 1 : 0;
    Context context = read_context(words, finished_count);
    g_autoptr(GString) candidates = g_string_new(NULL);
    const char *kind = complete(&context, words[finished_count] ?: "", candidates);
    if (g_str_equal(kind, "command"))
        fprintf(out, "command %zu\n", context.first_operand);
    else
        fprintf(out, "%s\n%s", kind, candidates->str);
}
