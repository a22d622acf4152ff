/* Turns the addresses of one module into function, file, line and inline chain.
 *
 * Creating a symbolizer is cheap; files are read by the first look-up, which can be slow. One
 * thread at a time may use each. */
#pragma once

#include "symbols/binary.h"

/* Strings are never NULL, are empty when unknown, and hold whatever bytes the file had. */
typedef struct {
    const char *function;    /* demangled, with no parameter list; `file+0xSTART` if stripped */
    const char *system_name; /* as the linker knows it */
    const char *file;
    uint32_t line;
    uint32_t function_line;  /* where the function is declared */
    const uint8_t *file_md5; /* of the contents that were compiled; NULL if unknown */
} SymbolLine;

typedef struct {
    uint64_t function_start; /* of the code that contains the address; 0 if unknown */
    const SymbolLine *lines; /* the innermost inlined function first, the real function last */
    size_t line_count;       /* 0: nothing is known about this address */
} Symbol;

/* Receives the symbol of addresses[index], which is valid during the call only. */
typedef void (*SymbolSink)(void *context, size_t index, const Symbol *symbol);

typedef struct Symbolizer Symbolizer;

/* Addresses are link-time addresses. Takes its own reference. */
Symbolizer *symbolizer_new_for_binary(Binary *binary);

/* Likewise, with another folder in the place of /usr/lib/debug. */
Symbolizer *symbolizer_new_with_debug_root(Binary *binary, const char *debug_root);

/* Addresses are those of the running kernel. */
Symbolizer *symbolizer_new_for_kernel(void);

/* Likewise, with a copy in the place of /proc/kallsyms. */
Symbolizer *symbolizer_new_for_kallsyms(const char *path);

/* Addresses are run-time addresses, named by a JIT's perf-PID.map. The file may appear or grow
 * between look-ups; where entries overlap, the later one counts. */
Symbolizer *symbolizer_new_for_perf_map(const char *path);

void symbolizer_free(Symbolizer *symbolizer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Symbolizer, symbolizer_free)

/* Calls `sink` exactly once for each address, in any order. */
void symbolizer_resolve(Symbolizer *symbolizer, const uint64_t *addresses, size_t count,
                        SymbolSink sink, void *context);

/* One run of a function's code. The compiler may have moved its unlikely paths to another. */
typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t other_start; /* of the cold part of a hot one, or the reverse; 0 if none is known */
} SymbolPart;

/* Finds the part that contains `address`. Only for the symbolizer of a binary. */
bool symbolizer_find_part(Symbolizer *symbolizer, uint64_t address, SymbolPart *part);

/* A sentence for the user about debug data that exists but could not be used, or NULL. */
const char *symbolizer_note(const Symbolizer *symbolizer);
