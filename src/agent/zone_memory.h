/* The process's memory for zones: mapping it, and handing out its rings and sites. Signal-safe.
 * The link must be up. */
#pragma once

#include "agent/link.h"

/* Maps it at the first call in each process. NULL if there is none, or none yet. */
ZoneMemory *zone_memory_open(void);

/* Not 0, and not that of any ancestor. The memory must be open. */
uint32_t zone_memory_epoch(void);

/* A ring that is new or whose thread has ended, or -1. The memory must be open. */
int zone_memory_claim_ring(void);

/* Copies a site, and gives its place. False if there is no room. The memory must be open. */
bool zone_memory_add_site(const char *name, const char *file, uint32_t line, uint32_t *place);

/* Measures two texts, either of which may be NULL. */
ZoneDetail zone_detail_of(uint64_t number, const char *text, const char *file);

static inline size_t zone_detail_size(const ZoneDetail *detail)
{
    return sizeof *detail + detail->text_bytes + detail->file_bytes;
}

void zone_detail_write(void *to, const ZoneDetail *detail, const char *text, const char *file);
