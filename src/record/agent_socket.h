/* Where agents come to hand over their memory. */
#pragma once

#include "channel/memory.h"
#include "channel/settings.h"

#include <glib.h>

typedef struct {
    ChannelHello hello; /* the secret is right; the rest is only a claim */
    uint32_t pid;       /* as the kernel vouches for it */
    /* Of the size that `hello.shape` gives, and safe from shrinking. NULL if there is none. */
    ChannelHeader *memory;
} AgentArrival;

typedef struct AgentSocket AgentSocket;

/* Picks the socket's number and the secret, and has `epoll_fd` wake for each caller. */
AgentSocket *agent_socket_open(ChannelSettings *settings, int epoll_fd, GError **error);
void agent_socket_close(AgentSocket *listener);

/* From now on `take` is given a pidfd of each agent's process, where the kernel has one to give. */
typedef void (*PidfdTaker)(void *context, uint32_t pid, int pidfd);
void agent_socket_pass_pidfds(AgentSocket *listener, PidfdTaker take, void *context);

/* Never waits. False when no more have arrived. The caller owns the memory. */
bool agent_socket_next(AgentSocket *listener, AgentArrival *arrival);

/* Tells the agent to write no more, and unmaps its memory. */
void agent_arrival_dismiss(AgentArrival *arrival);
