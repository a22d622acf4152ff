/* Turns the bytes of a trace into lines of statistics, in memory that follows what is live and not
 * the length of the trace. The lines depend on the records alone, so a recording in progress and
 * its file give the same. */
#pragma once

#include "live/figures.h"
#include "live/stats.h"
#include "trace/reader.h"

typedef enum {
    TALLY_INTERVALS, /* a line for each, as soon as it is known */
    TALLY_LATEST,    /* one line, when it is finished: see stats_print_latest() */
    TALLY_SILENT,    /* no lines: see tally_figures() */
} TallyMode;

/* Receives a line, with its newline, and the time that it is about. */
typedef void (*TallyOutput)(void *context, const char *line, int64_t uptime_ns);

typedef struct Tally Tally;

/* Unknown words of the style are passed over. */
Tally *tally_new(TallyMode mode, StatsStyle style, TallyOutput output, void *context);
void tally_free(Tally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tally, tally_free)

/* The trace is to be fed to this. */
TraceReader *tally_reader(Tally *tally);

/* The TraceSink behind it, for those who have a reader of their own. */
bool tally_add(void *context, const TraceRecord *record, GError **error);

Heaps *tally_heaps(Tally *tally);

/* As they stand just after a watermark, with the last tick and without rankings. */
Figures tally_figures(Tally *tally);

/* Gives out the lines that still wait for names, with the names that there are. */
void tally_finish(Tally *tally);

bool tally_has_ticked(const Tally *tally);
bool tally_has_ended(const Tally *tally);
