/* Sums by place in the code: the innermost frame of a stack, to which `top` gives the flat value.
 *
 * A place is a module and an address, so unlike a FrameId it outlasts its segment, and finds a name
 * that comes in the next. Those that nothing needs are dropped when a segment begins. */
#pragma once

#include "base/vec.h"
#include "trace/record.h"

typedef struct {
    uint64_t module;
    uint64_t address;
    char *function;
    uint64_t cpu_ns;     /* in this interval */
    uint64_t live_bytes; /* in running processes */
    uint64_t left_bytes; /* by those that have ended */
    uint32_t holders;    /* rankings */
    bool is_listed;
} Place;

typedef struct Places Places;

Places *places_new(void);
void places_free(Places *places);

/* Takes in a record of a segment, string, module, frame, stack or symbol. At a segment, all live
 * bytes are forgotten, because its checkpoint states them again. */
bool places_add(Places *places, const TraceRecord *record, GError **error);

/* Valid until the next segment. */
Place *places_of_stack(Places *places, StackId stack);

/* Must be called when a place's sums rise. */
void places_list(Places *places, Place *place);

void places_end_interval(Places *places);

typedef struct {
    Place *place;
    uint64_t value;
} Share;

/* The sums of one moment. They keep their places, whose names may yet arrive. */
typedef VEC(Share) Ranking;

void places_rank(Places *places, bool with_left_bytes, Ranking *cpu, Ranking *heap);

/* Adds up the places of each function, and keeps the `count` largest, in falling order. */
void ranking_settle(Ranking *ranking, size_t count);

void ranking_clear(Ranking *ranking);
