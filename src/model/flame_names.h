/* The names by which a flame graph tells frames apart. Namesakes are one, as in folded stacks. */
#pragma once

#include "model/node.h"

typedef struct {
    const char *text;   /* printable */
    const char *module; /* "" if it is unknown, or if namesakes differ in it */
    uint32_t digest;    /* 32-bit FNV-1a of the text */
    bool matches;       /* the search */
} FlameName;

typedef struct {
    NodeTable *table;
    VEC(FlameName) list; /* a name's index here is its *key* */
    uint32_t *keys;      /* by NodeId */
    Interner texts;
} FlameNames;

/* Borrows the profile. */
FlameNames *flame_names_new(const Profile *profile, const NodeRules *rules);
void flame_names_free(FlameNames *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FlameNames, flame_names_free)

bool flame_names_find(const FlameNames *names, const char *text, uint32_t *key);

/* Marks the names that contain `search`, or match it if it is a regular expression. */
bool flame_names_search(FlameNames *names, const char *search, GError **error);

/* Degrees on the colour wheel: warm for the program, a green for each library, blue for the kernel.
 */
int flame_names_hue(const FlameNames *names, uint32_t key);
