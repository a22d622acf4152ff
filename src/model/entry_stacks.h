/* The call paths that lead to some functions, the targets, which count as one.
 *
 * Paths are made of names, inlined functions included, and share their roots. So all those of a
 * recursion take no more time or memory than its deepest. */
#pragma once

#include "model/profile.h"

/* Which occurrences of a target in a stack count. */
typedef enum {
    ENTRY_OUTERMOST,      /* the first from the root: the total is the cumulative value */
    ENTRY_EXECUTING,      /* as the innermost function: the total is the flat value */
    ENTRY_EXECUTING_BASE, /* anywhere in the innermost frame's inline chain, once */
    ENTRY_REACHED,        /* all, so that the total can exceed the profile's */
    ENTRY_MODE_COUNT,
} EntryMode;

const char *entry_mode_name(EntryMode mode);
bool entry_mode_parse(const char *name, EntryMode *mode, GError **error);

/* Puts the larger first, whatever its sign: a difference of profiles has both. */
static inline int entry_compare_values(Estimate a, Estimate b)
{
    return COMPARE(fabs((double)b.value), fabs((double)a.value)) ?: COMPARE(b.value, a.value);
}

/* The last function of a path. Its name is the profile's, so equal names are one pointer. */
typedef struct EntryStep EntryStep;
struct EntryStep {
    const char *name;
    const EntryStep *caller; /* NULL at the root */
    size_t length;           /* of the path */
};

typedef struct {
    const EntryStep *target;
    Estimate value;
} EntryStack;

typedef struct {
    VEC(EntryStack) stacks; /* those that have a value, largest first */
    Estimate total;
    Interner steps; /* private */
} EntryStacks;

/* `is_target` is by function. The result must not outlive the profile. */
EntryStacks entry_stacks_new(const Profile *profile, const bool *is_target, EntryMode mode);
void entry_stacks_clear(EntryStacks *entries);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EntryStacks, entry_stacks_clear)
