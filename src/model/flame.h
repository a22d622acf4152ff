/* A flame graph: as much of a profile's call tree as can be drawn. */
#pragma once

#include "model/flame_names.h"
#include "model/graph.h"

/* Text may be NULL. */
typedef struct {
    bool mean;
    bool drops_negative;
    bool is_inverted;   /* from leaves to roots or, with a pivot, from that to its callers */
    const char *pivot;  /* a name: stacks start at their outermost frame that has it */
    const char *zoom;   /* as in flame_path.h: only that box, its ancestors and its descendants */
    const char *search; /* see flame_names_search() */
    double least_share; /* boxes under this part of the zoomed box's width are left out */
    size_t most_boxes;  /* under the zoomed box; narrow and deep ones go first. 0 for any number */
} FlameRules;

typedef struct {
    uint32_t key; /* of its name; the first box has none */
    uint32_t depth;
    int64_t width; /* its total; in a diff, what grew in it plus what shrank */
    int64_t flat_width;
    int64_t matched_width; /* of its stacks that match the search in a deeper frame */
    int64_t base;          /* its total in a --diff-base */
    GraphSum cum;
    GraphSum flat; /* of the stacks that end in it */
} FlameBox;

typedef struct {
    const FlameNames *names;
    /* Each is followed by its descendants, and siblings are in the order of their names. The first
     * stands for all stacks, and has depth 0. */
    VEC(FlameBox) boxes;
    uint32_t zoomed; /* the box at the end of the zoom's path, or of as much of it as exists */
    bool is_diff;
    bool has_base;
    GraphSum matched; /* of the stacks with a frame that matches the search, drawn or not */
    Notes notes;      /* the profile's, and what the rules named in vain */
} Flame;

/* Borrows `names`, and marks those that the search matches. */
Flame *flame_new(FlameNames *names, const FlameRules *rules, GError **error);
void flame_free(Flame *flame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flame, flame_free)
