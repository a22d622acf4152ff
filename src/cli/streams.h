/* Where traces come from, and where reports and messages go. */
#pragma once

#include "model/notes.h"

#include <stdio.h>

/* One line on standard error, after the program's name. */
void streams_tell(const char *message);
void streams_tell_notes(const Notes *notes);

/* The same, unless it would have to wait: statistics may have filled standard error. */
void streams_tell_unless_stuck(const char *message);

/* Whether a source is to be fetched. A file's name may well look like HOST:PORT. */
bool streams_is_url(const char *name);

/* In these four, `path` may be "-", for standard input. */
int streams_open_source(const char *path, GError **error); /* -1 on failure */
void streams_close_source(int fd, const char *path);
const char *streams_source_name(const char *path);
Recording *streams_read(const char *path, GError **error);

/* Fails if writing to `path` would overwrite `source`. */
bool streams_check_output(const char *path, const char *source, GError **error);

/* For a `path` of NULL or "-", standard output. Refuses to overwrite `source`, which may be NULL.
 */
FILE *streams_open_output(const char *path, const char *source, GError **error);

/* Fails if any write to the stream has. */
bool streams_close_output(FILE *out, const char *path, GError **error);
