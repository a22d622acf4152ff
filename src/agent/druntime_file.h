/* Looks for a D runtime that is linked into the executable, where only .symtab names it. */
#pragma once

#include "channel/druntime.h"

typedef enum {
    DRUNTIME_FILE_NOT_D,
    DRUNTIME_FILE_STRIPPED,
    DRUNTIME_FILE_SCANNED,
} DruntimeFile;

/* It has the file open and mapped for a moment. `bias` is the executable's. */
DruntimeFile druntime_file_scan(uint64_t bias, DruntimeSymbols *found);
