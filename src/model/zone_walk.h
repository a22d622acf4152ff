/* Goes through the zones of a selection as they nest.
 *
 * A zone is clipped at the edges of the range and of the trace, and is counted where it starts, so
 * that adjacent ranges add up exactly. It belongs to the thread on which it began. */
#pragma once

#include "model/notes.h"
#include "model/zone_pages.h"

typedef struct {
    const ZoneTrack *track;
    const Zone *zone;         /* the first, if it is a bundle */
    const ZoneBundle *bundle; /* NULL for a single zone */
    uint32_t name;
    uint32_t thread;
    uint32_t depth;    /* 0 for an outermost zone */
    uint32_t count;    /* of the zones that begin in the range */
    bool is_selected;  /* by thread and by zone; the others are visited for what is inside them */
    bool is_recursive; /* it is inside a selected zone of its name */
    int64_t from_ns;   /* clipped; these two are of a single zone */
    int64_t to_ns;
    int64_t total_ns;
    int64_t self_ns;  /* known only on leaving */
    int64_t marks[2]; /* the visitor's, from entering to leaving */
} ZoneVisit;

/* Visits are a stack: `visit[-1]` is the zone around one that has a depth. Each may be NULL. */
typedef struct {
    void (*enter)(void *context, ZoneVisit *visit);
    void (*leave)(void *context, ZoneVisit *visit);
    /* Without this, every zone is visited singly. With it, only those in pages with a bundle that
     * it refuses, and those that no bundle holds. */
    bool (*takes_bundle)(void *context, const ZoneTrack *track, const ZoneBundle *bundle);
} ZoneVisitor;

/* A `takes_bundle` that takes all. */
bool zone_walk_any_bundle(void *context, const ZoneTrack *track, const ZoneBundle *bundle);

/* Track by track. Within one, the times of entering and leaving single zones never fall. */
void zone_walk(const Selection *selection, ZoneVisitor visitor, void *context);

/* How many zones begin in the selection. */
int64_t zone_walk_count(const Selection *selection);

/* Adds what a reader of figures on zones must know. */
void zone_walk_note(const Selection *selection, Notes *notes);
