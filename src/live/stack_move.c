/* The new table is told of each stack as a trace would tell it. */
#include "live/stack_move.h"

StackMove stack_move_begin(const StackTable *from, StackTable *to)
{
    StackMove move = {.from = from, .to = to};
    vec_extend_to(&move.frames, from->frames.count + 1);
    vec_extend_to(&move.stacks, from->stacks.count + 1);
    return move;
}

void stack_move_clear(StackMove *move)
{
    vec_clear(&move->frames);
    vec_clear(&move->stacks);
}

static void tell(StackMove *move, TraceRecord record)
{
    if (!stack_table_add(move->to, &record, NULL))
        g_assert_not_reached();
}

static StringId move_text(StackMove *move, const char *text)
{
    tell(move, (TraceRecord){TRACE_STRING, .string = text});
    return (StringId){(uint32_t)move->to->segment_strings.count};
}

static FrameId move_frame(StackMove *move, FrameId id)
{
    FrameId *moved = &move->frames.items[id.index];
    if (moved->index)
        return *moved;

    const Frame *frame = stack_table_frame(move->from, id);
    const Module *module = &move->from->modules.items[frame->module];
    ModuleKey key = *(const ModuleKey *)interner_get(&move->from->module_keys, frame->module);
    tell(move, (TraceRecord){TRACE_MODULE,
                             .module = {key, module->kind, module->path, module->build_id}});
    tell(move, (TraceRecord){TRACE_FRAME, .frame = {key, frame->address}});
    moved->index = (uint32_t)move->to->segment_frames.count;

    for (uint32_t depth = 0; depth < frame->symbol_count; depth++) {
        const FrameSymbol *old = &move->from->symbols.items[frame->first_symbol + depth];
        TraceSymbol symbol = {*moved, depth, .line = old->line,
                              .function_line = old->function_line};
        symbol.function = move_text(move, old->function);
        symbol.system_name = move_text(move, old->system_name);
        symbol.file = move_text(move, old->file);
        tell(move, (TraceRecord){TRACE_SYMBOL, .symbol = symbol});
    }
    return *moved;
}

/* Recurses once for each frame, and the recorder's stacks are of bounded depth. */
static StackId move_node(StackMove *move, StackId id)
{
    StackId *moved = &move->stacks.items[id.index];
    if (id.index > move->from->own_frame_count && !moved->index) {
        TraceStack node = stack_table_stack(move->from, id);
        node.callers = move_node(move, node.callers);
        node.frame = move_frame(move, node.frame);
        tell(move, (TraceRecord){TRACE_STACK, .stack = node});
        moved->index = (uint32_t)move->to->segment_stacks.count;
    }
    return *moved;
}

StackId stack_move(StackMove *move, StackId stack)
{
    return stack_table_resolve(move->to, move_node(move, stack));
}
