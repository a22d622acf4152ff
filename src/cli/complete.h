/* Answers the completion scripts of packaging/, from the tables of verbs and options. */
#pragma once

#include <stdio.h>

/* `words` follow "sonde" and end in NULL. The last is the one being typed, and may be empty.
 *
 * The first line says what the shell should offer by itself: `nothing`, `files`, `folders`, `pids`,
 * or `command N` if a command line of its own begins at words[N]. Each other line is a candidate,
 * with any description after a tab. For --option=value, all this is about the value. */
void complete_write(char **words, FILE *out);
