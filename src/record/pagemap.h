/* Says how much of any stretch of a process's memory is resident, by the same rule as RSS. It is
 * fastest when asked in order of address. */
#pragma once

#include "record/smaps.h"

typedef struct Pagemap Pagemap;

/* NULL, with errno set, if it is refused. */
Pagemap *pagemap_open(uint32_t tid);
void pagemap_free(Pagemap *pagemap);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pagemap, pagemap_free)

/* The stretch must lie in the area, and need not be whole pages. */
uint64_t pagemap_resident_bytes(Pagemap *pagemap, const Area *area, uint64_t start, uint64_t end);

/* False once the process has ended or exec'ed, and then no earlier answer can be trusted. */
bool pagemap_is_current(const Pagemap *pagemap);
