/* Copies stacks of a recording into a profile, each frame and each stack once. */
#pragma once

#include "model/profile.h"

typedef struct {
    Profile *profile;
    const StackTable *table;
    const TraceStack *nodes; /* what the ids of stacks stand for */
    uint32_t *locations;     /* by frame: the id plus one */
    Span *spans;             /* by stack */
} ProfileStacks;

/* It lives in `scratch`, and must not be used once the table has grown. */
ProfileStacks profile_stacks_new(Profile *profile, const StackTable *table, Arena *scratch);

Span profile_stacks_add(ProfileStacks *stacks, StackId id);

MappingId profile_stacks_add_mapping(Profile *profile, const Module *module);
