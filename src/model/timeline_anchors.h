/* Follows an array that is kept in order of time, and that may gain items anywhere.
 *
 * An anchor is an item that was later than all before it. If its place still holds its time,
 * nothing has come in before it, and whatever was made of the items before it is still right. */
#pragma once

#include "base/vec.h"

#include <stdint.h>

typedef struct {
    size_t index;
    int64_t time_ns;
} Anchor;

/* All zeroes has seen nothing. */
typedef struct {
    VEC(Anchor) list;
    size_t seen_count;
} Anchors;

/* Each item must begin with its time. Returns where to start again, given that the array has grown:
 * the caller forgets what it has from that time on, and takes in the items from that index on. */
Anchor anchors_advance(Anchors *anchors, const void *items, size_t item_size, size_t count);
