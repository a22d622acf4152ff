/* What the recorder tells every agent. It travels in the environment, so that an agent can start
 * without waiting for an answer from a recorder that may be busy, stopped or dead. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

#define CHANNEL_VARIABLE "SONDE_CHANNEL"

/* Raised by any change to this folder's layouts. An agent with another number stays out. */
enum {
    CHANNEL_PROTOCOL = 3
};

typedef enum {
    CHANNEL_HEAP_OFF,
    CHANNEL_HEAP_SAMPLED,
    CHANNEL_HEAP_EXACT
} ChannelHeap;

typedef struct {
    uint8_t protocol;
    uint8_t heap;        /* a ChannelHeap */
    uint8_t use_counter; /* stamps are the processor's counter, and not CLOCK_MONOTONIC */
    uint8_t lane_count;
    uint32_t timer_period_ns; /* 0: the kernel samples the CPU, and the agent does not */
    uint64_t heap_interval_bytes;
    uint64_t socket_number; /* public: /proc/net/unix lists it */
    uint64_t secret;        /* known only to those who can read the program's environment */
} ChannelSettings;

_Static_assert(sizeof(ChannelSettings) == 32, "the agent and the recorder share this layout");

enum {
    CHANNEL_SETTINGS_TEXT_BYTES = 2 * sizeof(ChannelSettings) + 1
};

/* These three are signal-safe, and allocate nothing. */
void channel_settings_format(const ChannelSettings *settings,
                             char text[CHANNEL_SETTINGS_TEXT_BYTES]);
bool channel_settings_parse(const char *text, ChannelSettings *settings);

/* The recorder's socket. Its name is abstract, so it vanishes when the recorder dies. */
socklen_t channel_socket_address(const ChannelSettings *settings, struct sockaddr_un *address);
