#include "model/stacks.h"

#include "base/error.h"
#include "base/text.h"

#include <inttypes.h>

/* More than twice what the recorder can write. A profile costs the sum of its stacks' depths, so
 * without a limit a small file could cost the square of its size. */
enum {
    MAX_DEPTH = 16384,
    /* Each frame of a stack costs its chain. Compilers set no bound, so a longer one is cut. */
    MAX_CHAIN = 1024,
};

const char *stack_table_keep(StackTable *table, const char *text)
{
    return interner_get(&table->strings, interner_add_string(&table->strings, text, NULL));
}

static uint32_t add_module(StackTable *table, const TraceModule *module)
{
    bool added;
    uint32_t index = interner_add(&table->module_keys, &module->key, sizeof module->key, &added);
    if (added)
        vec_push(&table->modules, (Module){module->kind, stack_table_keep(table, module->path),
                                           stack_table_keep(table, module->build_id)});
    return index;
}

static FrameSymbol stand_in_symbol(StackTable *table, const Module *module, uint64_t address)
{
    FrameSymbol symbol = {
        .function = module->path, .system_name = table->no_text, .file = table->no_text};
    if (module->kind == MODULE_ELF || module->kind == MODULE_FILE) {
        g_autofree char *name =
            g_strdup_printf("%s+0x%" PRIx64, text_basename(module->path), address);
        symbol.function = stack_table_keep(table, name);
    }
    return symbol;
}

static FrameId intern_frame(StackTable *table, uint32_t module, uint64_t address)
{
    uint64_t key[] = {module, address};
    bool added;
    FrameId id = {interner_add(&table->frame_keys, key, sizeof key, &added) + 1};
    if (added) {
        vec_push(&table->frames, (Frame){address, module, (uint32_t)table->symbols.count, 1});
        vec_push(&table->symbols, stand_in_symbol(table, &table->modules.items[module], address));
    }
    return id;
}

static StackId intern_stack(StackTable *table, TraceStack stack)
{
    bool added;
    StackId id = {interner_add(&table->stack_keys, &stack, sizeof stack, &added) + 1};
    if (added)
        vec_push(&table->stacks, stack);
    return id;
}

void stack_table_init(StackTable *table)
{
    *table = (StackTable){.own_frame_count = 1};
    table->no_text = stack_table_keep(table, "");
    /* No module of a trace has the key 0. */
    uint32_t module = add_module(table, &(TraceModule){{0}, MODULE_LABEL, LABEL_LOST, ""});
    table->lost = intern_stack(table, (TraceStack){.frame = intern_frame(table, module, 0)});
}

void stack_table_clear(StackTable *table)
{
    vec_clear(&table->modules);
    vec_clear(&table->frames);
    vec_clear(&table->symbols);
    vec_clear(&table->stacks);
    interner_clear(&table->strings);
    interner_clear(&table->module_keys);
    interner_clear(&table->frame_keys);
    interner_clear(&table->stack_keys);
    vec_clear(&table->segment_strings);
    vec_clear(&table->segment_frames);
    vec_clear(&table->segment_stacks);
    vec_clear(&table->segment_depths);
}

static bool add_frame(StackTable *table, const TraceFrame *frame, GError **error)
{
    uint32_t module;
    if (!frame->module.number ||
        !interner_find(&table->module_keys, &frame->module, sizeof frame->module, &module))
        return error_set(error, "a frame names module %u, which is not declared",
                         frame->module.number);
    vec_push(&table->segment_frames, intern_frame(table, module, frame->address));
    return true;
}

static bool add_stack(StackTable *table, const TraceStack *stack, GError **error)
{
    if (!stack->frame.index)
        return error_set(error, "a stack has no frame");
    uint16_t below =
        stack->callers.index ? table->segment_depths.items[stack->callers.index - 1] : 0;
    if (below == MAX_DEPTH)
        return error_set(error, "a stack has more than the limit of %d frames", MAX_DEPTH);
    vec_push(&table->segment_depths, (uint16_t)(below + 1));
    TraceStack merged = {.frame = table->segment_frames.items[stack->frame.index - 1]};
    if (stack->callers.index)
        merged.callers = stack_table_resolve(table, stack->callers);
    vec_push(&table->segment_stacks, intern_stack(table, merged));
    return true;
}

const char *stack_table_string(const StackTable *table, StringId in_segment)
{
    return in_segment.index ? table->segment_strings.items[in_segment.index - 1] : table->no_text;
}

/* Chains lie side by side, so only the last can grow in place. Another may move to the end with its
 * first symbol only: chains that took turns would cost the square of their length. */
