/* Sightings of one thread's waits, from which the stacks of its unseen waits are estimated.
 *
 * Looks come at random times, so they hit each kind of wait in proportion to its share of the time.
 * Giving an unseen wait the sighting that is nearest in time therefore shares the time out without
 * bias. It is done among waits of about the same length, for two reasons: the longer a wait, the
 * likelier it was seen itself and needs no estimate; and length alone often tells call paths apart,
 * which takes away most of the noise. */
#pragma once

#include "record/wait_state.h"

/* Sightings must be added in order of time. `*evidence` starts as NULL. */
void wait_evidence_add(WaitEvidence **evidence, const Sighting *sighting, int64_t duration_ns);

/* These return NULL if there is none, and otherwise a sighting that is valid until a change. */
const Sighting *wait_evidence_nearest(const WaitEvidence *evidence, int64_t time_ns,
                                      int64_t duration_ns);

/* A look at a wait with this stack, from about this time. */
const Sighting *wait_evidence_cause(const WaitEvidence *evidence, StackId user_stack,
                                    int64_t time_ns);

/* Keeps only what waits that start at or after `time_ns` can need. */
void wait_evidence_trim(WaitEvidence *evidence, int64_t time_ns);

void wait_evidence_free(WaitEvidence *evidence);
