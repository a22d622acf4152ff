/* Keeps text that came from a profiled program from acting as anything but text. */
#pragma once

#include <glib.h>

/* A copy in valid UTF-8, with control characters, line separators and changes of writing direction
 * spelled as escapes. It is safe on a terminal and takes one line. */
char *text_printable(const char *text);

/* The arguments joined by spaces, each quoted for a shell if it needs to be. */
char *text_join_command(char *const *arguments);

/* The same for arguments that each end in a NUL, as in /proc/PID/cmdline. */
char *text_join_packed_command(const char *packed, size_t size);

/* The part of `path` after its last slash. */
const char *text_basename(const char *path);
