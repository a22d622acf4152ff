/* The list of mappings that ends a profile of gperftools or jemalloc. */
#pragma once

#include "formats/line_reader.h"
#include "formats/stack_builder.h"

/* Whether the line announces the list. */
bool memory_map_starts(Slice line);

/* Reads the rest of the lines as the list, and gives every location its mapping. The program's own
 * comes first. Addresses that none covers share one without a name. Lines are as in
 * /proc/PID/maps, or `START-LIMIT: PATH (@OFFSET) BUILD_ID`; others are passed over. */
void memory_map_read(LineReader *lines, StackBuilder *builder);

/* The same, after moving to the line that announces the list, which may be the current one. */
void memory_map_find_and_read(LineReader *lines, StackBuilder *builder);

/* Whether a mapped file may be the program itself, to judge by its name. */
bool memory_map_is_program(const char *path);
