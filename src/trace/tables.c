#include "trace/tables.h"

/* A TraceFrame without its padding. */
typedef struct {
    uint64_t module;
    uint64_t address;
} FrameKey;

void trace_tables_clear(TraceTables *tables)
{
    interner_clear(&tables->strings);
    interner_clear(&tables->frames);
    interner_clear(&tables->stacks);
}

StringId trace_intern_string(TraceTables *tables, const char *text)
{
    if (!*text)
        return (StringId){0};
    bool added;
    StringId id = {interner_add_string(&tables->strings, text, &added) + 1};
    if (added)
        trace_write(tables->writer, &(TraceRecord){TRACE_STRING, .string = text});
    return id;
}

FrameId trace_intern_frame(TraceTables *tables, TraceFrame frame)
{
    FrameKey key = {frame.module.number, frame.address};
    bool added;
    FrameId id = {interner_add(&tables->frames, &key, sizeof key, &added) + 1};
    if (added)
        trace_write(tables->writer, &(TraceRecord){TRACE_FRAME, .frame = frame});
    return id;
}

FrameId trace_tables_find_frame(const TraceTables *tables, TraceFrame frame)
{
    FrameKey key = {frame.module.number, frame.address};
    uint32_t index;
    return (FrameId){interner_find(&tables->frames, &key, sizeof key, &index) ? index + 1 : 0};
}

StackId trace_intern_stack(TraceTables *tables, StackId callers, FrameId frame)
{
    TraceStack stack = {callers, frame};
    bool added;
    StackId id = {interner_add(&tables->stacks, &stack, sizeof stack, &added) + 1};
    if (added)
        trace_write(tables->writer, &(TraceRecord){TRACE_STACK, .stack = stack});
    return id;
}

const char *trace_tables_string(const TraceTables *tables, StringId string)
{
    return string.index ? interner_get(&tables->strings, string.index - 1) : "";
}

TraceFrame trace_tables_frame(const TraceTables *tables, FrameId frame)
{
    const FrameKey *key = interner_get(&tables->frames, frame.index - 1);
    return (TraceFrame){{(uint32_t)key->module}, key->address};
}

TraceStack trace_tables_stack(const TraceTables *tables, StackId stack)
{
    return *(const TraceStack *)interner_get(&tables->stacks, stack.index - 1);
}
