/* The kernel's account of a process's memory, area by area. Reading it walks every page table. */
#pragma once

#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    AREA_ANONYMOUS,
    AREA_BREAK, /* what brk has added */
    AREA_MAIN_STACK,
    AREA_FILE, /* the kernel's own pages too, such as the vDSO */
    AREA_SHARED,
    AREA_PROFILER, /* the agent's library, and the memory that it shares with us */
} AreaKind;

typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t rss_bytes;
    AreaKind kind;
    bool is_private_data;  /* writable, and not shared */
    bool has_shared_pages; /* some are mapped elsewhere too, as after a fork */
} Area;

typedef struct {
    VEC(Area) areas; /* in order of address */
    uint64_t rss_bytes;
    uint64_t pss_bytes;
} Smaps;

/* Fails with errno set. It comes out short if the process ends meanwhile. */
bool smaps_read(uint32_t tid, Smaps *smaps);

void smaps_clear(Smaps *smaps);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Smaps, smaps_clear)
