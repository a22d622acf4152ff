/* What the timeline keeps beside a recording, so that the cost of drawing a range follows its width
 * and not its events. It is made when first needed, and then takes in only what is new. */
#pragma once

#include "model/message_table.h"
#include "model/timeline_cpu.h"
#include "model/timeline_points.h"
#include "model/timeline_waits.h"
#include "model/timeline_zones.h"

/* The frames or plotted values of one name in one process. */
typedef struct {
    const char *name;
    uint32_t process;
    Points points; /* frames are spans, as in points_as_spans() */
    Points breaks; /* the marks that end no frame, by the rules of frame_times.h */
} Strand;

/* What is made of one Series. */
typedef struct {
    VEC(Strand) strands;
    Interner keys; /* processes, in the order of the strands */
    Anchors anchors;
} Strands;

typedef VEC(Strands) StrandsList;

typedef struct {
    Points rss;       /* in bytes, from readings of both kinds */
    Points gc_pauses; /* spans */
    Points messages;  /* see timeline_message() */
    size_t reading_count;
    size_t audit_count;
} ProcessPoints;

struct Timeline {
    CpuIndex cpu;
    VEC(WaitIndex) waits; /* by thread */
    VEC(ZoneIndex) zones; /* by track */
    VEC(ProcessPoints) processes;
    StrandsList frames; /* by series */
    StrandsList plots;
    Points marks; /* the value is an index into the recording's */

    /* Private. */
    Anchors message_anchors;
    VEC(size_t) pause_counts; /* by collector */
};

/* The recording's own, brought up to date. Its zone table must be settled. */
Timeline *timeline_of(Recording *recording);

/* The message that a point's value stands for. The greater value is the more severe message. */
const Message *timeline_message(Recording *recording, double value);
