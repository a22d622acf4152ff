/* A first pass over a profile.proto, which finds where its items are and how many. Fields come in
 * any order and refer to each other, so the reader then walks each kind in turn. */
#pragma once

#include "base/vec.h"
#include "formats/pprof_fields.h"
#include "formats/wire.h"

/* The items of one kind in a stretch of the file, and a place among them. */
typedef struct {
    PprofField kind;
    Cursor rest;
    size_t count;
    size_t passed;       /* items of this kind in the file, up to and with the current one */
    const uint8_t *item; /* where the current one begins */
    const uint8_t *file;
} PprofWalk;

typedef struct {
    PprofWalk kinds[PPROF_FIELD_END];
    VEC(PprofWalk) batches; /* the samples again, in pieces that threads can share */
} PprofOutline;

/* Checks the outermost message. Whatever the result, the outline must be cleared. */
bool pprof_outline_make(Cursor file, PprofOutline *outline, GError **error);
void pprof_outline_clear(PprofOutline *outline);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PprofOutline, pprof_outline_clear)

static inline bool pprof_walk_next(PprofWalk *walk, WireField *item)
{
    while (cursor_left(&walk->rest)) {
        walk->item = walk->rest.at;
        if (wire_read_field(&walk->rest, item) == WIRE_OK && item->number == walk->kind) {
            walk->passed++;
            return true;
        }
    }
    return false;
}

/* Sets an error that names the current item and its place, and returns false. */
bool pprof_walk_fail(const PprofWalk *walk, GError **error, const char *format, ...)
    G_GNUC_PRINTF(3, 4) __attribute__((cold));

/* Reads a field within the current item. Of the field numbers, as bits, `numbers` are to be
 * numbers and `nested` messages; a list may be either, and any other is unknown and harmless. */
static inline bool pprof_walk_field(const PprofWalk *walk, Cursor *message, uint32_t numbers,
                                    uint32_t nested, WireField *field, GError **error)
{
    WireStatus status = wire_read_field(message, field);
    if (status != WIRE_OK) {
        pprof_walk_fail(walk, error, "a field in it is %s",
                        status == WIRE_CUT_SHORT ? "cut short" : "not valid");
        return false;
    }
    uint32_t bit = field->number < 32 ? 1u << field->number : 0;
    uint32_t fitting = field->type == WIRE_VARINT  ? numbers
                       : field->type == WIRE_BYTES ? nested
                                                   : 0;
    return !(bit & (numbers | nested) & ~fitting) ||
           pprof_walk_fail(walk, error, "its field %u has the wrong type", (unsigned)field->number);
}
