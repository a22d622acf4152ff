/* `record --listen`: the server of a recording in progress, in a process of its own. */
#pragma once

#include "cli/verbs.h"
#include "record/sidecar.h"

/* All zeroes is one that has not been opened. */
typedef struct {
    Sidecar *sidecar;
    char *url;
} Listen;

/* Takes the port, and joins the listeners of `options`, so as to print the URL just before the
 * program starts. Without --listen it does nothing. */
bool listen_open(Listen *listen, const Invocation *invocation, RecordOptions *options,
                 GError **error);

/* Lets the requests in flight finish, for a moment at most, and ends the server. */
void listen_close(Listen *listen, const RecordOptions *options);
