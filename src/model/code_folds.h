/* What each line of a listing was compiled into: its instructions, and the lines inlined there. */
#pragma once

#include "model/code_assembly.h"
#include "model/code_listing.h"

struct CodeFold {
    /* Of an inlined line. In the fold of a CodeLine they are zeroes. */
    const SymbolLine *line;
    const char *text; /* NULL if its source is not shown */
    CodeSourceState source_state;
    CodeCost cost;

    VEC(const CodeInstruction *) instructions;
    VEC(CodeFold *) inlined; /* by function, file and line */
};

/* Sets the `fold` of the lines that have code. The array owns the folds, which borrow from the
 * assembly. */
GPtrArray *code_folds_attach(CodeQuery *query, const CodeAssembly *assembly, CodeListing *listing);
