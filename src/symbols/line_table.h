/* The source lines of one compilation unit, from .debug_line.
 *
 * libdw sorts the rows of all sequences together. The linker leaves those of discarded functions
 * near address 0, where they then mix with the real code of a position-independent file. This
 * reader keeps sequences apart, drops the discarded ones, and needs 16 bytes a row. */
#pragma once

#include "symbols/dwarf_image.h"

typedef struct LineTable LineTable;

/* Reads the table at `offset`, up to any damage. `directory` is the unit's, or NULL, and `binary`
 * says where there is code. Borrows `image` and `directory`. */
LineTable *line_table_read(const DwarfImage *image, uint64_t offset, const char *directory,
                           const ElfFile *binary);

void line_table_free(LineTable *table);

/* Finds the number of the file and the line that `address` was compiled from. */
bool line_table_find(LineTable *table, uint64_t address, uint32_t *file, uint32_t *line);

/* The path of a file, joined with its directories, or "". Owned by the table. */
const char *line_table_path(LineTable *table, uint32_t file);

/* The 16 bytes of the MD5 of a file's contents, or NULL if the compiler gave none. */
const uint8_t *line_table_md5(const LineTable *table, uint32_t file);
