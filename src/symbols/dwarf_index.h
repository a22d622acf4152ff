/* From an address to its inline chain, by DWARF. A unit is read when an address first falls in it,
 * and is then kept. */
#pragma once

#include "base/vec.h"
#include "symbols/elf_file.h"
#include "symbols/symbolizer.h"

typedef struct DwarfIndex DwarfIndex;
typedef VEC(SymbolLine) SymbolLines;

/* Copies the DWARF of `file`, and of its dwz `supplement` unless that is NULL. Borrows `binary`,
 * the file that they describe. */
DwarfIndex *dwarf_index_new(const ElfFile *binary, const ElfFile *file, const ElfFile *supplement,
                            GError **error);

void dwarf_index_free(DwarfIndex *index);

/* Appends the chain, innermost first; its strings live as long as the index. Where there is a line
 * but no function, as in assembly, that is one entry with empty names. Returns the start of the
 * part of the real function that contains `address`, or 0. */
uint64_t dwarf_index_find(DwarfIndex *index, uint64_t address, SymbolLines *lines);

/* The bounds of the part of a real function that contains `address`. */
bool dwarf_index_bounds(DwarfIndex *index, uint64_t address, uint64_t *start, uint64_t *end);

/* Why some unit that was needed could not be read, or NULL. */
const GError *dwarf_index_trouble(const DwarfIndex *index);
