/* The stretches that one thread spent off the CPU. All zeroes is an empty list. */
#pragma once

#include "model/heap.h"
#include "model/stacks.h"

/* All about a wait but its time, which many waits share. Its text is the stack table's. */
typedef struct {
    const char *call;
    const char *object;
    int64_t held_at_ns;
    uint32_t holder_tid;
    uint32_t thread; /* an index into the recording's threads */
    StackId stack;
    uint16_t cause;    /* a WaitCause that this version knows */
    uint16_t evidence; /* likewise an Evidence */
} WaitScene;

_Static_assert(sizeof(WaitScene) == 40, "it is interned, and so must have no padding");

typedef struct {
    int64_t start_ns;
    int64_t end_ns;   /* TIME_NEVER if it is open */
    int64_t reach_ns; /* the latest end of this wait and those before it */
    uint32_t scene;   /* its index in the interner of scenes */
    uint32_t count;
} Wait;

enum {
    WAITS_PER_PAGE = 1 << 13
};

typedef struct {
    VEC(Wait) waits;
    size_t settled_count;
    EventIndex index; /* by scene, for wait_sums.c */
} WaitList;

typedef struct {
    const Wait *items;
    size_t count;
} Waits;

/* An open wait gives way to a closed one with the same start, and to an open one added later. */
void wait_list_add(WaitList *list, Wait wait);

/* A run that holds every wait that starts before `to_ns` and ends at or after `from_ns`, in an
 * order that does not depend on that of their arrival. Valid until more are added. */
Waits wait_list_range(WaitList *list, const Interner *scenes, int64_t from_ns, int64_t to_ns);

void wait_list_clear(WaitList *list);
