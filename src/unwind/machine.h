/* What a walk must know about the processor and its ABI. Addresses are those of a module's table,
 * and `code` may be empty. */
#pragma once

#include "unwind/frame.h"

/* Each defines UNWIND_RED_ZONE_BYTES, UNWIND_CLONE_GAP_BYTES, UNWIND_REGISTER_RESULT and
 * unwind_machine_return_slot, and the rules of a leaf and of a frame pointer. */
#if defined(__x86_64__)
#include "unwind/machine_x86_64.h"
#endif

/* The rule for a row: SP, FP or ROOT where that says it all, and ROW or SIGNAL otherwise. */
UnwindRule unwind_machine_compact(const UnwindRow *row);

/* False if no process can have code at this run-time address. */
bool unwind_machine_may_be_code(uint64_t address);

/* True if the bytes before `address` can be a call. `*target` is 0 unless it is a direct one. */
bool unwind_machine_follows_call(const UnwindSpan *code, uint64_t address, uint64_t *target);

/* True if the function at `address` begins by setting up a frame pointer. */
bool unwind_machine_sets_up_fp(const UnwindSpan *code, uint64_t address);

/* True if the function at `address` is the one that makecontext's fibers return to. */
bool unwind_machine_is_fiber_exit(const UnwindSpan *code, uint64_t address);

/* Derives a SCANNED rule for code with no table, by following its instructions from `pc` to its
 * return. False if they are not simple enough. */
bool unwind_machine_scan(const UnwindSpan *code, uint64_t pc, bool pc_is_return, UnwindRule *rule);
