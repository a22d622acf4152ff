/* The sampled allocations from garbage collectors, each with what it stands for. */
#pragma once

#include "model/collector_table.h"
#include "model/selection.h"
#include "model/weight.h"

typedef struct {
    uint32_t process; /* an index into the recording's */
    OriginId origin;
    int64_t time_ns;
    int64_t size_bytes;
    Weight weight;
} GcAllocation;

typedef void (*GcAllocationVisitor)(void *context, const GcAllocation *allocation);

/* Fails, with the reason, unless the allocations of some selected collector were recorded. */
bool gc_allocations_require(const Selection *selection, GError **error);

/* Those in the selection's range and threads, of all its collectors or of one. */
void gc_allocations_visit(const Selection *selection, GcAllocationVisitor visit, void *context);
void gc_allocations_visit_collector(const Selection *selection, const Collector *collector,
                                    GcAllocationVisitor visit, void *context);
