#include "cli/shell.h"

#include "base/text.h"

/* It must stand as one word, and match itself as a pattern. */
static char *as_pattern(const char *name)
{
    g_autofree char *printable = text_printable(name);
    GString *pattern = g_string_new(NULL);
    for (const char *at = printable; *at; at++) {
        if (strchr("\\^$*+?()[]{}|", *at))
            g_string_append_c(pattern, '\\');
        g_string_append_c(pattern, *at == ' ' ? '.' : *at);
    }
    return g_string_free(pattern, FALSE);
}

static GPtrArray *function_patterns(Shell *shell)
{
    if (shell->functions)
        return shell->functions;
    shell->functions = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Profile) profile = sources_profile(shell->sources, &shell->settings, false, NULL);
    g_auto(Interner) seen = {0};
    for (size_t i = 0; profile && i < profile->functions.count; i++) {
        const char *name = profile_text(profile, profile->functions.items[i].name);
        bool is_new;
        interner_add_string(&seen, name, &is_new);
        if (is_new)
            g_ptr_array_add(shell->functions, as_pattern(name));
    }
    return shell->functions;
}

static void offer(GPtrArray *candidates, const char *word, const char *name, const char *suffix)
{
    if (g_str_has_prefix(name, word))
        g_ptr_array_add(candidates, g_strconcat(name, suffix, NULL));
}

static void offer_commands(GPtrArray *candidates, const char *word, bool with_sign)
{
    static const char *const OWN[] = {"help", "options", "quit"};
    for (size_t i = 0; i < G_N_ELEMENTS(OWN); i++)
        offer(candidates, word, OWN[i], "");
    for (const Verb *const *verb = VERBS; *verb; verb++) {
        if (shell_has_verb(*verb))
            offer(candidates, word, (*verb)->name, "");
    }
    for (const Option *option = OPTIONS; option->name; option++) {
        g_autofree char *name = g_strdelimit(g_strdup(option->name), "-", '_');
        if (shell_has_option(option) && !verbs_find(name))
            offer(candidates, word, name, with_sign && !options_is_flag(option) ? "=" : "");
    }
}

/* Failing a name that begins with the word, the only one that has it inside will do. */
static void offer_functions(Shell *shell, GPtrArray *candidates, const char *word)
{
    const char *sign = *word == '-' ? "-" : "";
    const char *part = word + strlen(sign), *inside = NULL;
    size_t inside_count = 0;
    GPtrArray *patterns = function_patterns(shell);
    for (guint i = 0; i < patterns->len; i++) {
        const char *pattern = patterns->pdata[i];
        if (g_str_has_prefix(pattern, part))
            g_ptr_array_add(candidates, g_strconcat(sign, pattern, NULL));
        else if (strstr(pattern, part) && !inside_count++)
            inside = pattern;
    }
    if (!candidates->len && inside_count == 1)
        g_ptr_array_add(candidates, g_strconcat(sign, inside, NULL));
}

GPtrArray *shell_complete(void *context, const char *line, const char *word)
{
    Shell *shell = context;
    GPtrArray *candidates = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *command = g_strstrip(g_strdelimit(g_strdup(line), "=", ' '));
    const Option *option = options_find(command);
    if (!*command || g_str_equal(command, "help")) {
        offer_commands(candidates, word, !*command);
    } else if (option && option == options_find("sample-index")) {
        for (char **type = shell->sample_types; *type; type++) {
            g_autofree char *name = text_printable(*type);
            offer(candidates, word, name, "");
        }
    } else {
        offer_functions(shell, candidates, word);
    }
    return candidates;
}
