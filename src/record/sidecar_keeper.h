/* The process between the recorder and a sidecar's task, which starts it and sees to its end. */
#pragma once

#include "record/sidecar.h"

/* Waits for the trace's descriptor on the socket `quit_fd`, and runs the task until the socket has
 * no more to say. The exit status is the number of restarts. */
G_GNUC_NORETURN void sidecar_keep(const SidecarTask *task, int ended_fd, int quit_fd);
