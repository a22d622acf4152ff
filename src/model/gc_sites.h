/* The places in a program that set collections off, and those that allocate from a collector. */
#pragma once

#include "model/gc_figures.h"
#include "model/sites.h"
#include "model/weight.h"

typedef struct {
    SiteId id;
    const Site *site;
    GcCounters counters; /* of a trigger; without phases */
    Weight allocated;    /* of an allocation site */
} GcSite;

/* The largest first. */
typedef struct {
    Sites *sites;
    VEC(GcSite) rows;
    GcSite sum;
} GcSites;

/* Sites that lie outside wrappers, the collectors that Sonde knows, and D's libraries. */
Sites *gc_sites_new_finder(const StackTable *table);

/* These cast the votes for the examples of `sites`, which they borrow. No site of the program's
 * sets the shutdown collection off, so that is left out. */
GcSites gc_sites_triggers(const Selection *selection, const GcFigures *figures, Sites *sites);
GcSites gc_sites_allocations(const Selection *selection, const GcFigures *figures, Sites *sites);

static inline void gc_sites_clear(GcSites *sites)
{
    vec_clear(&sites->rows);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GcSites, gc_sites_clear)
