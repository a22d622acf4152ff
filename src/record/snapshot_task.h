/* A snapshot that the recorder writes by itself, on another thread, and tells the user of. */
#pragma once

#include "record/pump.h"

typedef struct SnapshotTask SnapshotTask;

/* `news` says why it is taken. The texts are copied. */
SnapshotTask *snapshot_task_new(Pump *pump, const char *path, const char *news,
                                void (*tell)(const char *message));

/* Waits for a copy that is under way. */
void snapshot_task_free(SnapshotTask *task);

/* Called after each round. It waits for the disk only once the pump is finishing. */
void snapshot_task_run(SnapshotTask *task);

bool snapshot_task_is_done(const SnapshotTask *task);
