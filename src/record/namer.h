/* Gives frames their names, on threads of its own, so that slow debug data never keeps the rings
 * from being drained. These functions are all for the recorder's main thread. */
#pragma once

#include "record/journal.h"

typedef struct Namer Namer;

Namer *namer_new(Journal *journal);
void namer_free(Namer *namer);

/* Writes the names that are ready and, hands idle threads the frames that are new.
 * Never waits. Returns the time up to which every frame has been looked up. */
int64_t namer_poll(Namer *namer);

/* True if every frame so far has been looked up. */
bool namer_is_idle(const Namer *namer);

/* Must be called before the journal's tables restart. */
void namer_end_segment(Namer *namer);

/* Names everything that is left, and waits for it. */
void namer_finish(Namer *namer);
