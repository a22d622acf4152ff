/* The events in a `perf script` text, which become its sample types once all are known. */
#pragma once

#include "formats/perf_line.h"
#include "formats/stack_builder.h"

typedef struct {
    Interner names;
    VEC(bool) has_periods;   /* for each event */
    VEC(uint32_t) of_sample; /* each sample has one event */
} PerfMeasures;

void perf_measures_clear(PerfMeasures *events);

/* Gives the profile the types that it has while it is read. */
void perf_measures_begin(StackBuilder *builder);

/* Ends the builder's sample, as one of the header's event. */
bool perf_measures_add_sample(PerfMeasures *events, const PerfHeader *header, StackBuilder *builder,
                              GError **error);

/* Gives the profile its final types: the number of samples, then a measure for each event. */
void perf_measures_finish(const PerfMeasures *events, StackBuilder *builder);
