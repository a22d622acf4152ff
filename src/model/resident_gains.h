/* What each site of a process gained between two moments, net of what it gave back. They are of the
 * whole process, as its RSS is, whatever threads or zone are selected. */
#pragma once

#include "model/resident.h"
#include "model/sites.h"

typedef struct {
    Estimate bytes;       /* a block that is there at both moments adds no error */
    Estimate early_bytes; /* the part that is in pieces from before `early_ns` */
    bool has_losses;      /* it gave back sampled blocks */
} SiteGain;

typedef VEC(SiteGain) SiteGains; /* by SiteId */

typedef struct {
    Recording *recording;
    const Process *process;
    Sites *sites;
    int64_t early_ns;
} GainQuery;

/* In resident bytes, between two whole readings. `before` is NULL for a program's beginning. */
SiteGains resident_gains_new(const GainQuery *query, PieceKind kind, const Audit *before,
                             const Audit *after);

/* In the sizes of blocks, resident or not, which are known without any reading. */
SiteGains resident_gains_of_heap(const GainQuery *query, int64_t from_ns, int64_t to_ns);

SiteGain resident_gains_sum(const SiteGains *gains);
