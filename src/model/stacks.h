/* The modules, frames and stacks of a whole recording. A trace numbers frames and stacks anew in
 * each segment; here each has one id, which counts from 1. */
#pragma once

#include "base/interner.h"
#include "trace/record.h"

typedef struct {
    uint32_t kind; /* a ModuleKind */
    const char *path;
    const char *build_id;
} Module;

/* One function of a frame's inline chain. What is unknown is "" or 0. */
typedef struct {
    const char *function;
    const char *system_name;
    const char *file;
    uint32_t line;
    uint32_t function_line;
} FrameSymbol;

/* Its chain runs from the innermost function, and is never empty: until the trace names a frame,
 * it has one symbol that is made from its module. */
typedef struct {
    uint64_t address;
    uint32_t module;
    uint32_t first_symbol;
    uint32_t symbol_count;
} Frame;

typedef struct {
    VEC(Module) modules;
    VEC(Frame) frames;
    VEC(FrameSymbol) symbols;
    VEC(TraceStack) stacks;
    StackId lost;             /* stands in for a stack that an event lacks */
    uint32_t own_frame_count; /* the frames, and as many stacks, that no trace defined */

    const char *no_text; /* "", as kept */
    Interner strings;
    Interner module_keys;
    Interner frame_keys;
    Interner stack_keys;

    /* What the ids of the current segment stand for. */
    VEC(const char *) segment_strings;
    VEC(FrameId) segment_frames;
    VEC(StackId) segment_stacks;
    VEC(uint16_t) segment_depths;
} StackTable;

void stack_table_init(StackTable *table);
void stack_table_clear(StackTable *table);

/* Takes in a record of a segment, string, module, frame, stack or symbol. */
bool stack_table_add(StackTable *table, const TraceRecord *record, GError **error);

/* A copy that lives as long as the table. Equal texts get the same pointer. */
const char *stack_table_keep(StackTable *table, const char *text);

/* The id here of a stack of the current segment, or `lost` for none. */
static inline StackId stack_table_resolve(const StackTable *table, StackId in_segment)
{
    return in_segment.index ? table->segment_stacks.items[in_segment.index - 1] : table->lost;
}

/* The text of a string of the current segment, or "" for none. */
const char *stack_table_string(const StackTable *table, StringId in_segment);

static inline TraceStack stack_table_stack(const StackTable *table, StackId stack)
{
    return table->stacks.items[stack.index - 1];
}

static inline const Frame *stack_table_frame(const StackTable *table, FrameId frame)
{
    return &table->frames.items[frame.index - 1];
}

typedef VEC(const FrameSymbol *) SymbolPath;

/* One of the agent's hooks into a runtime, which passes the call on. As a caller it is left out. */
bool stack_table_is_passage(const StackTable *table, FrameId id);

/* The stack without its innermost frame, and without any passage that this uncovers. */
StackId stack_table_callers(const StackTable *table, StackId stack);

/* Replaces `path` with the functions of a stack, inlined ones included, innermost first. */
void stack_table_expand(const StackTable *table, StackId stack, SymbolPath *path);

/* By stack: whether any of its functions matches. The caller frees it. */
bool *stack_table_match(const StackTable *table, const GRegex *pattern);

/* A function that has no name goes by its module and offset. */
static inline bool stack_table_is_nameless(const char *function)
{
    return strstr(function, "+0x");
}
