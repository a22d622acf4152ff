#include "record/script_stack.h"

enum {
    MAX_FRAMES = 1024,
    MAX_HELPERS = 3,
};

/* Where a script frame stands in the path. */
typedef struct {
    size_t shared;   /* native frames, from the root */
    size_t returned; /* the other frames of its push, up to one more than makes it abandoned */
} Anchor;

void script_stack_clear(ScriptStack *stack)
{
    vec_clear(&stack->frames);
    vec_clear(&stack->path);
    stack->overflow = 0;
}

void script_stack_copy(ScriptStack *stack, const ScriptStack *from)
{
    script_stack_clear(stack);
    vec_append(&stack->frames, from->frames.items, from->frames.count);
    stack->overflow = from->overflow;
}

void script_stack_carry(ScriptStack *stack, Journal *journal)
{
    vec_each (frame, &stack->frames)
        frame->native = journal_carry(journal, frame->native);
}

static StackId callers_of(const Journal *journal, StackId stack)
{
    return trace_tables_stack(&journal->tables, stack).callers;
}

/* Leaf first. Callers are defined before their callees, so the ids fall. */
static void trace_path(ScriptStack *stack, const Journal *journal, StackId native)
{
    stack->path.count = 0;
    for (; native.index; native = callers_of(journal, native))
        vec_push(&stack->path, native);
}

static Anchor anchor_of(const ScriptStack *stack, const Journal *journal, const ScriptFrame *frame)
{
    Anchor anchor = {0};
    for (StackId at = frame->native; at.index; at = callers_of(journal, at), anchor.returned++) {
        size_t i = vec_partition_point(&stack->path, node, node->index > at.index);
        if (i < stack->path.count && stack->path.items[i].index == at.index) {
            anchor.shared = stack->path.count - i;
            break;
        }
    }
    return anchor;
}

/* With nothing shared, a stack is cut or is another fiber's, and proves nothing. */
static bool is_abandoned(const ScriptFrame *frame, Anchor anchor)
{
    return anchor.shared && anchor.returned > 1U + (frame->is_held ? 0 : MAX_HELPERS);
}

void script_stack_push(ScriptStack *stack, Journal *journal, SourcePlace place, StackId native)
{
    trace_path(stack, journal, native);
    size_t kept = stack->frames.count;
    for (size_t i = kept; i-- > 0;) {
        ScriptFrame *frame = &stack->frames.items[i];
        Anchor anchor = anchor_of(stack, journal, frame);
        if (is_abandoned(frame, anchor)) {
            kept = i;
        } else if (anchor.returned <= 1) {
            frame->is_held |= anchor.returned == 1 && stack->path.count > anchor.shared + 1;
            break;
        } else if (i + 2 <= kept) {
            break;
        }
    }
    if (kept < stack->frames.count)
        stack->overflow = 0;
    stack->frames.count = kept;

    if (kept == MAX_FRAMES)
        stack->overflow++;
    else
        vec_push(&stack->frames, (ScriptFrame){journal_place(journal, MODULE_SCRIPT, place),
                                               place.line, native, false});
}

void script_stack_set_line(ScriptStack *stack, uint32_t line)
{
    if (stack->frames.count && !stack->overflow)
        vec_last(&stack->frames)->line = line;
}

void script_stack_pop(ScriptStack *stack)
{
    if (stack->overflow)
        stack->overflow--;
    else if (stack->frames.count)
        stack->frames.count--;
}

static StackId add_script_frame(Journal *journal, StackId callers, const ScriptFrame *frame)
{
    SourcePlace place = journal_get_place(journal, frame->place);
    PlaceId id = frame->place;
    if (place.line != frame->line) {
        place.line = frame->line;
        id = journal_place(journal, MODULE_SCRIPT, place);
    }
    return trace_intern_stack(&journal->tables, callers, journal_place_frame(journal, id));
}

/* Adds the path's frames from depth `*done` up to `end`. */
static StackId add_native(const ScriptStack *stack, Journal *journal, StackId mixed, size_t *done,
                          size_t end)
{
    for (; *done < MIN(end, stack->path.count); ++*done) {
        StackId node = stack->path.items[stack->path.count - 1 - *done];
        mixed = trace_intern_stack(&journal->tables, mixed,
                                   trace_tables_stack(&journal->tables, node).frame);
    }
    return mixed;
}

StackId script_stack_mix(ScriptStack *stack, Journal *journal, StackId native)
{
    if (!stack->frames.count || !native.index)
        return native;
    trace_path(stack, journal, native);
    StackId mixed = {0};
    size_t done = 0;
    vec_each (frame, &stack->frames) {
        Anchor anchor = anchor_of(stack, journal, frame);
        if (is_abandoned(frame, anchor))
            break;
        mixed = add_native(stack, journal, mixed, &done, anchor.shared + (anchor.returned > 0));
        mixed = add_script_frame(journal, mixed, frame);
    }
    if (stack->overflow)
        mixed = journal_add_label(journal, mixed, "[deeper script frames]");
    return add_native(stack, journal, mixed, &done, stack->path.count);
}
