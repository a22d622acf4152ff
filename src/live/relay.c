#include "live/relay.h"

#include "base/error.h"
#include "live/conveyor.h"
#include "live/tally.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum {
    MAX_TRACE_BYTES = 64 << 20,
    MAX_LINE_BYTES = 1 << 20,
    PATIENCE_S = 3,
};

struct Relay {
    int fd;
    const char *name;
    void (*tell)(const char *message);
    Conveyor *chunks;
    Conveyor *lines;

    bool fell_behind; /* the recorder's */

    /* The tallying thread's. */
    Tally *tally;
    GError *damage;
    uint64_t dropped_count;

    bool cannot_write; /* the writing thread's */
};

static void tell_of_end(const Relay *relay, const char *cause)
{
    g_autofree char *message = g_strdup_printf(
        "cannot write statistics to %s: %s. The recording goes on", relay->name, cause);
    relay->tell(message);
}

static void write_line(void *context, const void *bytes, size_t size)
{
    Relay *relay = context;
    for (size_t done = 0; done < size && !relay->cannot_write;) {
        ssize_t count = write(relay->fd, (const char *)bytes + done, size - done);
        if (count >= 0) {
            done += (size_t)count;
        } else if (errno == EAGAIN) { /* the program shares the stream, and may have set this */
            poll(&(struct pollfd){relay->fd, POLLOUT, 0}, 1, -1);
        } else if (errno != EINTR) {
            relay->cannot_write = true;
            tell_of_end(relay, g_strerror(errno));
        }
    }
}

static void queue_line(void *context, const char *line, G_GNUC_UNUSED int64_t uptime_ns)
{
    Relay *relay = context;
    relay->dropped_count += conveyor_force(relay->lines, line, strlen(line));
}

static void tally_chunk(void *context, const void *bytes, size_t size)
{
    Relay *relay = context;
    if (!relay->damage &&
        !trace_reader_feed(tally_reader(relay->tally), bytes, size, &relay->damage))
        tell_of_end(relay, relay->damage->message);
}

Relay *relay_new(int fd, const char *name, void (*tell)(const char *message), GError **error)
{
    Relay *relay = g_new(Relay, 1);
    *relay = (Relay){.fd = fd, .name = name, .tell = tell};
    relay->tally = tally_new(TALLY_INTERVALS, (StatsStyle){0}, queue_line, relay);
    if ((relay->lines = conveyor_new(MAX_LINE_BYTES, write_line, relay)) &&
        (relay->chunks = conveyor_new(MAX_TRACE_BYTES, tally_chunk, relay)))
        return relay;
    error_set_errno(error, "cannot start a thread for the statistics");
    relay_finish(relay);
    return NULL;
}

void relay_add(Relay *relay, const void *bytes, size_t size)
{
    relay->fell_behind = relay->fell_behind || !conveyor_offer(relay->chunks, bytes, size);
}

RelayOutcome relay_finish(Relay *relay)
{
    if (relay->chunks)
        conveyor_finish(relay->chunks, CONVEYOR_FOREVER);
    tally_finish(relay->tally);
    RelayOutcome outcome = {relay->dropped_count, relay->fell_behind};
    if (relay->lines)
        outcome.dropped_count += conveyor_finish(relay->lines, PATIENCE_S);
    tally_free(relay->tally);
    g_clear_error(&relay->damage);
    g_free(relay);
    return outcome;
}
