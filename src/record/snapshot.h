/* Makes a trace that stands alone out of one that is still being written.
 *
 * It is a copy of whole segments up to a cut. Names trail the events that need them, so those that
 * came after the cut are picked out and added, and then comes an end of its own. */
#pragma once

#include "trace/parts.h"

/* Earlier segments are left out of a snapshot that they would take past this size. */
#define SNAPSHOT_MAX_BYTES (UINT64_C(256) << 20)

/* Places in the trace's stream, each between two chunks. */
typedef struct {
    uint64_t start_bytes; /* where a segment begins */
    uint64_t cut_bytes;
    uint64_t names_end_bytes; /* in the same segment as the cut */
    int64_t time_ns;          /* of the cut */
    bool is_final;            /* the cut is the end of the recording, and nothing is added */
} Snapshot;

/* Any thread may call these. */
bool snapshot_write(const Snapshot *snapshot, const TraceParts *parts, int out_fd, GError **error);

/* The file is for its owner alone, and appears whole or not at all. */
bool snapshot_save(const Snapshot *snapshot, const TraceParts *parts, const char *path,
                   GError **error);

/* Finds early most of what would keep snapshot_save() from using this path. */
bool snapshot_check_path(const char *path, GError **error);
