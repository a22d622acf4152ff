/* A set of blocks summed by site, with their sizes and lifetimes. */
#pragma once

#include "model/blocks.h"
#include "model/sites.h"
#include "model/weight.h"

enum {
    SIZE_CLASS_COUNT = 58,     /* class n holds the sizes below 2^n that no lower one does */
    LIFETIME_CLASS_COUNT = 20, /* the same for nanoseconds and 10^n */
};

/* Histograms count objects, weighted like every other figure. */
typedef struct {
    SiteId id;
    const Site *site;
    Weight all;
    int64_t block_count; /* as recorded */
    int64_t sizes[SIZE_CLASS_COUNT];
    int64_t lifetimes[LIFETIME_CLASS_COUNT];
    int64_t unfreed_objects; /* which have no lifetime */
    int64_t short_lived_objects;
} SiteTotal;

typedef VEC(SiteTotal) SiteTotals;

typedef struct {
    BlockSet blocks;
    const bool *has_stack; /* by stack; NULL for all */
    int64_t short_lived_ns;
    bool only_sums; /* leaves out all about sizes and lifetimes, which is quicker */
} SiteQuery;

/* The most bytes first. It casts the votes for the sites' examples. */
SiteTotals site_totals_new(const Selection *selection, const SiteQuery *query, Sites *sites);

static inline void site_totals_clear(SiteTotals *totals)
{
    vec_clear(totals);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SiteTotals, site_totals_clear)

Weight site_totals_sum(const SiteTotals *totals);

/* The least value of a class, for a `base` of 2 or 10. */
int64_t site_totals_class_start(int64_t base, unsigned class);
