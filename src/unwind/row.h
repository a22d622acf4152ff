/* Call frame information is a table with a row for each instruction, stored as a program that
 * builds it. A row says where the canonical frame address (CFA: the stack pointer before the call)
 * and each of the caller's registers are. */
#pragma once

#include "unwind/fde.h"
#include "unwind/registers.h"

/* Kinds with AT give the address of the value; the others give the value. */
typedef enum {
    UNWIND_PLACE_UNSPECIFIED, /* the ABI decides */
    UNWIND_PLACE_UNDEFINED,
    UNWIND_PLACE_CFA, /* CFA + offset */
    UNWIND_PLACE_AT_CFA,
    UNWIND_PLACE_REGISTER, /* base + offset */
    UNWIND_PLACE_AT_REGISTER,
    UNWIND_PLACE_EXPRESSION, /* the block `offset` bytes after the CIE's instructions begin */
    UNWIND_PLACE_AT_EXPRESSION,
} UnwindPlaceKind;

typedef struct {
    uint8_t kind;
    uint8_t base; /* UNWIND_REGISTER_COUNT for any register that we do not follow */
    int32_t offset;
} UnwindPlace;

typedef struct {
    UnwindPlace cfa;
    UnwindPlace registers[UNWIND_REGISTER_COUNT];
    int32_t last_cfa_offset; /* outlasts an expression, for code that then names only a register */
    uint8_t return_column;
    bool is_signal_frame;
} UnwindRow;

/* Compilers remember one row at a time; hand-written code, rarely two. */
enum {
    UNWIND_REMEMBERED_ROWS = 8
};

typedef struct {
    UnwindRow initial;
    UnwindRow remembered[UNWIND_REMEMBERED_ROWS];
} UnwindRowScratch;

/* Builds the row for `address`, which `fde` covers. False if the instructions are malformed.
 * Expressions that only add to a register or load through it become register places, so the rows
 * of signal trampolines and realigned frames do not refer to the table. */
bool unwind_row_build(const UnwindFde *fde, uint64_t address, UnwindRowScratch *scratch,
                      UnwindRow *row);

static inline bool unwind_place_is_expression(UnwindPlace place)
{
    return place.kind == UNWIND_PLACE_EXPRESSION || place.kind == UNWIND_PLACE_AT_EXPRESSION;
}

/* The bytes of an expression in a row of `fde`, which was parsed from `frames`. */
UnwindSpan unwind_place_expression(UnwindPlace place, const UnwindFde *fde, UnwindSpan frames);

bool unwind_row_has_expression(const UnwindRow *row);

/* True in the outermost function of a process or thread. */
static inline bool unwind_row_is_root(const UnwindRow *row)
{
    return row->registers[row->return_column].kind == UNWIND_PLACE_UNDEFINED;
}
