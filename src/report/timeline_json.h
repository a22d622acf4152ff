/* Compact JSON, written as it is made. An answer has up to a few hundred thousand numbers, and a
 * tree of them would cost several times as much as finding them. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Each adds a member to the open object, or with a NULL key an item to the open array. */
void compact_open(GString *json, const char *key, char bracket);
void compact_literal(GString *json, const char *key, const char *literal);
void compact_integer(GString *json, const char *key, int64_t value);
void compact_real(GString *json, const char *key, double value);
void compact_text(GString *json, const char *key, const char *text);

/* An array of a value for each column, in which -N stands for N more of the value before, or of 0
 * at the start. `stride` is the distance between values. Returns their sum. */
int64_t compact_columns(GString *json, const char *key, const uint64_t *values, size_t stride,
                        size_t count);

static inline void compact_close(GString *json, char bracket)
{
    g_string_append_c(json, bracket);
}

static inline void compact_boolean(GString *json, const char *key, gboolean value)
{
    compact_literal(json, key, value ? "true" : "false");
}
