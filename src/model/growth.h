/* The shape of one site's memory over a run, and what that shape means.
 *
 *   leak      startup   cache     churn
 *       /     ______      ____
 *     /       |          /
 *   /         |         /         .|..|.|.
 *
 * Times are positions in the run, from 0 to 1. Blocks count as events of a Poisson process even in
 * an exact recording, since three allocations are no trend however exactly they are known. */
#pragma once

#include "model/weight.h"

#include <stdbool.h>

/* From the most to the least suspect. */
typedef enum {
    VERDICT_LEAK,
    VERDICT_UNCLEAR,
    VERDICT_CACHE,
    VERDICT_STARTUP,
    VERDICT_CHURN,
} Verdict;

#define GROWTH_SURVIVES 2.0 /* the end of a block that outlives the run */
#define GROWTH_RATE_START 0.25

/* All zeroes is a site without blocks. Counts are of recorded blocks, and bytes are weighted. */
typedef struct {
    double gain_bytes[4]; /* by quarter: what it holds at the end, less what it held at the start */
    double gain_variance[4];
    double survivors[8];  /* by the eighth in which they were allocated */
    double last_survivor; /* when the newest was */
    double turnover;      /* blocks that outlived their quarter, and were then freed */

    double count;
    double freed_count;
    double bytes;
    double byte_time; /* bytes and objects, each multiplied by the time that they lived */
    double object_time;
    double early_byte_time; /* the part of it that was allocated at start-up */
    double variance;        /* of `bytes`, from sampling */
} Growth;

void growth_add(Growth *growth, double start, double end, Weight weight);

/* Blocks that were all allocated and freed within one phase of the run. */
typedef struct {
    double count;
    double bytes;
    double variance;
    double byte_ns; /* bytes and objects, each multiplied by the time that they lived */
    double object_ns;
} BriefBlocks;

/* The position up to which growth_add() treats all as it does `position`; infinite for the last. */
double growth_phase_end(double position);

/* As growth_add() for each. `start` is any position in their phase. */
void growth_add_brief(Growth *growth, double start, double position_per_ns,
                      const BriefBlocks *blocks);

/* Whether it was still growing at the end, as it had before. The evidence must hold even if
 * `lost_frees` of the survivors were in fact freed. */
bool growth_is_steady(const Growth *growth, int64_t lost_frees);

/* Whether it frees little of what has lived for a while. */
bool growth_keeps_most(const Growth *growth);

/* As growth_is_steady(), if little is known of the frees. The survivors of a cache are mostly
 * young, so there must be about as many old ones. */
bool growth_is_even(const Growth *growth, int64_t lost_frees);

/* The verdict on a site that is not a leak. */
Verdict growth_classify(const Growth *growth);

/* Bytes gained over a whole run, at the rate of the time after its first quarter. */
double growth_rate(const Growth *growth);

/* In how many of the later eighths it allocated a survivor. */
unsigned growth_spread(const Growth *growth);
