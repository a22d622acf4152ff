/* The loaded modules, as the unwinder and the recorder need them.
 *
 * Look-ups go through glibc's _dl_find_object, which takes no lock, so all of this is safe in
 * signal handlers and inside dl_iterate_phdr. */
#pragma once

#include "agent/link.h"
#include "unwind/walk.h"

/* Changes whenever a module that we have looked at may have been unloaded. Never zero. */
extern HIDDEN _Atomic uint32_t modules_generation;

void modules_invalidate(void);

bool modules_is_agent(uint64_t address);

/* For UnwindSource.find_module. */
bool modules_find(void *context, uint64_t address, UnwindModule *module);

/* The modules that one lane has announced, by link_map. Zero it when the generation changes. */
typedef struct {
    const void *announced[512];
} ModuleNotes;

/* Describes to the recorder each module that these frames are the lane's first to use. Without
 * perf_event it has no other timely source. False if the lane ran out of room. */
bool modules_announce(Lane *lane, ModuleNotes *notes, const uint64_t *frames, size_t count);
