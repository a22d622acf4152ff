/* Moments of time, as stretches that neither overlap nor touch. All zeroes is an empty set. */
#pragma once

#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t start_ns;  /* inclusive */
    int64_t end_ns;    /* exclusive */
    int64_t before_ns; /* the length of the stretches before it */
} Stretch;

typedef VEC(Stretch) TimeSet;

/* Stretches may come in any order, and overlap. Seal the set before asking it anything. */
void time_set_add(TimeSet *set, int64_t start_ns, int64_t end_ns);
void time_set_seal(TimeSet *set);

bool time_set_has(const TimeSet *set, int64_t time_ns);

/* How much of it lies before `time_ns`. `hint` starts as 0, and saves the search for a time that is
 * close to the last. */
int64_t time_set_before(const TimeSet *set, int64_t time_ns, size_t *hint);

/* How much of it lies between the two. */
int64_t time_set_overlap(const TimeSet *set, int64_t from_ns, int64_t to_ns);
