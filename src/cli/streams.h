/* Where traces come from, and where reports and messages go. */
#pragma once

#include "model/recording.h"

#include <stdio.h>

/* One line on standard error, after the program's name. */
void streams_tell(const char *message);

/* `path` may be "-", for standard input. */
Recording *streams_read(const char *path, GError **error);

/* For a `path` of NULL or "-", standard output. Refuses to overwrite `source`, which may be NULL.
 */
FILE *streams_open_output(const char *path, const char *source, GError **error);

/* Fails if any write to the stream has. */
bool streams_close_output(FILE *out, const char *path, GError **error);
