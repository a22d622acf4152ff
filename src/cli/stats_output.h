/* Where `record` writes its statistics: --stats-output. */
#pragma once

#include "live/relay.h"
#include "record/record.h"

typedef struct {
    const char *destination; /* "stdout", "stderr" or the beginning of a path */
    char *path;              /* NULL for a stream */
    bool is_new;             /* the file is one that we made */
    int fd;                  /* 0 until it is open */
    Relay *relay;
} StatsOutput;

/* What the recorder calls. It borrows `output`. */
RecordListener stats_output_listener(StatsOutput *output);

/* Writes the last records. If the program never started, it leaves no new file. */
void stats_output_close(StatsOutput *output, bool has_started);
