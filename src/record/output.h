/* The file that a trace goes to. An earlier one is kept as PATH.old. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    int fd;
    char *path;     /* NULL until it is open */
    char *old_path; /* NULL if there was no earlier file */
    bool is_new;    /* we created it: it is not a pipe or a device */
} Output;

/* A new file is for its owner alone: it holds command lines and kernel addresses. */
bool output_open(Output *output, const char *path, GError **error);

/* Opens the trace again, read-only. Returns -1 if it is not a regular file. */
int output_open_reader(const Output *output, GError **error);

/* Puts things back as they were, for a program that never started. */
void output_undo(Output *output);

void output_close(Output *output);
