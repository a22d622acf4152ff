/* The names of the functions that DIEs describe, and the outlines that qualify them. */
#pragma once

#include "symbols/dwarf_outline.h"

typedef struct DwarfNames DwarfNames;

/* Strings are empty when unknown. */
typedef struct {
    const char *name;         /* qualified and demangled */
    const char *linkage_name; /* the unqualified name if the compiler gave no other */
    uint32_t line;
} DwarfFunction;

/* Borrows `binary`. What the others return lives as long as the DwarfNames. */
DwarfNames *dwarf_names_new(const ElfFile *binary);

void dwarf_names_free(DwarfNames *names);

/* Reads the outline on first use. */
DwarfOutline *dwarf_names_outline(DwarfNames *names, Dwarf_CU *unit);

/* For a subprogram or an inlined call of one. The result does not point into the debug data. */
const DwarfFunction *dwarf_names_function(DwarfNames *names, Dwarf_Die *die);

/* The DIE's own value of a numeric attribute, or 0. */
uint32_t dwarf_names_number(Dwarf_Die *die, unsigned attribute_name);
