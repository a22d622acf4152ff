/* Finds debug data that is kept apart from its binary, on this machine only. */
#pragma once

#include "symbols/elf_file.h"

#define DEBUG_FILE_ROOT "/usr/lib/debug"

bool debug_file_has_dwarf(const ElfFile *file);

/* Finds the debug file of the `binary` at `path`, by build id and then by .gnu_debuglink, and
 * leaves its path in `found_path`. Returns NULL if there is none, and sets `error` only if one was
 * passed over because it is unreadable or belongs to another build. */
ElfFile *debug_file_find(const ElfFile *binary, const char *path, const char *root,
                         char **found_path, GError **error);

/* Finds the file that dwz moved shared data into, if the `file` at `path` refers to one. Leaves
 * NULL in `supplement` if it does not. */
bool debug_file_find_supplement(const ElfFile *file, const char *path, const char *root,
                                ElfFile **supplement, GError **error);
