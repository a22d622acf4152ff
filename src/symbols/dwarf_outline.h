/* The scopes of a unit and the code in them, gathered in one pass.
 *
 * A DIE does not know its parent, and nothing leads from an address to a DIE. libdw answers both
 * by searching the unit each time; an outline answers by binary search. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/range_index.h"

#include <elfutils/libdw.h>

#define NO_SCOPE UINT32_MAX

/* A namespace, a class, a function or an inlined call. */
typedef struct {
    void *position; /* of its DIE */
    uint32_t parent;
    uint16_t tag;
    bool has_code;
} Scope;

typedef struct {
    Dwarf_CU *unit;
    VEC(Scope) scopes; /* in the order of the file, so a parent precedes its children */
    RangeIndex code;   /* values are indexes of `scopes` */
} DwarfOutline;

/* Reads the unit up to any damage. `binary` says where there is code. */
DwarfOutline *dwarf_outline_read(Dwarf_CU *unit, const ElfFile *binary);

void dwarf_outline_free(DwarfOutline *outline);

Dwarf_Die dwarf_outline_die(const DwarfOutline *outline, uint32_t scope);

/* The scope around `die`, which is a scope itself, or NO_SCOPE. */
uint32_t dwarf_outline_parent(const DwarfOutline *outline, const Dwarf_Die *die);

/* Adds the ranges of a unit's or a scope's DIE that the linker kept. Returns false if none. */
bool dwarf_outline_add_ranges(Dwarf_Die *die, const ElfFile *binary, uint32_t value,
                              RangeIndex *index);
