/* Finds the source of a function, and weighs whether it is still what was compiled. */
#pragma once

#include "model/code_modules.h"
#include "symbols/source_path.h"
#include "symbols/source_text.h"

/* From best to worst. */
typedef enum {
    CODE_SOURCE_FOUND,
    CODE_SOURCE_DOUBTFUL, /* it is shown, with a warning */
    CODE_SOURCE_CHANGED,
    CODE_SOURCE_WITHHELD, /* a fence does not admit it, whether or not it exists */
    CODE_SOURCE_MISSING,
} CodeSourceState;

/* What is known of a file from the time when it was compiled. */
typedef struct {
    const char *file;
    const char *function;
    uint32_t start_line; /* which declares the function; 0 if unknown */
    uint32_t last_line;  /* the greatest that has code */
    const uint8_t *md5;  /* may be NULL */
    const CodeModule *module;
} CodeClaim;

/* Its parts belong to the CodeSources. */
typedef struct {
    CodeSourceState state;
    const char *path;       /* where it was found; or NULL */
    const char *problem;    /* a sentence; NULL in CODE_SOURCE_FOUND */
    const char *remark;     /* one that says where it was found, if that is elsewhere; or NULL */
    const SourceText *text; /* NULL unless it is found or doubtful */
} CodeSource;

typedef struct CodeSources CodeSources;

/* The lists are as source_path_new() takes them. With a fence, which may be NULL, a file is read
 * only if that admits it and the profile has a line of it. Borrows the profile and the fence. */
CodeSources *code_sources_new(const Profile *profile, const char *directories, const char *prefixes,
                              const SourceFence *fence);
void code_sources_free(CodeSources *sources);

CodeSource code_sources_find(CodeSources *sources, const CodeClaim *claim);
