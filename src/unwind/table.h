/* A module's .eh_frame, and the function bounds that it holds.
 *
 * Like all of unwind/, this allocates nothing, takes no lock and calls no library, so it is safe
 * inside malloc and inside signal handlers. A table may be malformed: no read leaves its spans. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Bytes that we can read at `data`, and that the module has at `address`. */
typedef struct {
    const uint8_t *data;
    size_t size;
    uint64_t address;
} UnwindSpan;

/* One entry of a search index, laid out as in .eh_frame_hdr. Both are relative to `index_base`. */
typedef struct {
    int32_t function;
    int32_t fde;
} UnwindIndexEntry;

/* All addresses of one table are in one space, whichever its owner picks: link-time addresses for
 * a file, run-time addresses for a loaded module. A zeroed table is valid and covers nothing. */
typedef struct {
    UnwindSpan frames; /* .eh_frame; may run past its end, up to the end of readable memory */
    const UnwindIndexEntry *index;
    size_t index_count;
    uint64_t index_base;
} UnwindTable;

/* Makes a table from .eh_frame_hdr. `image` is any span that contains .eh_frame. The table points
 * into both. Returns false, with a zeroed table, if the header has no usable index. */
bool unwind_table_from_header(UnwindSpan header, UnwindSpan image, UnwindTable *table);

/* For a module with no header, as static executables often are. Returns the number of entries that
 * an index of `frames` needs; if `capacity` holds them, sorts them into `entries` and fills
 * `table`. */
size_t unwind_table_from_frames(UnwindSpan frames, UnwindIndexEntry *entries, size_t capacity,
                                UnwindTable *table);

/* Finds the function [*start, *end) that contains `address`. */
bool unwind_table_function(const UnwindTable *table, uint64_t address, uint64_t *start,
                           uint64_t *end);
