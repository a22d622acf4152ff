/* What the fuzz targets share. README.md says how to run them. */
#pragma once

#include "base/cursor.h"
#include "trace/varint.h"

void fuzz_trace(Cursor input);
void fuzz_events(Cursor input);
void fuzz_eh_frame(Cursor input);
void fuzz_line_table(Cursor input);
void fuzz_perf_map(Cursor input);

/* Each of these passes over input that is not in its format, so that its corpus cannot drift. */
void fuzz_pprof(Cursor input);
void fuzz_folded(Cursor input);
void fuzz_perf_script(Cursor input);
void fuzz_jemalloc(Cursor input);
void fuzz_gperftools_cpu(Cursor input);
void fuzz_gperftools_heap(Cursor input);
void fuzz_go_legacy(Cursor input);

/* True for one input in so many, and for all under --every-report. */
bool fuzz_picks(Cursor input, unsigned one_in);

/* Aborts unless the file is a sound trace. It is here because the model's names clash with the
 * recorder's. */
void fuzz_check_trace(int fd);

/* The path of a file that holds these bytes, until the next call. */
const char *fuzz_file(Cursor bytes);

extern bool fuzz_wants_every_report;

/* An input of several parts frames them as a trace does its records: a kind, a size, the bytes. */
typedef struct {
    uint64_t kind;
    Cursor bytes;
} Part;

/* False at the end, or where the framing is broken. */
static inline bool part_next(Cursor *input, Part *part)
{
    part->kind = cursor_varint(input);
    part->bytes = cursor_take(input, cursor_varint(input));
    return !input->failed;
}

typedef enum {
    SHAPE_TEXT,
    SHAPE_BINARY,
    SHAPE_PARTS,
} Shape;

/* Makes one change that suits the shape. It depends on nothing but its arguments. */
void fuzz_mutate(GString *input, Shape shape, unsigned short random[3]);
