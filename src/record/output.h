/* The file that a trace goes to, or the series of them. An earlier file is kept as PATH.old. */
#pragma once

#include "trace/parts.h"
#include "trace/series.h"

enum {
    OUTPUT_MAX_FILES = 8 /* that stay open, and so can go into a snapshot */
};

typedef struct {
    int fd;
    uint32_t number;
    uint64_t start; /* in the stream */
    int64_t start_ns;
    bool is_draft;
} OutputFile;

typedef struct {
    int fd;                /* the one being written */
    char *path;            /* NULL until it is open. With a series, there is no file of this name */
    char *old_path;        /* NULL if there was no earlier file */
    bool is_new;           /* we created it: it is not a pipe or a device */
    VEC(OutputFile) files; /* the latest; `fd` is that of the last */

    char *stem; /* NULL unless it is a series */
    int64_t run;
} Output;

/* A new file is for its owner alone: it holds command lines and kernel addresses. `series_kind` is
 * NULL for a single file. */
bool output_open(Output *output, const char *path, const char *series_kind, GError **error);

/* Makes `fd` a later file of the series. It bears a draft's name until it is published, which also
 * closes the oldest if too many are open. */
bool output_begin_file(Output *output, uint32_t number, uint64_t start, int64_t start_ns,
                       GError **error);
bool output_publish(Output *output, GError **error);

/* Deletes the draft, if there is one. */
void output_discard(Output *output);

void output_close_oldest(Output *output);

/* Gives back the room of files that somebody has deleted. They stay listed, but cannot be read. */
void output_close_deleted(Output *output);

/* Opens the present file again, read-only. Returns -1 if it is not a regular file. */
int output_open_reader(const Output *output, GError **error);

/* The same for all the files that hold the stream from `start` on. */
bool output_open_parts(const Output *output, uint64_t start, TraceParts *parts, GError **error);

/* Fails if it is not a regular file. */
bool output_check_readable(const Output *output, GError **error);

/* Puts things back as they were, for a program that never started. */
void output_undo(Output *output);

void output_close(Output *output);
