#include "unwind/stack.h"

static bool fetch(UnwindStack *stack, uint64_t address, uint64_t *word)
{
    const UnwindSource *source = stack->source;
    if (unwind_span_holds(stack->window, address, sizeof *word))
        *word = unwind_span_word(stack->window, address);
    else if (unwind_span_holds(source->stack, address, sizeof *word))
        *word = unwind_span_word(source->stack, address);
    else
        return source->read_word &&
               source->read_word(source->context, address, &stack->window, word);
    return true;
}

bool unwind_stack_read(UnwindStack *stack, uint64_t address, uint64_t *word)
{
    if (!fetch(stack, address, word)) {
        stack->missing = address;
        return false;
    }
    if (stack->read_count < stack->reads_capacity)
        stack->reads[stack->read_count] = (UnwindRead){address, *word};
    stack->read_count++;
    return true;
}
