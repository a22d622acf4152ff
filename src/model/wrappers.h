/* Tells the functions that only pass an allocation on from those that have a use for it. */
#pragma once

#include "model/stacks.h"

/* True for a language's runtime and containers, and for a function whose name says nothing but
 * "allocate": xmalloc, ztrymalloc_usable or sqlite3DbMallocRaw, but not allocate_session. */
bool wrappers_include(const Module *module, const Symbol *symbol);
