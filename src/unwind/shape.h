/* What a search for frames must know about the processor: how a function lays out its frame, and
 * where it jumps. Addresses are those of run time. */
#pragma once

#include "unwind/row.h"

/* The distance from SP up to FP, in the body of a function. */
typedef struct {
    uint32_t least_bytes;
    uint32_t padding_bytes; /* the most that realigning the stack adds */
    bool is_bounded;        /* nothing else adds to it, but the arguments of a call */
} UnwindFrameSize;

typedef enum {
    UNWIND_JUMP_NONE,
    UNWIND_JUMP_NEAR, /* so short that other bytes often look like one */
    UNWIND_JUMP_FAR,
    UNWIND_JUMP_INDIRECT,
} UnwindJumpKind;

typedef struct {
    UnwindJumpKind kind;
    uint64_t target; /* 0 if it is indirect */
} UnwindJump;

/* `code` is a function, and `row` one from its body that finds the CFA through FP. */
UnwindFrameSize unwind_machine_frame_size(UnwindSpan code, const UnwindRow *row);

/* How far above FP such a function has its return address, or a copy of it. */
int32_t unwind_machine_return_offset(const UnwindRow *row);

/* The jump at `address`, supposing that an instruction begins there. */
UnwindJump unwind_machine_jump_at(UnwindSpan code, uint64_t address);

/* True if `code` begins by jumping through the pointer at `*slot`, as a PLT entry does. */
bool unwind_machine_is_stub(UnwindSpan code, uint64_t *slot);

/* True if the call before `address` goes through the pointer at `*slot`, as one by the GOT does. */
bool unwind_machine_calls_through(UnwindSpan code, uint64_t address, uint64_t *slot);
