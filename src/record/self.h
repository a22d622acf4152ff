/* Makes the recorder's own process fit for its job. The program inherits none of it. */
#pragma once

/* Keeps our own descriptors off the standard numbers. The program finds them closed as before. */
void self_plug_closed_streams(void);

/* If we held these too, the other end of a pipe would not see the program close it. */
void self_let_go_of_streams(void);

/* We keep a descriptor for each module and two for each CPU. */
void self_raise_descriptor_limit(void);

/* The rings must be drained even when the program has far more busy threads than there are CPUs.
 * Anyone may ask for short turns, which come sooner; only privilege gets a larger share. This is
 * for the calling thread alone, so the program and the namer keep what they have. */
void self_ask_to_run_promptly(void);

/* The opposite, for a process that only reads the trace: it gets about a tenth of a CPU that the
 * program wants too, and is the first to be killed for want of memory. */
void self_give_way(void);
