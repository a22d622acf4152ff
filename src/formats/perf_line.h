/* The single lines that `perf script` prints. Its -F option may leave out any field. */
#pragma once

#include "formats/slice.h"

/* `COMMAND PID/TID [CPU] TIME: PERIOD EVENT: DETAILS FRAME`. Slices of absent fields are empty. */
typedef struct {
    Slice command;
    Slice event;
    Slice frame; /* where the sample was taken, if no call chain follows */
    int64_t pid;
    int64_t tid;
    int64_t time_ns;
    int64_t period;
    bool has_pid;
    bool has_tid;
    bool has_time;
    bool has_period;
} PerfHeader;

/* `ADDRESS SYMBOL+OFFSET (FILE)`. */
typedef struct {
    uint64_t address;
    Slice symbol;
    Slice file;
    bool is_inlined;
} PerfFrame;

/* `  FILE:LINE`, under a frame. */
typedef struct {
    Slice file; /* empty if perf did not know it */
    int32_t line;
    bool is_inlined;
} PerfSource;

/* Any line is a header, if only of a command. */
PerfHeader perf_line_header(Slice line);

bool perf_line_frame(Slice line, PerfFrame *frame);
bool perf_line_source(Slice line, PerfSource *source);
