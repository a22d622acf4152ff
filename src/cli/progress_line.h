/* Shows the progress of long work in one line on standard error, if that is a terminal. */
#pragma once

#include <glib.h>
#include <stdio.h>

typedef struct ProgressLine ProgressLine;

/* The line appears after half a second. Nothing else may be printed until it has been stopped,
 * which wipes it. NULL if there is no terminal to show it on. */
ProgressLine *progress_line_start(void);
void progress_line_stop(ProgressLine *line);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProgressLine, progress_line_stop)

/* Takes over `line`, and returns a stream that stops it before it passes anything on to `out`.
 * Closing that stops the line too, and leaves `out` open. */
FILE *progress_line_until_output(ProgressLine *line, FILE *out);

/* From now on none is shown. */
void progress_line_disable(void);
