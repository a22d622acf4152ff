/* The collector of D's runtime. runtimes.c calls these. */
#pragma once

#include "agent/linkage.h"

/* True if the module may hold a runtime that has yet to be adopted. Takes no lock. */
bool druntime_is_new(const Linked *module, bool is_mapping);
void druntime_adopt(const Linked *module);

bool druntime_maps_from(const void *site);
void druntime_notice_map(const void *start, size_t size_bytes);
void druntime_notice_unmap(const void *start);
