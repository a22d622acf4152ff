/* Tells the functions that only pass an allocation or a wait on from those that have a use for it.
 */
#pragma once

#include "model/stacks.h"

/* True for the kernel, the C library and its headers, and a language's runtime and containers. */
bool wrappers_is_system(const Module *module, const FrameSymbol *symbol);

/* True for a language's runtime and containers, and for a function whose name says nothing but
 * "allocate": xmalloc, ztrymalloc_usable or sqlite3DbMallocRaw, but not allocate_session. */
bool wrappers_include(const Module *module, const FrameSymbol *symbol);
