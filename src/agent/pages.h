/* The agent's own memory, straight from the kernel, and a list of it for the recorder, which must
 * not take it for the program's. Signal-safe. */
#pragma once

#include "agent/agent.h"

#include <stdatomic.h>
#include <unistd.h>

/* Zeroed private memory that is kept for ever, or NULL. If `wiped_by_fork`, a child finds it zeroed
 * again. Of the threads that race to fill `*place`, all get the winner's. */
void *pages_map_once(void *_Atomic *place, size_t size_bytes, bool wiped_by_fork);

typedef struct {
    uint64_t start;
    _Atomic uint64_t end; /* 0 until the entry is complete */
} PagesEntry;

/* It only grows, and a child inherits it with the pages. */
extern HIDDEN PagesEntry pages_list[];
extern HIDDEN _Atomic uint32_t pages_count;

/* Lists the whole pages of the agent's zeroed variables. */
void pages_list_variables(void);

static inline uint64_t pages_round_up(uint64_t address)
{
    uint64_t mask = (uint64_t)getpagesize() - 1;
    return (address + mask) & ~mask;
}
