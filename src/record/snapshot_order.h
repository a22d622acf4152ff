/* Readies the trace for a snapshot, over several rounds so that the rings are drained meanwhile:
 * it waits for fresh ledgers, makes the cut, and waits for the names. Both waits are bounded. */
#pragma once

#include "record/pump.h"
#include "record/snapshot.h"

#define SNAPSHOT_LEDGER_PATIENCE_NS (3 * NS_PER_SECOND)
#define SNAPSHOT_NAME_PATIENCE_NS (10 * NS_PER_SECOND)

typedef enum {
    ORDER_AWAITS_LEDGERS,
    ORDER_AWAITS_NAMES, /* the snapshot can be written, with the names that there are */
    ORDER_READY,
    ORDER_FAILED, /* the trace could not be written up to the cut */
} OrderStage;

typedef struct {
    OrderStage stage;
    const char *path; /* borrowed, for the mark; NULL leaves no mark */
    int64_t deadline_ns;
    Snapshot snapshot;
} SnapshotOrder;

SnapshotOrder snapshot_order_place(Pump *pump, const char *path, int64_t ledger_patience_ns);

/* Called in each round. Returns whether the order is ready or has failed, and then does no more. */
bool snapshot_order_advance(SnapshotOrder *order, Pump *pump);
