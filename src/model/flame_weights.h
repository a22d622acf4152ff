/* What each sample adds to the boxes of a flame graph that it passes through. */
#pragma once

#include "model/call_tree.h"
#include "model/flame_names.h"

typedef struct {
    /* Samples whose frames have the same names are first set against each other. One of them then
     * has the size of their sum, so what has not changed in a diff takes no room. */
    int64_t width;
    int64_t base;         /* what it had in a --diff-base */
    uint32_t match_depth; /* of its last frame that matches the search; 0 for none */
    bool is_dropped;
} FlameWeight;

typedef struct {
    FlameWeight *of_sample; /* by index in the profile */
    bool is_diff;           /* some value is negative */
    bool has_base;          /* some sample is of a --diff-base */
} FlameWeights;

/* `walk` has not been rerouted or begun. `drops_negative` drops the stacks that shrank. */
FlameWeights flame_weights_new(const CallTreeWalk *walk, bool drops_negative);
void flame_weights_clear(FlameWeights *weights);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FlameWeights, flame_weights_clear)

/* Sets `match_depth`, along the route of a walk that has not begun. */
void flame_weights_match(FlameWeights *weights, const CallTreeWalk *walk, const FlameNames *names);
