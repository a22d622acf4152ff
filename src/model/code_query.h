/* What a listing of source or of assembly is to show, and the files that it draws on. */
#pragma once

#include "model/code_costs.h"
#include "model/code_sources.h"

typedef struct {
    /* Of function names. One that reads as 0xADDRESS also means the functions with code there. */
    const GRegex *pattern;
    bool mean;
    const char *source_path; /* may be NULL, as may the next */
    const char *trim_path;
    bool is_confined; /* to the source path, as code_sources_new() and CodeModules describe */
} CodeRules;

typedef struct {
    const Profile *profile;
    bool mean;
    uint8_t *roles;     /* by location: CodeRole bits; none if no sample has it */
    bool *is_chosen;    /* by the TextId of a function's name */
    SourceFence *fence; /* or NULL */
    CodeModules modules;
    CodeSources *sources;
} CodeQuery;

/* Borrows the profile. Fails if no function with samples matches. */
CodeQuery *code_query_new(const Profile *profile, const CodeRules *rules, GError **error);

void code_query_free(CodeQuery *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CodeQuery, code_query_free)

/* The function of a location's line; `depth` 0 is the innermost. */
static inline const Function *code_query_function(const CodeQuery *query, const Location *location,
                                                  uint32_t depth)
{
    const Line *line = &query->profile->lines.items[location->lines.first + depth];
    return &query->profile->functions.items[line->function.index];
}
