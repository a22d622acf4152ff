/* The source of the chosen functions, with the cost of each line. */
#pragma once

#include "model/code_query.h"

typedef struct CodeFold CodeFold;

typedef struct {
    uint32_t number;  /* 0 gathers the code that has no line */
    const char *text; /* NULL if the source is not shown */
    CodeCost cost;
    const CodeFold *fold; /* what code_folds.h has put under it; or NULL */
} CodeLine;

/* The lines that a function, inlined or not, has in one file. */
typedef struct {
    const char *name;
    const char *file;
    MappingId mapping; /* its function's */
    const CodeModule *module;
    CodeSource source;
    CodeCost cost;
    VEC(CodeLine) lines; /* in order; without the source, only those that have samples */
} CodeRoutine;

/* By name, module and file. It borrows from the query. */
typedef VEC(CodeRoutine) CodeListing;

CodeListing code_listing_new(CodeQuery *query);

void code_listing_clear(CodeListing *listing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CodeListing, code_listing_clear)

/* NULL if the routine does not show that line. */
CodeLine *code_routine_line(const CodeRoutine *routine, uint32_t number);
