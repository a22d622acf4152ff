/* The functions of an ELF symbol table, by address, each under the best known of its aliases. */
#pragma once

#include "symbols/binary.h"

typedef struct SymbolTable SymbolTable;

typedef struct {
    const char *name; /* with no version; owned by the table */
    uint64_t start;
    uint64_t end;
} FunctionSymbol;

/* Reads the .symtab of `debug_file`, which may be NULL, or else of the binary, or else .dynsym.
 * The table is empty if none can be read. It borrows `binary`. */
SymbolTable *symbol_table_read(Binary *binary, const ElfFile *debug_file);

void symbol_table_free(SymbolTable *table);

/* Finds the function that `address` lies within. */
bool symbol_table_find(SymbolTable *table, uint64_t address, FunctionSymbol *symbol);

/* The start of the function of this name, or 0 if there is none or more than one. */
uint64_t symbol_table_start_of(SymbolTable *table, const char *name);

/* For an implementation's private name, such as `__libc_malloc`, the alias that symbol_table_find
 * gives that function. NULL for other names: two ordinary functions at one address were merged by
 * the linker, and are different functions wherever they are inlined. */
const char *symbol_table_public_name(const SymbolTable *table, const char *name);
