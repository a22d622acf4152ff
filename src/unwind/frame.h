/* The registers of one frame, and the step from there to its caller.
 *
 * A step notes where each register was saved and reads only the return address. The others are read
 * when a later rule uses them, which is seldom. So a slot that cannot be read ends no walk that can
 * do without it, and the log holds only the words that mattered. */
#pragma once

#include "unwind/row.h"
#include "unwind/rule.h"
#include "unwind/stack.h"

typedef struct {
    UnwindRegisters registers;
    uint32_t saved; /* bit n: value[n] is the address of the register's value. Never PC or SP. */
    UnwindArrival arrival;
} UnwindFrame;

/* The registers that compact rules follow. */
enum {
    UNWIND_FOLLOWED = 1 << UNWIND_REGISTER_PC | 1 << UNWIND_REGISTER_SP | 1 << UNWIND_REGISTER_FP,
};

/* A row, and where its expressions are, if it has any. */
typedef struct {
    UnwindRow row;
    UnwindFde fde;
    UnwindModule module;
} UnwindSite;

static inline uint64_t unwind_frame_pc(const UnwindFrame *frame)
{
    return frame->registers.value[UNWIND_REGISTER_PC];
}

static inline uint64_t unwind_frame_sp(const UnwindFrame *frame)
{
    return frame->registers.value[UNWIND_REGISTER_SP];
}

static inline bool unwind_frame_is_saved(const UnwindFrame *frame, uint64_t number)
{
    return frame->saved >> number & 1;
}

/* False if the register is unknown, or saved where it cannot be read. */
static inline bool unwind_frame_get(const UnwindFrame *frame, UnwindStack *stack, uint64_t number,
                                    uint64_t *value)
{
    if (number >= UNWIND_REGISTER_COUNT || !(frame->registers.known >> number & 1))
        return false;
    *value = frame->registers.value[number];
    return !unwind_frame_is_saved(frame, number) || unwind_stack_read(stack, *value, value);
}

/* Moves `frame` to its caller by a compact rule, and forgets all but the followed registers.
 * The caller sets the new `arrival`. */
bool unwind_frame_follow_rule(UnwindFrame *frame, UnwindStack *stack, UnwindRule rule,
                              uint64_t cfa);

/* The registers that `row` may need to find the followed ones of its caller. */
uint32_t unwind_frame_needs(const UnwindRow *row);

/* Works out every register of the caller that can be. False if its PC or SP cannot. */
bool unwind_frame_follow_row(const UnwindFrame *frame, UnwindStack *stack, const UnwindSite *site,
                             UnwindFrame *caller);
