/* The Boehm collector. runtimes.c calls these. */
#pragma once

#include "agent/linkage.h"

/* True if the module holds a collector that can be adopted now, and has not been. Takes no lock. */
bool boehm_is_new(const Linked *module, bool is_mapping);
void boehm_adopt(const Linked *module);

bool boehm_maps_from(const void *site);
