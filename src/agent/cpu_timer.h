/* CPU sampling where the kernel refuses perf_event: a timer on each thread's CPU-time clock.
 *
 * Such a timer fires only while its thread runs, and the kernel delivers the signal on the way back
 * to user mode, so no sleeping call is interrupted. It ticks no faster than the kernel's HZ, so a
 * sample carries the CPU time really used since the one before. The first two functions do nothing
 * unless the recorder asked for timers. */
#pragma once

/* For the process, and the calling thread. */
void cpu_timer_start(void);

/* For a new thread, or the one thread of a forked child. */
void cpu_timer_start_thread(void);

/* A runtime's stack can be read only from inside, so it needs timers even beside perf_event. Starts
 * one for this thread, and for all that are made later. */
void cpu_timer_start_for_runtime(void);
