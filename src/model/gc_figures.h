/* What one collector did in a selection.
 *
 * Sums are the difference between the runtime's totals at the two ends of the range, so that those
 * of the whole are its own figures, and those of adjacent ranges add up. A collection or a pause
 * belongs to the range in which it began. Totals do not tell threads or zones apart, so under such
 * a filter the sums are those of the collections that were set off there. */
#pragma once

#include "model/collector_table.h"
#include "model/notes.h"

typedef struct {
    const Collector *collector;
    const Process *process;
    int64_t start_ns; /* its span: the part of the range in which its program was recorded */
    int64_t end_ns;

    uint32_t knowledge; /* the collector's, less what cannot be told of this selection */
    GcCounters counters;
    GcCounters in_span; /* less what the runtime counted before a fork, an attach or the trace */
    bool knows_max_pause;
    int64_t max_pause_ns;
    int64_t heap_bytes; /* at the end */
    int64_t max_heap_bytes;

    /* In order of time. */
    VEC(GcCollection) collections;
    VEC(GcPause) pauses;

    /* Of `pauses`, by nearest rank, if there are any. */
    int64_t median_pause_ns;
    int64_t p90_pause_ns;
    int64_t p99_pause_ns;

    const GcCollection *shutdown; /* the last such, or NULL */
    bool counts_shutdown;         /* the sums include it */
} GcFigures;

typedef VEC(GcFigures) GcFiguresList;

/* For each collector of a selected process that ran in the range: the most time in it first. */
GcFiguresList gc_figures_new(const Selection *selection);
void gc_figures_clear(GcFiguresList *list);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GcFiguresList, gc_figures_clear)

/* Whether it has all of these GcKnowledge bits. */
static inline bool gc_figures_know(const GcFigures *figures, uint32_t knowledge)
{
    return (figures->knowledge & knowledge) == knowledge;
}

/* Adds what bears on these figures, but for the collectors' own notes. */
void gc_figures_add_notes(const GcFiguresList *list, const Selection *selection, Notes *notes);
