/* The sites whose surviving blocks keep an allocator from giving free pages back. */
#pragma once

#include "model/estimate.h"
#include "model/recording.h"
#include "model/sites.h"

typedef struct {
    SiteId id;
    const Site *site;
    Estimate pinned_bytes; /* the free memory around its blocks */
} Pin;

typedef VEC(Pin) Pins;

/* Whether heap_free is a real share of RSS, and more than sampling can explain. */
bool pins_matter(const Recording *recording, const TraceLedger *ledger);

/* Only the sites that chance does not explain and that hold a real share of heap_free, the largest
 * first. Together they claim no more than heap_free. It casts votes for the sites' examples. */
Pins pins_find(const MemoryHistory *history, const Audit *audit, Sites *sites);
