/* The waits of a thread, by column and cause. They are clipped as in wait_sums.h. */
#pragma once

#include "model/recording.h"
#include "model/timeline_anchors.h"
#include "model/timeline_grid.h"

typedef struct {
    uint64_t ns[WAIT_CAUSE_COUNT];
} CauseSums;

/* A wait that lasts past the start of the next, or is open. The sums leave these out. */
typedef struct {
    size_t index;
    bool is_open;
} Straggler;

/* Of one thread. All zeroes is an empty one. It brings itself up to date. */
typedef struct {
    VEC(CauseSums) blocks; /* the sums before each block of waits */
    VEC(Straggler) stragglers;
    Anchors anchors;
} WaitIndex;

void wait_index_clear(WaitIndex *index);

typedef struct {
    uint64_t *ns;           /* by column, and then by cause */
    VEC(const Wait *) wide; /* those that are a few columns long, until the recording grows */
} WaitColumns;

WaitColumns wait_columns_new(WaitIndex *index, Recording *recording, uint32_t thread,
                             const Grid *columns);
void wait_columns_clear(WaitColumns *waits);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WaitColumns, wait_columns_clear)

/* An open one ends with its thread or the trace. */
int64_t timeline_wait_end(const Recording *recording, uint32_t thread, const Wait *wait);
