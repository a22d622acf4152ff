#include "record/api_events.h"

#include "base/text.h"

bool api_event_text(const AgentEvent *event, uint64_t offset_bytes, ApiText *copy)
{
    if (offset_bytes >= agent_event_size(event))
        return false;
    size_t size_bytes = MIN(agent_event_size(event) - offset_bytes, sizeof copy->text - 1);
    memcpy(copy->text, event->bytes + offset_bytes, size_bytes);
    copy->text[size_bytes] = '\0';
    return true;
}

StackId api_event_stack(const Journal *journal, const AgentEvent *event)
{
    StackId stack = event->slots[event->header.slot];
    while (stack.index) {
        TraceStack top = trace_tables_stack(&journal->tables, stack);
        ModuleKey module = trace_tables_frame(&journal->tables, top.frame).module;
        const char *path = modules_get(journal->modules, module)->path;
        if (!g_str_has_prefix(text_basename(path), "libsonde.so"))
            break;
        stack = top.callers;
    }
    return stack;
}
