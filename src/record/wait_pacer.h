/* Decides when to look at blocked threads.
 *
 * Looks come at random times, so that they cannot fall into step with the program, and quickly only
 * while waits are slipping by unseen. They may use a twentieth of a core for a few seconds, which
 * gives a short run enough sightings, and a two-hundredth in the long run. A frugal pacer uses a
 * thousandth, and never wakes the recorder. */
#pragma once

#include "record/session.h"

typedef struct {
    int timer_fd; /* 0 if waits are not recorded */
    bool is_frugal;
    int64_t due_ns;
    int64_t paid_until_ns;
    int64_t last_cost_ns;
    int64_t savings_ns; /* of our own time, that looks may still use at the higher rate */
} WaitPacer;

/* Has `epoll_fd` wake when a look is due. */
void wait_pacer_start(WaitPacer *pacer, bool is_frugal, int epoll_fd);
void wait_pacer_clear(WaitPacer *pacer);

/* Called after each round. With `is_last`, looks at every thread that has had no look. */
void wait_pacer_run(WaitPacer *pacer, Session *session, bool is_last);
