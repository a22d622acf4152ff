/* The lines of a text, however it was saved. A copy of a reader looks ahead. */
#pragma once

#include "formats/slice.h"

enum {
    LINE_LIMIT_BYTES = 16 << 20
};

typedef struct {
    Slice line; /* with its indentation, without trailing spaces */
    size_t number;
    bool follows_blank;
    Slice rest;
    char terminator;
} LineReader;

/* A reader that stands before the first line. */
LineReader lines_over(Slice text);

/* Moves to the next line that is not blank. At the end, the line is empty. */
bool lines_next_or_comment(LineReader *lines);

/* The same, but passes over lines that start with `#` too. */
bool lines_next(LineReader *lines);

/* Moves to the first line that is too long or holds a zero byte, and fails, if there is one. */
bool lines_check(LineReader *lines, GError **error);

/* Sets `error` to say what was expected in place of `found`, and returns false. */
bool lines_expected(const char *expected, Slice found, GError **error);
