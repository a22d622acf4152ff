/* What the reports' text has in common. Write errors are left for the owner of the stream. */
#pragma once

#include "base/units.h"
#include "model/estimate.h"
#include "model/notes.h"

#include <stdio.h>

/* Prints one line, in which text from the program cannot act as anything but text. */
void print_line(FILE *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Prints each on a line, after a blank one. */
void print_notes(FILE *out, const Notes *notes);

/* A copy of at most `columns` characters, for long commands and C++ names. */
char *print_shorten(const char *text, size_t columns);

typedef UnitsText (*UnitFormat)(int64_t value);

/* For a unit of profile.proto. */
UnitFormat print_format_for(const char *unit);

typedef struct {
    char text[72];
} FigureText;

/* "1.50MiB ±512KiB", or without the error if there is none. */
FigureText print_figure(UnitFormat format, Estimate estimate);

/* "±512KiB" at the left of PRINT_ERROR_COLUMNS columns, or as many spaces. */
FigureText print_error_column(UnitFormat format, Estimate estimate);
enum {
    PRINT_ERROR_COLUMNS = 11
};

/* "1 thread", "1,024 threads". */
FigureText print_plural(int64_t count, const char *noun);

/* "(3 more paths hidden; …)", with the option that shows them. */
void print_omitted(FILE *out, size_t count, const char *noun);

/* "  (3 more; …)" under a list, if it has more than were shown. */
void print_rest(FILE *out, size_t shown, size_t count);

double print_percent(int64_t part, int64_t whole);
