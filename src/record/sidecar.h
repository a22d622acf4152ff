/* A process that reads the trace beside the recorder, and whose troubles are its own.
 *
 * It runs at a low priority, is the kernel's first choice when memory runs out, and is started
 * again if it dies. It is out of reach of the terminal's signals, holds none of the program's
 * streams, is not among the descendants that a recording waits for, and ends with the recorder,
 * however that ends. */
#pragma once

#include "record/record.h"
#include "trace/lead.h"

#include <stdbool.h>

/* How long it has to return once it is told to. */
enum {
    SIDECAR_GRACE_MS = 2000
};

typedef struct {
    const TraceLead *trace;
    int ended_fd; /* becomes readable when the trace is final */
    int quit_fd;  /* becomes readable when it is time to return, and never before `ended_fd` */
} SidecarLinks;

typedef struct {
    void (*run)(void *context, SidecarLinks links); /* in the new process, with signals blocked */
    void *context;
    int kept_fd; /* the one descriptor of ours that it keeps */
    void (*tell)(const char *message);
} SidecarTask;

typedef struct Sidecar Sidecar;

/* For a process with one thread, before record_run(). The task begins when the recording does. */
Sidecar *sidecar_new(SidecarTask task, GError **error);

/* What the recorder calls. A trace that cannot be read back is copied to a file with no name,
 * which keeps only its latest segments. */
RecordListener sidecar_listener(Sidecar *sidecar);

/* Ends the process and frees the sidecar. Returns how often the task had to be started again. */
int sidecar_finish(Sidecar *sidecar);
