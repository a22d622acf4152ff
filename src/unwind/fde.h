/* The records of .eh_frame: a frame description entry (FDE) for each function, and the common
 * information entries (CIE) that they share. */
#pragma once

#include "unwind/cursor.h"

/* A pointer's encoding is a format, plus what it is relative to. */
enum {
    UNWIND_POINTER_NATIVE = 0x00,
    UNWIND_POINTER_ULEB = 0x01,
    UNWIND_POINTER_U16 = 0x02,
    UNWIND_POINTER_U32 = 0x03,
    UNWIND_POINTER_U64 = 0x04,
    UNWIND_POINTER_SIGNED = 0x08,
    UNWIND_POINTER_SLEB = 0x09,
    UNWIND_POINTER_S16 = 0x0a,
    UNWIND_POINTER_S32 = 0x0b,
    UNWIND_POINTER_S64 = 0x0c,
    UNWIND_POINTER_FORMAT_MASK = 0x0f,

    UNWIND_POINTER_ABSOLUTE = 0x00,
    UNWIND_POINTER_FROM_HERE = 0x10,
    UNWIND_POINTER_FROM_TEXT = 0x20,
    UNWIND_POINTER_FROM_DATA = 0x30,
    UNWIND_POINTER_FROM_FUNCTION = 0x40,
    UNWIND_POINTER_ALIGNED = 0x50,
    UNWIND_POINTER_BASE_MASK = 0x70,

    UNWIND_POINTER_INDIRECT = 0x80,
};

/* An FDE together with its CIE. */
typedef struct {
    uint64_t start;
    uint64_t end;
    UnwindSpan common_instructions;
    UnwindSpan instructions;
    uint64_t code_factor;
    uint64_t data_factor;
    uint8_t return_column;
    uint8_t pointer_encoding;
    bool has_augmentation_data;
    bool is_signal_frame;
} UnwindFde;

/* `base` serves the encodings that are relative to a section or a function. An indirect pointer
 * fails the cursor: it leads out of the table. */
uint64_t unwind_fde_pointer(UnwindCursor *cursor, uint8_t encoding, uint64_t base);

/* Splits off the contents of the next record. They are empty at the end of the section. */
UnwindSpan unwind_fde_next_record(UnwindCursor *cursor);

/* False if the record at `address` is a CIE, or malformed. */
bool unwind_fde_parse(UnwindSpan frames, uint64_t address, UnwindFde *fde);

/* Finds the FDE that covers `address`. */
bool unwind_fde_find(const UnwindTable *table, uint64_t address, UnwindFde *fde);

/* Finds the first FDE that starts after `address`. */
bool unwind_fde_find_next(const UnwindTable *table, uint64_t address, UnwindFde *fde);
