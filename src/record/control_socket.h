/* The recorder's end of control_protocol.h. It serves its own user and root, and never waits. */
#pragma once

#include "record/control_protocol.h"

typedef struct ControlSocket ControlSocket;

typedef struct {
    int fd;
    ControlRequest request; /* well-formed */
} ControlCall;

/* Has `epoll_fd` wake when there is something to take. */
ControlSocket *control_socket_open(uint32_t root_pid, int epoll_fd, GError **error);
void control_socket_free(ControlSocket *listener);

/* Appends the calls whose requests have arrived. Each must get one of the three below, which free
 * it. */
void control_socket_take(ControlSocket *listener, GQueue *calls);

/* `parts` stay the caller's, and may be NULL. */
void control_call_answer(ControlCall *call, ControlReply reply, const TraceParts *parts);
void control_call_fail(ControlCall *call, const char *reason);
void control_call_drop(ControlCall *call);
