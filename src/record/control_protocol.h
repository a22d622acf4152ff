/* What `sonde ctl` and a recorder say to each other: one request and one reply for each connection
 * to an abstract SEQPACKET socket.
 *
 * Anyone may take an abstract name, so ours ends in a random number, and clients find it in
 * /proc/net/unix. Each side judges the other by the credentials that the kernel gives. */
#pragma once

#include "record/snapshot.h"

#include <limits.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Followed by "PID-ROOT-RANDOM". ROOT is the process that was attached to, or else the recorder. */
#define CONTROL_NAME_PREFIX "sonde-ctl-"

enum {
    CONTROL_PROTOCOL = 1,
    CONTROL_MAX_MARK_BYTES = 1024,
};

typedef enum {
    CONTROL_FIND, /* asks only whether the process is recorded */
    CONTROL_STATS,
    CONTROL_SNAPSHOT,
    CONTROL_MARK,
    CONTROL_PAUSE,
    CONTROL_RESUME,
    CONTROL_ACTION_COUNT,
} ControlAction;

typedef struct {
    uint32_t protocol;
    uint32_t action;
    uint32_t pid;
    char text[PATH_MAX]; /* the mark, or the snapshot's path */
} ControlRequest;

typedef enum {
    CONTROL_DONE,
    CONTROL_NOT_RECORDED,
    CONTROL_FAILED,
} ControlOutcome;

/* For statistics and snapshots, a message follows for each file of the trace: a TracePart, with a
 * read-only descriptor. */
typedef struct {
    uint32_t protocol;
    uint32_t outcome;
    int64_t time_ns;
    Snapshot snapshot;
    uint32_t part_count;
    char failure[256];
} ControlReply;

/* Returns the length of the address. */
static inline socklen_t control_address(const char *name, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    g_strlcpy(address->sun_path + 1, name, sizeof address->sun_path - 1);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address->sun_path + 1));
}
