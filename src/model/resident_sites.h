/* A process's blocks and mappings summed by site: their size, and the part that is in RAM. */
#pragma once

#include "model/resident.h"
#include "model/sites.h"

typedef struct {
    SiteId id;
    const Site *site;
    PieceKind kind; /* a site has a row for each kind that it holds */
    Estimate size_bytes;
    Estimate resident_bytes;
} ResidentSite;

typedef VEC(ResidentSite) ResidentSites;

/* The most resident bytes first. It casts the votes for the sites' examples. */
ResidentSites resident_sites_new(const Selection *selection, uint32_t process, Sites *sites);

/* Whether under half of the site is in RAM, and the rest would be a real share of `rss_bytes`. */
bool resident_site_is_absent(const ResidentSite *site, int64_t rss_bytes);
