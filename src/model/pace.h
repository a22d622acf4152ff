/* How far through its run a process is, by two clocks.
 *
 * A leak grows with the work done. A server whose load has stopped, or a program that is freeing
 * its data before it exits, leaks no more, and by the wall clock its leak looks like a cache that
 * has filled. So the work clock stands still at such times. */
#pragma once

#include "model/selection.h"

typedef enum {
    CLOCK_WALL,
    CLOCK_WORK,
    CLOCK_COUNT,
} Clock;

typedef struct {
    const Heap *heap; /* the one that the process has at the end of the range, or NULL */
    int64_t start_ns;
    /* What a rate is divided by. That of the work clock has the pauses between bursts of work in
     * it, since a rate is always by the wall clock. */
    double span_ns[CLOCK_COUNT];
    /* The work clock at the edges of equal bins of time. Empty if it is the wall clock. */
    VEC(double) edges;
} Pace;

/* One for each process of the recording. */
typedef VEC(Pace) Paces;

Paces paces_new(const Selection *selection);
void paces_clear(Paces *paces);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Paces, paces_clear)

/* From 0 at the start of the run, or of the range, to 1 at its end. */
double pace_position(const Pace *pace, Clock clock, int64_t time_ns);

/* A time up to which, from `time_ns`, both clocks keep their speed. */
int64_t pace_steady_until(const Pace *pace, int64_t time_ns);
