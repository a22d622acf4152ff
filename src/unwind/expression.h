/* DWARF expressions, as far as call frame information may use them. */
#pragma once

#include "unwind/frame.h"

/* Runs `expression` for a bounded number of steps, with `*initial` pushed first unless it is NULL.
 * `bias` relocates the addresses in it. False if it is malformed, or needs a register or a word
 * that is not to be had. */
bool unwind_expression_evaluate(const UnwindSpan *expression, uint64_t bias,
                                const UnwindFrame *frame, UnwindStack *stack,
                                const uint64_t *initial, uint64_t *result);
