/* Digests of the zones of a track, page by page, with which a long range is summed quickly.
 *
 * The zones that begin and end within a page are merged into a tree of bundles, as a call tree
 * merges stacks. A digest is made when a range first covers its page, but only once the watermark
 * has passed that, so it stays right as the recording grows. */
#pragma once

#include "model/selection.h"
#include "model/zone_meter.h"

enum {
    ZONES_PER_PAGE = 8192
};

/* Zones of one site, thread and set of labels, inside one zone or the members of one bundle. */
typedef struct {
    uint32_t first;  /* the index of its first member in the track */
    uint32_t parent; /* plus one: the index of the zone around it, or that bundle's `first` */
    uint32_t thread;
    uint32_t count; /* 0 if it only stands for a zone that outlasts the page */
    int64_t total_ns;
    ZoneReading usage;
    int64_t longest_ns;
    const int64_t *durations_ns; /* rising */
} ZoneBundle;

struct ZonePage {
    bool is_known;
    uint32_t bundle_count; /* 0 if the zones are too unlike to be merged */
    ZoneBundle *bundles;   /* each before those inside it */
    int64_t *durations_ns;
};

/* Makes the digests that can be of use to the selection. */
void zone_pages_prepare(const Selection *selection);

/* The digest of the page that begins with the zone at `index`, or NULL. It is given only if the
 * next page too begins before the zone at `end`. */
static inline const ZonePage *zone_pages_find(const ZoneTrack *track, size_t index, size_t end)
{
    size_t page = index / ZONES_PER_PAGE;
    bool is_whole = index % ZONES_PER_PAGE == 0 && index + ZONES_PER_PAGE < end;
    return is_whole && page < track->pages.count && track->pages.items[page].bundle_count
               ? &track->pages.items[page]
               : NULL;
}

void zone_pages_clear(ZoneTrack *track);
