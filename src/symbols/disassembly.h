/* Turns machine code into text, with objdump.
 *
 * objdump is given a small ELF file that holds just the wanted code, each range as a section at its
 * own address. So one run serves any number of functions, its time does not depend on the size of
 * the binary, and it sees the bytes that we checked, even if a build replaces the file meanwhile.
 */
#pragma once

#include "base/vec.h"
#include "symbols/machine.h"
#include "symbols/symbolizer.h"

typedef struct {
    const char *tools; /* where to look before PATH: `DIR` or `TOOL:DIR`, with commas; or NULL */
    bool intel_syntax;
} Disassembler;

typedef struct {
    uint64_t address;
    const char *text;
    bool is_call;
} Instruction;

typedef struct {
    VEC(Instruction) instructions; /* by address */
    GStringChunk *texts;
} Disassembly;

/* `parts` are in order and do not overlap; those that are not code are left out. The symbolizer is
 * the binary's, and names what the instructions refer to. `out` starts as all zeroes. */
bool disassembly_make(const Disassembler *how, Binary *binary, Symbolizer *symbolizer,
                      const SymbolPart *parts, size_t count, Disassembly *out, GError **error);

void disassembly_clear(Disassembly *disassembly);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Disassembly, disassembly_clear)
