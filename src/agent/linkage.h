/* Reads the dynamic tables of loaded modules, and redirects the calls that go through them.
 *
 * This is how a language's runtime is hooked. An exported hook would be found by every program that
 * probes for the name or uses it for something else, and would miss a runtime that is loaded
 * privately. A redirection touches only the slots that lead to a runtime that we have recognised.
 */
#pragma once

#include "agent/agent.h"

#include <link.h>

/* A loaded module. All zeroes is none. */
typedef struct {
    const struct link_map *map;
    uintptr_t start;
    uintptr_t end;
} Linked;

/* These four take no lock. */
bool linkage_find(const void *address, Linked *module);

/* False once the module has gone, unless another has taken exactly its place. */
bool linkage_is_loaded(const Linked *module);

/* What the module itself defines and exports under this name, or NULL. */
const ElfW(Sym) * linkage_symbol(const struct link_map *map, const char *name);
void *linkage_address(const struct link_map *map, const char *name);

static inline bool linkage_contains(const Linked *module, const void *address)
{
    return (uintptr_t)address >= module->start && (uintptr_t)address < module->end;
}

/* The rest take the lock of dl_iterate_phdr. */
void linkage_each(void (*visit)(const Linked *module));

typedef struct {
    const char *name;
    void *hook;
    void *real; /* where to store the runtime's definition, before any call is redirected */

    /* The outcome: one of the runtime's own slots that now leads to the hook, or NULL. */
    void *const *own_slot;
    bool is_ambiguous; /* another module defines the name too */
} Redirection;

#define REDIRECTION(symbol, function, pointer)                                        \
    {                                                                                 \
        .name = (symbol), .hook = __extension__(void *)(function), .real = &(pointer) \
    }

/* In every module that is loaded now. A name that `runtime` does not define is left alone. */
void linkage_redirect(const Linked *runtime, Redirection *redirections, size_t count);

/* False if the runtime has been loaded afresh since. It must be loaded. */
static inline bool linkage_holds(const Redirection *redirection)
{
    return !redirection->own_slot || *redirection->own_slot == redirection->hook;
}
