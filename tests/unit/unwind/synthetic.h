/* Writes an .eh_frame by hand. */
#pragma once

#include "unwind/walk.h"

enum {
    SYNTHETIC_ADDRESS = 0x200000
};

/* All zeroes is empty. */
typedef struct {
    uint8_t bytes[2048];
    size_t size;
    size_t cie;
    UnwindIndexEntry index[32];
} Synthetic;

/* `contents` begins with the version. */
void synthetic_add_cie(Synthetic *frames, UnwindSpan contents);

/* `contents` begins with the function's address. Belongs to the last CIE. */
void synthetic_add_fde(Synthetic *frames, UnwindSpan contents);

/* Adds a CIE of the usual kind, with CFA = SP + 8 and the return address below it, and an FDE. */
void synthetic_add_function(Synthetic *frames, uint32_t start, uint32_t size,
                            UnwindSpan instructions);

UnwindTable synthetic_table(Synthetic *frames);
