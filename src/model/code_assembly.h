/* The instructions of the chosen functions, with the cost and the source line of each. */
#pragma once

#include "model/code_query.h"
#include "symbols/disassembly.h"

/* A sampled location, and the instruction that it means. */
typedef struct {
    LocationId location;
    CodeRole role;
    uint32_t instruction; /* in its body */
} CodeHit;

typedef struct {
    uint64_t address; /* link-time; without text, as the profile has it */
    const char *text; /* NULL if there is no code to show */
    Span lines;       /* in the assembly's `lines`, innermost first; may be empty */
    bool begins_part; /* it does not follow the one before, as in a function's cold part */
    CodeCost cost;
} CodeInstruction;

/* All the code that a module has under one name, with what was inlined into it. */
typedef struct {
    const char *name;
    const CodeModule *module;
    const char *inlined; /* the chosen function for whose sake it is here; NULL if that is itself */
    CodeCost cost;
    VEC(CodeInstruction) instructions; /* by address; those without text come last */
    VEC(CodeHit) hits;                 /* by instruction */
} CodeBody;

/* It borrows from the query. */
typedef struct {
    VEC(CodeBody) bodies;  /* by name */
    VEC(SymbolLine) lines; /* their functions have the names that the profile gives them */
    Notes notes;
    GStringChunk *texts; /* which are interned */
} CodeAssembly;

/* A function that was only seen inlined is shown by those that contain it; `wants_every_copy` asks
 * for that of all functions. Fails if objdump does. */
CodeAssembly *code_assembly_new(CodeQuery *query, const Disassembler *how, bool wants_every_copy,
                                GError **error);

void code_assembly_free(CodeAssembly *assembly);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CodeAssembly, code_assembly_free)

/* One of an instruction's lines; `depth` 0 is the innermost. Its texts are "" if there is none. */
const SymbolLine *code_assembly_line(const CodeAssembly *assembly,
                                     const CodeInstruction *instruction, uint32_t depth);
