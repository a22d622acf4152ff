/* The signal that our timers raise, shared with a program that may want it too.
 *
 * It is SIGURG. Programs keep SIGPROF for their own timers, and SIGURG is ignored by default, so a
 * stray one can never kill, whatever is done to its handler behind our back. Once it is taken, the
 * program sees and sets an action of its own, which gets every SIGURG that is not ours. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

/* Installs the handler. `on_tick` runs with all signals blocked, and may change errno. */
bool timer_signal_take(void (*on_tick)(const ucontext_t *context));

/* What a timer must be created with to reach `on_tick` on this thread. */
struct sigevent timer_signal_notice(uint32_t tid);

/* Lets the signal through to this thread, unless the program has a use for blocking it. */
void timer_signal_unblock(void);
