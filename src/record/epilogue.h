/* Ends the files that rotation has left behind. Names trail events, so such a file stays open until
 * its frames have theirs, and then gets an end record. */
#pragma once

#include "trace/tables.h"

typedef struct {
    int fd;
    TraceTables tables; /* of its last segment, without the stacks */
    int64_t end_ns;
} Epilogue;

typedef VEC(Epilogue) Epilogues;

/* Copies the descriptor, and at once marks the file as one that is continued. The caller gives
 * it the tables with epilogues_adopt(). */
void epilogues_begin(Epilogues *epilogues, int file_fd, int64_t end_ns);
void epilogues_adopt(Epilogues *epilogues, TraceTables *tables);

/* Ends those whose last moment is before this time. A failure leaves a valid file without an end,
 * and so is not reported. */
void epilogues_end(Epilogues *epilogues, int64_t named_until_ns);
