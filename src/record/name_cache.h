/* The names of recent frames. Each segment of the trace must name its frames again, and with these
 * it needs neither debug data nor the file, which may be gone by then. All zeroes is empty. */
#pragma once

#include "base/interner.h"
#include "symbols/symbolizer.h"
#include "trace/record.h"

typedef struct {
    Interner places;
    VEC(Symbol) symbols; /* by place */
    Interner texts;
    Arena lines;
} NameGeneration;

typedef struct {
    NameGeneration young;
    NameGeneration old;
} NameCache;

/* Copies the symbol, which may be one that says that nothing is known. */
void name_cache_add(NameCache *cache, ModuleKey module, uint64_t address, const Symbol *symbol);

/* NULL if it is not there. Valid until the next call of any of these functions. */
const Symbol *name_cache_find(NameCache *cache, ModuleKey module, uint64_t address);

/* May forget what has been neither added nor found since the last call. */
void name_cache_age(NameCache *cache);

void name_cache_clear(NameCache *cache);
