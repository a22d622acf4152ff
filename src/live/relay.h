/* Writes the statistics of a recording in progress. One thread tallies the trace and another writes
 * the lines, so that neither the work nor a slow reader can hold up the recorder. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Relay Relay;

/* `fd` stays the caller's. `tell` hears of a failure, once, on another thread; `name` is what it
 * calls the output, and must outlast the relay. */
Relay *relay_new(int fd, const char *name, void (*tell)(const char *message), GError **error);

/* Takes the next bytes of the trace. It never waits. */
void relay_add(Relay *relay, const void *bytes, size_t size);

typedef struct {
    uint64_t dropped_count; /* records that the reader was too slow for */
    bool fell_behind;       /* the tally was too slow for the trace, and stopped */
} RelayOutcome;

/* Writes what is left, for as long as the reader takes some every few seconds. Frees the relay. */
RelayOutcome relay_finish(Relay *relay);
