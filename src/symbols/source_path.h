/* Finds a source file whose tree may have moved since it was compiled. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char **directories; /* absolute */
    char **prefixes;    /* to trim */
    bool is_default;    /* the directories are the working one and its parents */
} SourcePath;

/* Both are lists with colons between their items, and may be NULL. */
SourcePath source_path_new(const char *directories, const char *prefixes);

/* Makes it search a copy of these, and nowhere else. */
void source_path_limit(SourcePath *path, char **directories);

void source_path_clear(SourcePath *path);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SourcePath, source_path_clear)

/* True if `file` is to be tried as it stands: it is absolute, and has no prefix to trim. */
bool source_path_is_direct(const SourcePath *path, const char *file);

/* The regular file that has the longest tail of `file`, in whole names, under any directory; of
 * equals, that of the first directory. NULL if there is none. `is_by_name` tells whether all the
 * folders of `file` had to be left out. */
char *source_path_search(const SourcePath *path, const char *file, bool *is_by_name);

/* Where the search looks, in words. */
char *source_path_describe(const SourcePath *path);
