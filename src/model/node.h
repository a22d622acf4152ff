/* The places in the code that a report tells apart, at a given granularity, numbered densely. */
#pragma once

#include "model/granularity.h"
#include "model/profile.h"

typedef struct {
    uint32_t index;
} NodeId;

#define NODE_NO_FUNCTION ((FunctionId){UINT32_MAX})

typedef struct {
    Granularity granularity;
    bool show_columns;       /* GRANULARITY_ADDRESSES always has them */
    bool by_module;          /* a node's module and start line count even if it has a name */
    const char *trim_path;   /* as pprof's option; may be NULL */
    const char *source_path; /* the same */
} NodeRules;

/* What the granularity leaves out is "" or 0. Text lives as long as the table and its profile. */
typedef struct {
    const char *name;
    const char *file;   /* trimmed, and without needless dots and slashes */
    const char *module; /* of what has no name, or under by_module */
    uint64_t address;
    int32_t start_line; /* as the module */
    int32_t line;
    int32_t column;

    /* These describe the node, which may stand for other functions and mappings too. */
    FunctionId function; /* or NODE_NO_FUNCTION */
    MappingId mapping;
    bool is_ever_inlined;
} Node;

typedef struct {
    const Profile *profile;
    NodeRules rules;
    VEC(Node) nodes;
    /* For each location, its run in `frames`: a node for each line, innermost first, or one node if
     * it has no lines. All but the last of a run were inlined. */
    Span *locations;
    VEC(NodeId) frames;

    Interner texts;
    const char **names;
} NodeTable;

/* Borrows the profile, which must not change meanwhile. In a trace, functions of one name in
 * different modules are different nodes. */
NodeTable *node_table_new(const Profile *profile, const NodeRules *rules);
void node_table_free(NodeTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NodeTable, node_table_free)

static inline const Node *node_get(const NodeTable *table, NodeId id)
{
    return &table->nodes.items[id.index];
}

/* "ADDRESS FUNCTION FILE:LINE:COLUMN", as much of it as there is, or else "[MODULE]" or
 * "<unknown>". It is the table's, is not escaped, and is made on first use: one thread at a time.
 */
const char *node_name(NodeTable *table, NodeId id);

/* The part of that name after the function's, which may be "". The caller frees it. */
char *node_place(const Node *node);

/* A file and a module to describe it by, even if the granularity leaves them out; or "". */
const char *node_file(const NodeTable *table, const Node *node);
const char *node_module(const NodeTable *table, const Node *node);
