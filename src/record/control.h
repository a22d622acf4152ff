/* Carries out the requests of `sonde ctl`. */
#pragma once

#include "record/pump.h"

/* `attach_pid` is 0 for a recording of a command. The pump must outlive it. */
Control *control_new(Pump *pump, uint32_t attach_pid, int epoll_fd, GError **error);
void control_free(Control *control);

/* The first comes before a round and the second after it, so that all that preceded a request is in
 * the trace when it is served. */
void control_listen(Control *control);
void control_serve(Control *control);
