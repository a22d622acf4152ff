/* The zones and fibers of sonde.h. Signal-safe. */
#pragma once

/* A child goes on with the zones that were open in the thread that forked, and in fibers. */
void zones_before_fork(void);
void zones_after_fork_in_child(void);
