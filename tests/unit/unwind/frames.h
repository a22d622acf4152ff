/* Functions whose frames a compiler cannot be relied on to make. */
#pragma once

typedef void Callback(void);

/* Raises SIGILL with its first instruction, which is TRAP_BYTES long, and then returns. */
void trap_at_entry(void);
enum {
    TRAP_BYTES = 2
};

/* The call is its last instruction, and another function begins right after. */
_Noreturn void call_last(Callback *callback);

/* Finds its frame through a callee-saved register, as the lazy binder does. */
void call_with_rbx_frame(Callback *callback);

/* Aligns its stack and finds its frame through expressions, as gcc does. */
void call_realigned(Callback *callback);

/* Has a frame pointer and no FDE. Its code, up to the end mark, runs at any address. */
void call_without_table(Callback *callback);
extern const char call_without_table_end[];