static bool make_chain_last(StackTable *table, Frame *frame)
{
    if (frame->first_symbol + frame->symbol_count == table->symbols.count)
        return true;
    if (frame->symbol_count > 1)
        return false;
    FrameSymbol symbol = table->symbols.items[frame->first_symbol];
    frame->first_symbol = (uint32_t)table->symbols.count;
    vec_push(&table->symbols, symbol);
    return true;
}

static bool add_symbol(StackTable *table, const TraceSymbol *named, GError **error)
{
    if (!named->frame.index)
        return error_set(error, "a symbol has no frame");
    FrameId id = table->segment_frames.items[named->frame.index - 1];
    Frame *frame = &table->frames.items[id.index - 1];
    uint32_t depth = MIN(named->depth, MAX_CHAIN);
    if (depth && (depth != frame->symbol_count || !make_chain_last(table, frame)))
        return error_set(error, "an inline chain is out of order");

    FrameSymbol symbol = {
        .function = stack_table_string(table, named->function),
        .system_name = stack_table_string(table, named->system_name),
        .file = stack_table_string(table, named->file),
        .line = named->line,
        .function_line = named->function_line,
    };
    if (!*symbol.function) {
        uint64_t address = named->function_start ? named->function_start : frame->address;
        symbol.function =
            stand_in_symbol(table, &table->modules.items[frame->module], address).function;
    }

    if (depth == 0) {
        table->symbols.items[frame->first_symbol] = symbol;
    } else if (depth < MAX_CHAIN) {
        vec_push(&table->symbols, symbol);
    } else {
        FrameSymbol *outermost = vec_last(&table->symbols);
        outermost[-1] = (FrameSymbol){.function = stack_table_keep(table, "[more inlined calls]"),
                                      .system_name = table->no_text,
                                      .file = table->no_text};
        *outermost = symbol;
    }
    frame->symbol_count = MIN(depth + 1, MAX_CHAIN);
    return true;
}

bool stack_table_add(StackTable *table, const TraceRecord *record, GError **error)
{
    switch (record->kind) {
    case TRACE_SEGMENT:
        table->segment_strings.count = 0;
        table->segment_frames.count = 0;
        table->segment_stacks.count = 0;
        table->segment_depths.count = 0;
        return true;
    case TRACE_STRING:
        vec_push(&table->segment_strings, stack_table_keep(table, record->string));
        return true;
    case TRACE_MODULE:
        if (!record->module.key.number)
            return error_set(error, "a module has no key");
        add_module(table, &record->module);
        return true;
    case TRACE_FRAME:
        return add_frame(table, &record->frame, error);
    case TRACE_STACK:
        return add_stack(table, &record->stack, error);
    case TRACE_SYMBOL:
        return add_symbol(table, &record->symbol, error);
    default:
        g_assert_not_reached();
    }
}

bool stack_table_is_passage(const StackTable *table, FrameId id)
{
    const Frame *frame = stack_table_frame(table, id);
    const char *name = table->symbols.items[frame->first_symbol + frame->symbol_count - 1].function;
    return name[0] == 'h' && g_str_has_prefix(name, "hook_") &&
           g_str_has_prefix(text_basename(table->modules.items[frame->module].path),
                            "libsonde-agent");
}

StackId stack_table_callers(const StackTable *table, StackId stack)
{
    StackId callers = stack_table_stack(table, stack).callers;
    while (callers.index && stack_table_is_passage(table, stack_table_stack(table, callers).frame))
        callers = stack_table_stack(table, callers).callers;
    return callers;
}

void stack_table_expand(const StackTable *table, StackId stack, SymbolPath *path)
{
    path->count = 0;
    while (stack.index) {
        TraceStack node = stack_table_stack(table, stack);
        const Frame *frame = stack_table_frame(table, node.frame);
        for (uint32_t i = 0; i < frame->symbol_count; i++)
            vec_push(path, &table->symbols.items[frame->first_symbol + i]);
        stack = stack_table_callers(table, stack);
    }
}

bool *stack_table_match(const StackTable *table, const GRegex *pattern)
{
    g_auto(Arena) scratch = {0};
    bool *frames = arena_new(&scratch, bool, table->frames.count + 1);
    for (size_t i = 0; i < table->frames.count; i++) {
        const Frame *frame = &table->frames.items[i];
        for (uint32_t j = 0; j < frame->symbol_count && !frames[i + 1]; j++) {
            const char *function = table->symbols.items[frame->first_symbol + j].function;
            frames[i + 1] = g_regex_match(pattern, function, 0, NULL);
        }
    }

    bool *stacks = g_new0(bool, table->stacks.count + 1);
    for (size_t i = 0; i < table->stacks.count; i++) {
        TraceStack node = table->stacks.items[i];
        stacks[i + 1] = stacks[node.callers.index] || frames[node.frame.index];
    }
    return stacks;
}
