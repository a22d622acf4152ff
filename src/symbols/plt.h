/* The stubs through which a file calls the functions of others. They have no symbols. */
#pragma once

#include "symbols/symbol_table.h"

typedef struct Plt Plt;

/* Borrows both. Nothing is read until an address falls in a section of stubs. */
Plt *plt_new(const ElfFile *file, SymbolTable *symbols);

void plt_free(Plt *plt);

/* Finds the stub that contains `address`. The name is that of the function it calls. */
bool plt_find(Plt *plt, uint64_t address, FunctionSymbol *stub);
