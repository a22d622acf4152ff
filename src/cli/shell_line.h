/* Reads the shell's commands: from a terminal with editing, history and completion. */
#pragma once

#include <glib.h>

/* Returns what may take the place of `word`, in an array that owns its text. */
typedef GPtrArray *(*ShellCompleter)(void *context, const char *line, const char *word);

/* There is one of these at a time. */
void shell_line_open(ShellCompleter complete, void *context);
void shell_line_close(void);

/* For free(); NULL at the end of the input. */
char *shell_line_read(void);
