#include "unwind/frame.h"

#include "unwind/expression.h"
#include "unwind/machine.h"

typedef struct {
    const UnwindFrame *frame;
    UnwindStack *stack;
    const UnwindSite *site;
    uint64_t cfa;
} Step;

/* Compilers do not describe the pops of an epilogue, so the row still names a slot that is now
 * below SP, where a copy of the stack has nothing. The register has its old value back by then.
 * The slot is still better when it is at hand: a leaf function may really save there. */
static bool was_popped(const UnwindFrame *frame, const UnwindStack *stack, uint64_t slot)
{
    return frame->arrival == UNWIND_ARRIVAL_INTERRUPTED && slot < unwind_frame_sp(frame) &&
           unwind_frame_sp(frame) - slot <= UNWIND_RED_ZONE_BYTES &&
           !unwind_stack_holds(stack, slot);
}

bool unwind_frame_follow_rule(UnwindFrame *frame, UnwindStack *stack, UnwindRule rule, uint64_t cfa)
{
    uint64_t pc;
    if (!unwind_stack_read(stack, unwind_machine_return_slot(rule, cfa), &pc))
        return false;

    UnwindRegisters *registers = &frame->registers;
    uint64_t fp_slot = unwind_rule_fp_slot(rule, cfa);
    if (rule.fp_words != 0 && !was_popped(frame, stack, fp_slot)) {
        registers->value[UNWIND_REGISTER_FP] = fp_slot;
        registers->known |= 1U << UNWIND_REGISTER_FP;
        frame->saved |= 1U << UNWIND_REGISTER_FP;
    }
    registers->value[UNWIND_REGISTER_PC] = pc;
    registers->value[UNWIND_REGISTER_SP] = cfa;
    registers->known &= UNWIND_FOLLOWED;
    return true;
}

static uint32_t place_needs(UnwindPlace place)
{
    if (unwind_place_is_expression(place))
        return (1U << UNWIND_REGISTER_COUNT) - 1;
    if (place.kind == UNWIND_PLACE_REGISTER || place.kind == UNWIND_PLACE_AT_REGISTER)
        return 1U << place.base;
    return 0;
}

uint32_t unwind_frame_needs(const UnwindRow *row)
{
    return place_needs(row->cfa) | place_needs(row->registers[row->return_column]) |
           place_needs(row->registers[UNWIND_REGISTER_SP]) |
           place_needs(row->registers[UNWIND_REGISTER_FP]);
}

static bool is_in_memory(UnwindPlace place)
{
    return place.kind == UNWIND_PLACE_AT_CFA || place.kind == UNWIND_PLACE_AT_REGISTER ||
           place.kind == UNWIND_PLACE_AT_EXPRESSION;
}

/* Gives a value, or its address if the place is in memory. `cfa` is NULL until it is known. */
static bool evaluate(const Step *step, UnwindPlace place, const uint64_t *cfa, uint64_t *result)
{
    const UnwindSite *site = step->site;
    switch (place.kind) {
    case UNWIND_PLACE_CFA:
    case UNWIND_PLACE_AT_CFA:
        *result = step->cfa + (uint64_t)place.offset;
        return true;
    case UNWIND_PLACE_REGISTER:
    case UNWIND_PLACE_AT_REGISTER:
        if (!unwind_frame_get(step->frame, step->stack, place.base, result))
            return false;
        *result += (uint64_t)place.offset;
        return true;
    case UNWIND_PLACE_EXPRESSION:
    case UNWIND_PLACE_AT_EXPRESSION: {
        UnwindSpan expression =
            unwind_place_expression(place, &site->fde, site->module.table.frames);
        return unwind_expression_evaluate(&expression, site->module.bias, step->frame, step->stack,
                                          cfa, result);
    }
    default:
        return false;
    }
}

static bool load(const Step *step, UnwindPlace place, const uint64_t *cfa, uint64_t *value)
{
    return evaluate(step, place, cfa, value) &&
           (!is_in_memory(place) || unwind_stack_read(step->stack, *value, value));
}

/* A function that realigns its stack says "FP is saved where FP points", and gcc leaves that
 * standing after the pop. FP then no longer points into the frame. */
static bool was_popped_from_realigned(const Step *step, size_t number, uint64_t slot)
{
    UnwindPlace place = step->site->row.registers[number];
    return step->frame->arrival == UNWIND_ARRIVAL_INTERRUPTED &&
           place.kind == UNWIND_PLACE_AT_REGISTER && place.base == UNWIND_REGISTER_FP &&
           (slot < unwind_frame_sp(step->frame) || slot >= step->cfa);
}

/* `caller` begins as a copy of the frame, so a register that is unchanged needs no work. */
static void recover(const Step *step, size_t number, UnwindFrame *caller)
{
    UnwindPlace place = step->site->row.registers[number];
    uint32_t bit = 1U << number;
    if (place.kind == UNWIND_PLACE_UNSPECIFIED && (UNWIND_CALLEE_SAVED & bit))
        return;

    uint64_t result;
    if (!evaluate(step, place, &step->cfa, &result)) {
        caller->registers.known &= ~bit;
        return;
    }
    if (is_in_memory(place) && (was_popped(step->frame, step->stack, result) ||
                                was_popped_from_realigned(step, number, result)))
        return;
    caller->registers.value[number] = result;
    caller->registers.known |= bit;
    caller->saved = is_in_memory(place) ? caller->saved | bit : caller->saved & ~bit;
}

bool unwind_frame_follow_row(const UnwindFrame *frame, UnwindStack *stack, const UnwindSite *site,
                             UnwindFrame *caller)
{
    const UnwindRow *row = &site->row;
    Step step = {.frame = frame, .stack = stack, .site = site};
    if (!load(&step, row->cfa, NULL, &step.cfa))
        return false;

    *caller = *frame;
    caller->arrival = row->is_signal_frame ? UNWIND_ARRIVAL_INTERRUPTED : UNWIND_ARRIVAL_RETURN;
    uint64_t *value = caller->registers.value;
    if (!load(&step, row->registers[row->return_column], &step.cfa, &value[UNWIND_REGISTER_PC]))
        return false;

    UnwindPlace sp_place = row->registers[UNWIND_REGISTER_SP];
    if (sp_place.kind == UNWIND_PLACE_UNSPECIFIED)
        value[UNWIND_REGISTER_SP] = step.cfa;
    else if (!load(&step, sp_place, &step.cfa, &value[UNWIND_REGISTER_SP]))
        return false;

    for (size_t number = 0; number < UNWIND_REGISTER_COUNT; number++) {
        if (number != UNWIND_REGISTER_PC && number != UNWIND_REGISTER_SP)
            recover(&step, number, caller);
    }
    stack->missing = 0; /* whatever could not be read just now was not needed */
    return true;
}
