/* Where one process has code, at the moment that the recorder has reached.
 *
 * Events are handled in time order, so a look-up sees the module that was there at the event's
 * time. Unmapping needs no event: no frame can be there until something else is mapped. */
#pragma once

#include "base/vec.h"
#include "record/modules.h"

typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t bias;   /* a run-time address minus the module's own */
    Module *module;  /* NULL for code in no file */
    bool was_missed; /* module_sweep.c's */
} Mapping;

/* All zeroes is an empty one. */
typedef struct {
    VEC(Mapping) mappings; /* sorted, and disjoint */
    uint32_t version;      /* two spaces with the same version have the same mappings */
} AddressSpace;

/* Replaces whatever the mapping overlaps. */
void address_space_map(AddressSpace *space, Mapping mapping);

void address_space_remove(AddressSpace *space, size_t index);

/* Valid until the next change. NULL if nothing is there. */
const Mapping *address_space_find(const AddressSpace *space, uint64_t address);

void address_space_copy(const AddressSpace *from, AddressSpace *to);
void address_space_clear(AddressSpace *space);
