#include "cli/shell_line.h"

#include <editline/readline.h>
#include <locale.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    HISTORY_LINES = 1000
};

/* The library's callbacks take no context. */
static struct {
    ShellCompleter complete;
    void *context;
    GPtrArray *candidates;
    guint next;
    char *history_path; /* NULL unless the input is a terminal */
} editor;

static char *next_candidate(G_GNUC_UNUSED const char *word, G_GNUC_UNUSED int state)
{
    return editor.next < editor.candidates->len ? strdup(editor.candidates->pdata[editor.next++])
                                                : NULL;
}

static char **complete_word(const char *word, int start, G_GNUC_UNUSED int end)
{
    g_autofree char *before = g_strndup(rl_line_buffer, (size_t)start);
    rl_attempted_completion_over = !strchr(before, '>'); /* after which it offers files */
    if (!rl_attempted_completion_over)
        return NULL;
    g_autoptr(GPtrArray) candidates = editor.complete(editor.context, before, word);
    editor.candidates = candidates;
    editor.next = 0;
    bool takes_value = candidates->len == 1 && g_str_has_suffix(candidates->pdata[0], "=");
    rl_completion_append_character = takes_value ? '\0' : ' ';
    return rl_completion_matches(word, next_candidate);
}

void shell_line_open(ShellCompleter complete, void *context)
{
    if (!isatty(STDIN_FILENO))
        return;
    editor.complete = complete;
    editor.context = context;
    setlocale(LC_CTYPE, "");
    rl_readline_name = "sonde";
    rl_basic_word_break_characters = rl_completer_word_break_characters = " \t=>|";
    rl_attempted_completion_function = complete_word;

    g_autofree char *folder = g_build_filename(g_get_user_state_dir(), "sonde", NULL);
    g_mkdir_with_parents(folder, 0700);
    editor.history_path = g_build_filename(folder, "history", NULL);
    using_history();
    stifle_history(HISTORY_LINES);
    read_history(editor.history_path);
}

void shell_line_close(void)
{
    g_clear_pointer(&editor.history_path, g_free);
}

char *shell_line_read(void)
{
    char *line = NULL;
    if (!editor.history_path) {
        if (getline(&line, &(size_t){0}, stdin) >= 0)
            return line;
        free(line);
        return NULL;
    }
    line = readline("(sonde) ");
    if (!line) {
        putchar('\n');
    } else if (*line) {
        add_history(line);
        write_history(editor.history_path);
    }
    return line;
}
