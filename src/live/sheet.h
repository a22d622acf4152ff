/* Sums by stack and tag, which is any run of bytes. All zeroes is an empty sheet. */
#pragma once

#include "live/stack_move.h"

enum {
    SHEET_COLUMNS = 6
};

typedef struct {
    int64_t values[SHEET_COLUMNS];
} Sums;

typedef struct {
    Interner keys; /* in the order of the rows */
    VEC(Sums) rows;
    VEC(uint32_t) untagged; /* by stack: its row without a tag, plus one */
    VEC(char) key;          /* the one being looked up */
} Sheet;

typedef struct {
    StackId stack;
    const char *tag;
    size_t tag_size;
} SheetKey;

void sheet_add(Sheet *sheet, const SheetKey *key, const Sums *sums);

/* Its tag is valid until the sheet is moved or cleared. */
SheetKey sheet_key(const Sheet *sheet, size_t row);

void sheet_add_all(Sheet *sheet, const Sheet *other);

void sheet_move(Sheet *sheet, StackMove *move);

void sheet_clear(Sheet *sheet);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sheet, sheet_clear)
