/* Builds small programs in a scratch folder, and describes their addresses as text. */
#pragma once

#include "symbols/symbolizer.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* A test that runs inside a new folder, which starts as a copy of programs/. */
#define fixture_test(test) cmocka_unit_test_setup_teardown(test, fixture_enter, fixture_leave)
int fixture_enter(void **state);
int fixture_leave(void **state);

/* The strings that these return live until the end of the test. */

/* Runs a shell command that must succeed, and returns its output. */
const char *run(const char *format, ...) G_GNUC_PRINTF(1, 2);

const char *text(const char *format, ...) G_GNUC_PRINTF(1, 2);

typedef struct {
    uint64_t start;
    uint64_t size;
} Extent;

/* Where nm says that a symbol is. */
Extent extent_of(const char *path, const char *symbol);

/* Its debug root is the folder `root`. */
Symbolizer *open_symbolizer(const char *path);

typedef enum {
    SHOW_NAMES,   /* inner < outer */
    SHOW_SOURCES, /* inner /src/a.h:5 < outer /src/a.c:9 */
    SHOW_ALL,     /* with system names, the lines of declarations and the start as well */
} Show;

/* Empty if nothing is known. */
const char *describe(Symbolizer *symbolizer, uint64_t address, Show show);

/* One line for each byte. */
const char *describe_extent(Symbolizer *symbolizer, Extent extent, Show show);

#define assert_named(symbolizer, address, expected) \
    assert_string_equal(describe(symbolizer, address, SHOW_NAMES), expected)

void assert_contains(const char *haystack, const char *needle);
