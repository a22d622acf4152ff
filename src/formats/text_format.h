/* What import_text needs of each format. */
#pragma once

#include "formats/import_text.h"
#include "formats/line_reader.h"
#include "formats/stack_builder.h"

/* Both functions get a reader at the first line that is neither blank nor a comment. */
typedef struct {
    const char *name;
    bool (*recognises)(LineReader lines);
    /* On failure, leaves the reader at the line that is to blame. */
    bool (*read)(LineReader *lines, ImportTextOptions options, StackBuilder *builder,
                 GError **error);
} TextFormat;

extern const TextFormat FORMAT_CONTENTION;
extern const TextFormat FORMAT_FOLDED;
extern const TextFormat FORMAT_GO_COUNT;
extern const TextFormat FORMAT_HEAP;
extern const TextFormat FORMAT_JEMALLOC;
extern const TextFormat FORMAT_PERF_SCRIPT;
extern const TextFormat FORMAT_THREADZ;
