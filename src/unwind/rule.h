/* What a walk needs to know about one address, in four bytes. Nearly every row fits, because a walk
 * follows only the PC, the stack pointer (SP) and the frame pointer (FP). */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* How a walk came to a PC. That decides which row applies, and how far to believe the PC. */
typedef enum {
    UNWIND_ARRIVAL_RETURN,      /* a return address, found by a table */
    UNWIND_ARRIVAL_INTERRUPTED, /* the next instruction to run */
    UNWIND_ARRIVAL_SCANNED,     /* a return address, found by reading instructions */
    UNWIND_ARRIVAL_CHAINED,     /* a return address, found through a frame pointer */
} UnwindArrival;

typedef enum {
    UNWIND_RULE_UNKNOWN_CODE, /* in no module; never cached */

    /* From a table. */
    UNWIND_RULE_SP, /* CFA = SP + cfa_words */
    UNWIND_RULE_FP, /* CFA = FP + cfa_words */
    UNWIND_RULE_ROOT,
    UNWIND_RULE_ROW,    /* takes the whole row */
    UNWIND_RULE_SIGNAL, /* likewise, and leads to an interrupted instruction */
    UNWIND_RULE_BROKEN, /* the FDE is malformed */

    /* Inferred. */
    UNWIND_RULE_FIBER,      /* a root, whose address was planted and not pushed by a call */
    UNWIND_RULE_CLONE,      /* a root in the new thread, and as SCANNED in its parent */
    UNWIND_RULE_SCANNED,    /* as SP, by the instructions that lead to the return */
    UNWIND_RULE_CHAIN,      /* as FP, in the hope that there is a frame pointer */
    UNWIND_RULE_NOT_CALLER, /* a guessed return address that cannot be right */
} UnwindRuleKind;

typedef struct {
    uint16_t cfa_words;
    uint8_t fp_words; /* how far below the CFA the caller's FP is saved; 0 if it is unchanged */
    uint8_t kind;
} UnwindRule;

enum {
    UNWIND_WORD_BYTES = 8
};

static inline uint64_t unwind_rule_cfa(UnwindRule rule, uint64_t base)
{
    return base + (uint64_t)rule.cfa_words * UNWIND_WORD_BYTES;
}

static inline uint64_t unwind_rule_fp_slot(UnwindRule rule, uint64_t cfa)
{
    return cfa - (uint64_t)rule.fp_words * UNWIND_WORD_BYTES;
}

/* Converts a positive distance to words. False if it is not whole, or is more than `limit`. */
static inline bool unwind_rule_words(int64_t bytes, int64_t limit, int64_t *words)
{
    *words = bytes / UNWIND_WORD_BYTES;
    return bytes > 0 && bytes % UNWIND_WORD_BYTES == 0 && *words <= limit;
}

/* An address inside the instruction that a frame is at. A call may be the last of its function. */
static inline uint64_t unwind_arrival_address(UnwindArrival arrival, uint64_t pc)
{
    return arrival == UNWIND_ARRIVAL_INTERRUPTED ? pc : pc - 1;
}
