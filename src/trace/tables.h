/* The strings, frames and stacks of one segment. Each is defined in the trace at its first use. */
#pragma once

#include "base/interner.h"
#include "trace/writer.h"

typedef struct {
    TraceWriter *writer;
    Interner strings;
    Interner frames;
    Interner stacks;
} TraceTables;

void trace_tables_clear(TraceTables *tables);

StringId trace_intern_string(TraceTables *tables, const char *text);

/* The module must have been declared in this segment. */
FrameId trace_intern_frame(TraceTables *tables, TraceFrame frame);

/* None if it has not been defined. */
FrameId trace_tables_find_frame(const TraceTables *tables, TraceFrame frame);

/* The stack in which `callers`, which may be none, called `frame`. */
StackId trace_intern_stack(TraceTables *tables, StackId callers, FrameId frame);

const char *trace_tables_string(const TraceTables *tables, StringId string);
TraceFrame trace_tables_frame(const TraceTables *tables, FrameId frame);
TraceStack trace_tables_stack(const TraceTables *tables, StackId stack);
